"""`no_regression`: has this run done harm, against the monitor's own past?

Each run asks two separate questions of `monitor.comparison`. `harm` asks whether there is new
harm, against the latest runs and some older ones. `recovery` asks whether each fault on record is
still there, against the runs before it. So nothing is frozen, and an open fault hides no later one.

`state` takes a run into the rule's state, which holds run ids and no rankings. `runs` reads them
under today's judgments, so that an edit changes both sides alike. `rule` is the way in.
`freshness` is the other rule that reads past runs.
"""

from monitor.slo.regression.freshness import check_freshness
from monitor.slo.regression.rule import RECENT_RUNS, accepted, check_regression

__all__ = ["RECENT_RUNS", "accepted", "check_freshness", "check_regression"]
