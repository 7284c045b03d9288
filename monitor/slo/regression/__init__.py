"""`no_regression`: is this run worse than the monitor's own recent past?

A mean score is a blunt test. Losing a tenth of an index may move it by 0.01, less than it moves
from day to day. The documents behind it are a sharp one: a healthy retriever returns nearly the
same top ten as last time. So the rule counts documents to prove that something changed, and asks
the score only which way.

**Baseline** (`baseline`). The window is the last nine good runs, scored again under today's
judgments so that an edit to the grades changes both sides alike. A result is *steady* when all of
them returned it, clear of the end of the answer. Only queries answered both then and now are
compared.

**Detection** (`detect`, `limits`). Each group of queries, and their whole, is tested for steady
results that vanished or fell, answers that went empty, a changed order and a fallen score. A count
is unusual when it is twice its base rate and beyond what a Poisson count reaches once in a million
runs. Base rates are learned from good runs, and always allow for some churn: documents that leave
and arrive as the corpus is edited. A loss too slow for these tests is *drift*. It is measured from
anchors, pairs of older good runs, and shows as more results leaving than arriving.

**Recovery** (`recovery`). A detection opens a regression, which names its first run. While one is
open the window is frozen, so a fault never becomes normal by lasting. It closes when most of what
that run lost is back, allowing for churn since; when the score is made up by other means; when an
edit to the grades undoes the fall; or on `accept`.

**Queries that leave** (`queries`). Removed, reworded, failing or filtered out, they have not
recovered: their part of the loss stays lost, and the verdict is `unknown` while the outcome hangs
on it. When the window moves on without some queries, the old window is kept for them, and they are
compared with it on their return.

**State** (`state`). A good run enters the window, the base rates and the anchors. An outage or a
breach only counts as missed, which widens the allowance for churn. The state holds ids and a few
numbers, not rankings; its types are in `model.regression`.

`verdicts` applies these steps to each group of one run. `evaluate` is the way in: it brings the
stored state up to date, and gives the rule's status. `benchmarks/drill` measures the whole method,
so run it after changing any constant.
"""

from monitor.slo.regression.evaluate import RECENT_RUNS, accepted, check_regression, numbered

__all__ = ["RECENT_RUNS", "accepted", "check_regression", "numbered"]
