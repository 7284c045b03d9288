"""Why a score fell or is low, or how the answers changed where nothing scores them.

`diagnose` is the way in. It makes a `RunPair`, which holds the runs' `Comparison`, and takes the
first row that fits in the table in `causes`; with no earlier run, in that in `low_scores`. `stages`
and `details` give the evidence, `describe` puts it into words, and `advice` says what next.
"""
