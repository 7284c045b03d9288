"""The account of a change that did no harm."""

from monitor.comparison.comparison import Comparison, z_score
from monitor.comparison.signals import Limits, find_harms
from monitor.model.event import EventKind, RunEvent
from monitor.text import counted

# A change is worth showing once it moves this share of the results.
_VISIBLE = 0.02


def find_event(change: Comparison) -> RunEvent | None:
    """What changed more than usual, in a run that shows no new harm."""
    if z_score(change.falls) < -1 and find_harms(change.backwards(), Limits()):
        kind = EventKind.IMPROVED
    elif change.moved < _VISIBLE or not (change.usual and change.is_unusual):
        return None
    elif z_score(change.losses_by_document) < -Limits().z and change.unjudged_arrived > 0.5:
        kind = EventKind.NEW_DOCUMENTS
    else:
        kind = EventKind.CHANGED
    queries = int(change.changed.sum())
    where = f"{queries} of {counted(change.size, 'query')}"
    what = f"The top results changed in {where}"
    if kind is EventKind.NEW_DOCUMENTS:
        what = f"New documents entered the top results of {where}"
    if not change.is_judged:
        return RunEvent(kind, change.moved, queries, f"{what}.")
    before, after = (float(scores.mean()) for scores in change.scores)
    score = f"{change.after[-1].view.measure} {_outcome(kind, f'{before:.3g}', f'{after:.3g}')}"
    advice = " Run `pool` to judge them." if kind is EventKind.NEW_DOCUMENTS else ""
    return RunEvent(kind, change.moved, queries, f"{what}; {score}.{advice}", after - before)


def _outcome(kind: EventKind, before: str, after: str) -> str:
    if before == after:
        return f"held at {after}"
    return f"{'rose' if kind is EventKind.IMPROVED else 'went'} from {before} to {after}"
