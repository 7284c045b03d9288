"""Whether a run shows harm that is not yet on record."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from monitor.comparison.comparison import Comparison
from monitor.comparison.gauges import Loss
from monitor.comparison.signals import GRADUAL, LASTING, STEADY, Harm, Limits, find_harms, loss_of
from monitor.model.regression import WHOLE, Regression, RegressionState
from monitor.scoring.index import Flags
from monitor.slo.regression.runs import RuleRuns

# Noise can hide a loss in one run, so this many of the latest are also compared together.
TOGETHER = 3
# Drift is looked for again and again, against several runs, so chance has more tries.
_DRIFT = Limits(GRADUAL, z=3.5, over_time=True)


class _Trial(NamedTuple):
    """Runs to compare. With `only`, they are compared on those queries alone."""

    before: tuple[int, ...]
    after: tuple[int, ...]
    limits: Limits
    only: Flags | None = None


def find_regressions(
    runs: RuleRuns, state: RegressionState, ended: Sequence[Regression], number: int
) -> list[Regression]:
    """A record for each group that is harmed, and one for the other queries together.

    `ended` are the faults that this run no longer shows. Their repair is no new harm.
    """
    for trial in _trials(runs, state):
        change = runs.compare(trial.before, trial.after, trial.only)
        found, rest = [], runs.flags(change.at)
        limits = trial.limits.among(len(runs.groups) + 1)
        for group, at in runs.groups.items():
            if harm := _new_harm(runs, state, ended, change.within(at), limits):
                found.append((group, harm))
                rest[at] = False
        if found:
            change = runs.compare(trial.before, trial.after, rest)
        if harm := _new_harm(runs, state, ended, change, trial.limits):
            found.append((WHOLE, harm))
        if found:
            return [_record(runs, state, trial, number, *one) for one in found]
    return []


def _trials(runs: RuleRuns, state: RegressionState) -> Iterator[_Trial]:
    window, now = state.window, (runs.present.run_id,)
    yield _Trial(window[-1:], now, Limits())
    latest = window + now
    for count in range(2, min(TOGETHER, len(latest) // 2) + 1):
        yield _Trial(latest[-2 * count : -count], latest[-count:], Limits(STEADY))
    for anchor in reversed(state.anchors):
        if anchor.run != window[-1]:
            yield _Trial((anchor.run,), now, _DRIFT)
    unseen = runs.selected & ~runs.ranked(window)[-1].answered
    for run in reversed(state.absent):
        yield _Trial((run,), now, Limits(LASTING, over_time=True), unseen)
        unseen = unseen & ~runs.ranked([run])[0].answered


def _new_harm(
    runs: RuleRuns,
    state: RegressionState,
    ended: Sequence[Regression],
    change: Comparison,
    limits: Limits,
) -> Harm | None:
    """Of several signals, the one that touches most queries says best what has to come back."""
    losses = {harm: loss_of(harm.signal, change) for harm in find_harms(change, limits)}
    new = [harm for harm, loss in losses.items() if not _is_undoing(runs, state, ended, loss)]
    return max(new, key=lambda harm: losses[harm].queries, default=None)


def _is_undoing(
    runs: RuleRuns, state: RegressionState, ended: Sequence[Regression], loss: Loss
) -> bool:
    """Whether all that is lost is what an earlier change brought, as when it is rolled back."""
    if any(loss.is_back(runs.now, runs.ranked(fault.before)) for fault in ended):
        return True
    # Drift is measured from an anchor, and the runs since then hold part of it already.
    kept = {*state.earlier, *(anchor.run for anchor in state.anchors)}
    return any(
        loss.is_back(runs.now, runs.ranked([run])) and runs.resembles(run)
        for run in kept
        if run < loss.change.before[0].run_id
    )


def _record(
    runs: RuleRuns, state: RegressionState, trial: _Trial, number: int, group: str, harm: Harm
) -> Regression:
    rule, only = runs.rule, () if trial.only is None else np.flatnonzero(trial.only)
    # Several runs before it tell what a fault took from what comes and goes by itself.
    before = [run for run in state.window if run <= trial.before[-1]][-TOGETHER:]
    return Regression(
        number,
        harm.signal,
        harm.evidence,
        tuple(before) or trial.before,
        trial.after,
        None if group == WHOLE else rule.by,
        group,
        rule.where,
        tuple(runs.judgments.query_ids[at] for at in only),
    )
