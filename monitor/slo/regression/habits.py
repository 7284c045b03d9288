"""How often each signal shows in a monitor's good runs."""

from collections.abc import Mapping

import numpy as np

from monitor.model.rule import Verdict
from monitor.slo.regression.baseline import ENOUGH_ANSWERS
from monitor.slo.regression.hearing import Hearing
from monitor.slo.regression.memory import Signal, Tallies, Tally
from monitor.slo.regression.trial import Trial

# The rates follow about the last twenty runs.
_DECAY = 0.95
_NEGLIGIBLE = 0.05


def usual_after(hearing: Hearing) -> Mapping[str, Tallies]:
    """Each group's tallies with a good run added. Those with nothing to count are left out."""
    memory = hearing.memory
    if len(memory.window) < ENOUGH_ANSWERS or memory.missed:
        return memory.usual
    # A recheck of an unchanged corpus says nothing about how much a change usually moves.
    unchanged = np.array_equal(hearing.run.docs, hearing.change(hearing.run).baseline.docs)
    signals = [Signal.EMPTIED, *(() if unchanged else (Signal.VANISHED, Signal.DISPLACED))]
    quiet_runs = min(max(memory.learned - ENOUGH_ANSWERS, 0), 1 / (1 - _DECAY))
    usual = {}
    for group, trial in hearing.trials.items():
        learning = hearing.rulings[group].verdict is Verdict.LEARNING
        tallies = {**trial.usual, **{s: _added(trial, s, quiet_runs, learning) for s in signals}}
        if kept := {signal: t for signal, t in tallies.items() if t.events >= _NEGLIGIBLE}:
            usual[group] = kept
    return usual


def _added(trial: Trial, signal: Signal, quiet_runs: float, learning: bool) -> Tally:
    """A signal with no tally has not shown for `quiet_runs`."""
    events, chances, _ = trial.observed[signal]
    # An upheaval that did no harm, such as a better ranker, must not become the usual rate.
    if events and not learning:
        events = min(events, max(1, trial.limits.count(trial.expected(signal))))
    past = trial.usual.get(signal, Tally(0, chances * quiet_runs))
    return Tally(
        events=round(past.events * _DECAY + events, 3),
        chances=round(past.chances * _DECAY + chances, 1),
        peak=round(max(past.peak * _DECAY, events), 3),
    )
