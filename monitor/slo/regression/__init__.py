"""`no_regression`: has this run done harm, against the monitor's own recent past?

A mean score is a blunt test. Losing a tenth of an index may move it by 0.01, less than a re-shard
does. The results behind it are a sharp one, as a healthy retriever returns nearly the same top ten
as last time. But they prove only that something changed, so the rule asks of each change whether it
has the shape of a fault, or lowered the score by more than chance.

**Baseline** (`ranked`, `baseline`). The window is the last nine good runs, scored again under
today's judgments so that an edit changes both sides alike. A result is *steady* when all of them
returned it, clear of the end of the answer. It is known by its id, or by its text where passages or
nothing judge it. Only queries answered both then and now are compared.

**Movement** (`comparison`, `limits`). A count is unusual when it is twice its base rate and beyond
what a Poisson count reaches once in a million runs. Base rates are learned from good runs, and
always allow for some churn: documents that leave and arrive as the corpus is edited. The results
have *moved* when unusually many left, fell, arrived or changed places.

**Harm** (`detect`). Each group of queries, and their whole, breaches when:

1. answers went empty or, for the bare rule, lost half of their length;
2. hits lost their text, or the end of it;
3. documents are lost: far more left than arrived, relevant ones among them;
4. new results took over one of the first ranks, and the score fell there;
5. queries broke: more lost their best results than gained some, and than the change to the other
   queries explains;
6. the ranking is worse. If the results moved, that is a fall of three standard errors over the
   queries, and of less if it is one-sided, or the more results were replaced; a batch of unjudged
   documents is excused, and so is the share of the score that turnover took. If they did not, it is
   a fall beyond noise and churn;
7. the score lost a fifth, which is all that a handful of queries can show.

A loss too slow for these is *drift* (`drift`). It is measured from anchors, pairs of older good
runs, and shows as more results leaving than arriving, or as a score that sinks. The last three
runs are compared with the three before in the same way, for a loss that noise hid in its first.

The bare rule takes the same tests without the score. Its value is the overlap with the normal
answers, test 6 breaches once over a quarter of the results is replaced or reordered, or a tenth
is reordered among the same results, and test 7 is of their length.

**Events** (`events`). Movement without harm, or a rise that would breach in reverse, is an event.
The run becomes the normal at once, and the earlier ones only show how much results vary. Going
back on a change that gained nothing is no fault.

**Recovery** (`recovery`). A detection opens a regression, which names its first run. While one is
open the window is frozen, so a fault never becomes normal by lasting. It closes when most of what
that run lost is back, allowing for churn since, and has not left other queries; when the score is
made up by other means, or is no lower than its normal for five runs and no documents were lost;
when an edit to the grades undoes the fall; or on `accept`.

**Queries that leave** (`queries`). Removed, reworded, failing or filtered out, they have not
recovered: their part of the loss stays lost, and the verdict is `unknown` while the outcome hangs
on it. When the window moves on without some queries, the old window is kept for them, and they are
compared with it on their return.

**State** (`state`). A good run enters the window, the base rates and the anchors. An outage or a
breach only counts as missed, which widens the allowance for churn. The state holds ids and a few
numbers, not rankings; its types are in `model.regression`.

`verdicts` applies these steps to each group of one run. `evaluate` is the way in: it brings the
stored state up to date, and gives the rule's status, at no cost while the answers stay the same.
`benchmarks/drill` measures the whole method, so run it after changing any constant.
"""

from monitor.slo.regression.evaluate import RECENT_RUNS, accepted, check_regression, numbered

__all__ = ["RECENT_RUNS", "accepted", "check_regression", "numbered"]
