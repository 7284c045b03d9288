"""The account of a change that did no harm."""

from monitor.model.event import EventKind, RunEvent
from monitor.model.regression import Signal
from monitor.scoring.statistics import TOLERANCE
from monitor.slo.regression.comparison import GroupComparison
from monitor.text import counted


def find_event(whole: GroupComparison, ends_regression: bool) -> RunEvent | None:
    """What changed more than usual in a run that passed, or breached until it proved harmless."""
    if not len(whole.at):
        return None
    improved = whole.is_significant and -whole.fall + TOLERANCE >= whole.error
    if not (whole.movement or improved or ends_regression):
        return None
    change, at = whole.change, whole.at
    steady = change.baseline.steady[:, at]
    moved = steady & ~change.in_place[:, at]
    if not improved and whole.is_ingest:
        kind, queries = EventKind.NEW_DOCUMENTS, int(change.arrived[:, at].any(axis=0).sum())
    else:
        kind = EventKind.IMPROVED if improved else EventKind.CHANGED
        queries = whole.changed_answers
    share = float(moved.sum() / max(steady.sum(), 1))
    where = f"{queries} of {counted(len(at), 'query')}"
    if kind is EventKind.NEW_DOCUMENTS:
        new = counted(whole.count(Signal.ARRIVED), "new unjudged document")
        what = f"{new} entered the top results of {where}"
    elif share >= 0.005:
        what = f"{share:.0%} of the top results moved, in {where}"
    else:
        what = f"The top results changed in {where}"
    advice = " Run `pool` to judge them." if kind is EventKind.NEW_DOCUMENTS else ""
    if whole.is_bare:
        return RunEvent(kind, share, queries, f"{what}.{advice}")
    before, after = whole.level / len(at), (whole.level - whole.fall) / len(at)
    score = f"{change.queries.view.measure} {_outcome(kind, f'{before:.3g}', f'{after:.3g}')}"
    return RunEvent(kind, share, queries, f"{what}; {score}.{advice}", after - before)


def _outcome(kind: EventKind, before: str, after: str) -> str:
    if before == after:
        return f"held at {after}"
    if kind is EventKind.IMPROVED:
        return f"rose from {before} to {after}"
    return f"went from {before} to {after}{', within chance' if kind is EventKind.CHANGED else ''}"
