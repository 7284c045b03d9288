"""What the earlier runs add: which queries flip to and fro, and when a loss began."""

import numpy as np

from monitor.diagnosis.findings import Onset
from monitor.diagnosis.subject import Subject
from monitor.slo.regression import RECENT_RUNS
from monitor.slo.regression.limits import ROUNDING


def unstable_queries(subject: Subject) -> list[str]:
    """Queries whose score turned round at least twice lately, and is no lower than it has been."""
    runs = [*subject.earlier[-RECENT_RUNS:], subject.after]
    scores = np.array([subject.scores_of(run)[subject.positions] for run in runs])
    turns, heading, last = np.zeros(scores.shape[1]), np.zeros(scores.shape[1]), scores[0]
    # The lowest score that the query has come back from.
    lowest = np.full(scores.shape[1], np.inf)
    for row in scores[1:]:
        step = np.nan_to_num(row - last)
        step = np.sign(step) * (np.abs(step) > ROUNDING)
        turns += step * heading < 0
        lowest = np.where(step > 0, np.minimum(lowest, last), lowest)
        heading, last = np.where(step != 0, step, heading), np.where(np.isnan(row), last, row)
    unstable = (turns >= 2) & (scores[-1] >= lowest - ROUNDING)
    return [subject.query_ids[at] for at in np.flatnonzero(unstable)]


def onset(subject: Subject) -> Onset | None:
    """The first of the unbroken runs, up to the later one, that show the loss."""
    if subject.before is None:
        return None
    was = subject.scores_of(subject.before)[subject.positions]
    losses = was - subject.scores_of(subject.after)[subject.positions]
    worse = losses > ROUNDING
    if not worse.any():
        return None
    first = subject.after
    for back, run in enumerate(reversed(subject.earlier), start=1):
        then = was - subject.scores_of(run)[subject.positions]
        seen = ~np.isnan(then)
        if not (seen & worse).any():
            continue
        most_of_it = 2 * then[seen & worse].sum() > losses[seen & worse].sum()
        under_way = then[seen].sum() > 2 * np.sqrt(then[seen] @ then[seen]) + ROUNDING
        if run.run_id <= subject.before.run_id or not (most_of_it or under_way):
            unbroken = back <= min(RECENT_RUNS, len(subject.recent))
            return Onset(first.run_id, first.started_at, exact=unbroken)
        first = run
    return None
