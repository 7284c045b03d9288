"""What a run leaves in a rule's memory. Only good runs shape the baseline."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from monitor.model.rules import Verdict
from monitor.slo.regression.baseline import ENOUGH_ANSWERS
from monitor.slo.regression.hearing import WINDOW, Hearing
from monitor.slo.regression.limits import ROUNDING
from monitor.slo.regression.memory import (
    WHOLE,
    Anchor,
    Incident,
    Memory,
    Signal,
    Tallies,
    Tally,
    Witness,
)
from monitor.slo.regression.runs import Run
from monitor.slo.regression.trial import Trial

# Anchors are dropped every so many good runs, and so many of each spacing are kept.
_ANCHORS = {8: 3, 128: 2}
_WITNESS_RUNS = 30
_MOST_ONSETS = 3
# Usual rates follow about the last twenty runs that changed anything.
_DECAY = 0.95
_NEGLIGIBLE = 0.05


def remember(hearing: Hearing) -> Memory:
    memory, rulings = hearing.memory, hearing.rulings.values()
    troubled = any(
        ruling.verdict is Verdict.BREACH or (ruling.incident and ruling.verdict is Verdict.UNKNOWN)
        for ruling in rulings
    )
    if not troubled and not hearing.is_outage:
        return learn(hearing)
    incidents = {group: r.incident for group, r in hearing.rulings.items() if r.incident}
    return replace(memory, missed=memory.missed + 1, incidents=_bounded(incidents))


def learn(hearing: Hearing) -> Memory:
    """The memory with the run as its latest good one, and every incident closed."""
    memory = hearing.memory
    window = (*memory.window, hearing.run.id)[-WINDOW:]
    # What an incident left unrepaired would read as a slide from any earlier run.
    afresh = bool(memory.incidents) and memory.missed > 1
    learned = 1 if afresh else memory.learned + 1
    return replace(
        memory,
        window=window,
        learned=learned,
        missed=0,
        anchors=() if afresh else _anchors(memory.anchors, window, learned),
        witness=_witness(hearing),
        usual=_usual(hearing),
        incidents={},
    )


def _bounded(incidents: dict[str, Incident]) -> dict[str, Incident]:
    """Groups that broke in many different runs are measured from a later one, as bad for them."""
    onsets = list(dict.fromkeys(incident.onset for incident in incidents.values()))
    if len(onsets) <= _MOST_ONSETS:
        return incidents
    oldest, following = sorted(onset for onset in onsets if onset >= 0)[:2]
    return {
        group: incident._replace(onset=following) if incident.onset == oldest else incident
        for group, incident in incidents.items()
    }


def _anchors(anchors: tuple[Anchor, ...], window: tuple[int, ...], at: int) -> tuple[Anchor, ...]:
    first = min(_ANCHORS)
    if at % first == 0 and len(window) > 1:
        anchors = (*anchors, Anchor(window[-2], window[-1], at))
    return tuple(
        anchor
        for anchor in anchors
        if any(
            (anchor.at - first) % spacing == 0 and at - anchor.at < spacing * kept
            for spacing, kept in _ANCHORS.items()
        )
    )


def _witness(hearing: Hearing) -> Witness | None:
    witness = hearing.memory.witness
    dip = _blip(hearing) or _dip(hearing)
    if witness is None or witness.age >= _WITNESS_RUNS:
        return dip
    return dip if dip and 2 * dip.depth >= witness.depth else witness._replace(age=witness.age + 1)


def _dip(hearing: Hearing) -> Witness | None:
    """The last good run, if it scored under the runs on both sides. An improvement is no dip."""
    if len(hearing.memory.window) < 2:
        return None
    *earlier, last = map(hearing.scope.run, hearing.memory.window)
    rise = _lead(hearing, hearing.run, last)
    if rise <= ROUNDING:
        return None
    fall = max(_lead(hearing, run, last) for run in earlier)
    return Witness(last.id, min(fall, rise)) if 2 * fall >= rise else None


def _blip(hearing: Hearing) -> Witness | None:
    """A run in which a few queries only changed order, and changed back before any alert."""
    incidents = hearing.memory.incidents.values()
    if not incidents or hearing.memory.missed >= hearing.scope.rule.fire_after:
        return None
    if any(incident.signal != Signal.PLAIN for incident in incidents):
        return None
    onset = hearing.scope.run(next(iter(incidents)).onset)
    change = hearing.change(onset)
    if change.vanished.any() or change.emptied.any():
        return None
    return Witness(onset.id, _lead(hearing, hearing.run, onset))


def _lead(hearing: Hearing, run: Run, other: Run) -> float:
    return float(np.nansum((run.scores - other.scores)[hearing.scope.groups[WHOLE]]))


def _usual(hearing: Hearing) -> Mapping[str, Tallies]:
    memory = hearing.memory
    if len(memory.window) < ENOUGH_ANSWERS or memory.missed:
        return memory.usual
    # A recheck of an unchanged corpus says nothing about how much a change usually moves.
    if np.array_equal(hearing.run.docs, hearing.change(hearing.run).baseline.docs):
        return memory.usual
    quiet_runs = min(max(memory.learned - ENOUGH_ANSWERS, 0), 1 / (1 - _DECAY))
    usual = {
        group: _tallies(trial, quiet_runs, hearing.rulings[group].verdict is Verdict.LEARNING)
        for group, trial in hearing.trials.items()
    }
    return {group: tallies for group, tallies in usual.items() if tallies}


def _tallies(trial: Trial, quiet_runs: float, trusting: bool) -> Tallies:
    """A signal with no tally has not been seen for `quiet_runs`."""
    tallies = {}
    for signal, (events, chances) in trial.observed.items():
        # One upheaval that did no harm, such as a better ranker, must not become the usual rate.
        if events and not trusting:
            events = min(events, max(1, trial.limits.count(trial.expected(Signal(signal)))))
        past = trial.usual.get(signal, Tally(0, chances * quiet_runs))
        tally = Tally(
            round(past.events * _DECAY + events, 3), round(past.chances * _DECAY + chances, 1)
        )
        if tally.events >= _NEGLIGIBLE:
            tallies[signal] = tally
    return tallies
