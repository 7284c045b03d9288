"""A fault that hits some requests and not some queries: one bad pod, or a canary."""

from statistics import fmean

import numpy as np

from monitor.diagnosis.run_pair import MOST, NamedCause, RunPair
from monitor.model.cause import Cause

# An answer is bad when it has lost this much more of its results than usual.
_BAD = 0.25
_RUNS = 6


def some_requests(pair: RunPair) -> NamedCause | None:
    """Found when answers are either normal or bad, and the bad ones are others in each run."""
    now = pair.drops(pair.after) > _BAD
    usual = fmean([(pair.drops(run) > _BAD).sum() for run in pair.normal] or [0])
    least = max(2 * usual + 1, now.sum() / 5)
    runs = [run for run in pair.between[-_RUNS:] if (pair.drops(run) > _BAD).sum() >= least]
    if not runs or now.sum() < least:
        return None
    runs.append(pair.after)
    drops = np.nan_to_num([pair.drops(run) for run in runs])
    bad = drops > _BAD
    # A query that failed has not recovered.
    normal = np.array([pair.drops(run) for run in runs]) < drops[bad].mean() / 4
    recovered, fell = bad[:-1] & normal[1:], normal[:-1] & bad[1:]
    if min(recovered.sum(), fell.sum()) < max(1, bad[:-1].sum() / 4) or bad.sum() <= len(runs):
        return None
    if drops[bad].sum() < MOST * drops.sum():
        return None
    # An empty answer has nothing to lose, so it shows no fault.
    answered = sum(bool(pair.old_ranking(query)) for query in pair.query_ids)
    hit = [(runs[run], pair.query_ids[at]) for run, at in np.argwhere(bad)]
    share = (len(hit) / len(runs) - usual) / max(answered, 1)
    empty = fmean(not pair.answer(*each).ids for each in hit)
    what = "come back empty" if empty > MOST else f"lose {drops[bad].mean():.0%} of their results"
    return NamedCause(
        Cause.SOME_REQUESTS,
        f"About {share:.0%} of requests {what}, for other queries in each run, "
        "as from one bad pod or a canary.",
        share,
    )
