"""The one comparison of runs, which the regression rule, the gate and diagnosis all read.

A re-shard, a night's turnover of stock and a sampling rewriter bring as much as they take, so they
look the same played backwards. A fault takes more. `ranking` reads a run into arrays, `comparison`
works out what left and what came between two sets of runs, and `signals` is the table of ways in
which that can be harm. `benchmarks/drill` measures them, so run it after changing any constant.
"""
