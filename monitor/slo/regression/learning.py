"""What a run leaves in a rule's memory. Only good runs shape the baseline."""

from dataclasses import replace

import numpy as np

from monitor.model.rule import Verdict
from monitor.slo.regression.habits import usual_after
from monitor.slo.regression.hearing import WINDOW, Hearing
from monitor.slo.regression.limits import CHURN, ROUNDING
from monitor.slo.regression.memory import (
    WHOLE,
    Anchor,
    Incident,
    Memory,
    Signal,
    Witness,
)
from monitor.slo.regression.runs import RankedRun
from monitor.slo.regression.slide import Drift

# The good runs between anchors, and how many anchors of that spacing are kept.
_ANCHORS = {8: 3, 128: 2}
_WITNESS_RUNS = 30
_MOST_ONSETS = 3
# The share of the score that a run must have lost to be dropped from the first window.
_GLITCH = 0.05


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
    window = (*_without_glitch(hearing), hearing.run.id)[-WINDOW:]
    # What an incident left unrepaired would read as a slide from any earlier run.
    afresh = bool(memory.incidents) and memory.missed > 1
    learned = 1 if afresh else memory.learned + 1
    return replace(
        memory,
        window=window,
        learned=learned,
        missed=0,
        anchors=() if afresh else _anchors(memory, window, learned),
        witness=_witness(hearing),
        usual=usual_after(hearing),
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


def _anchors(memory: Memory, window: tuple[int, ...], at: int) -> tuple[Anchor, ...]:
    anchors = tuple(a._replace(age=a.age + memory.missed + 1) for a in memory.anchors)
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
    if witness and witness.age >= _WITNESS_RUNS:
        witness = None
    dip = _blip(hearing) or _dip(hearing)
    if dip and (not witness or 2 * dip.depth >= witness.depth) and not _lacked(hearing, dip.run):
        return dip
    return witness._replace(age=witness.age + 1) if witness else None


def _without_glitch(hearing: Hearing) -> tuple[int, ...]:
    """The window, less a fault that came and went before there was a baseline to judge it by."""
    memory = hearing.memory
    if len(memory.window) == WINDOW or memory.learned != len(memory.window):
        return memory.window
    level = float(np.nansum(hearing.run.scores[hearing.scope.groups[WHOLE]]))
    dip = _dip(hearing)
    is_glitch = dip and dip.depth > _GLITCH * level and _lacked(hearing, dip.run)
    return memory.window[:-1] if is_glitch else memory.window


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
    """A breach that rested on a few queries, and was over before it could fire an alert."""
    incidents = hearing.memory.incidents.values()
    if not incidents or hearing.memory.missed >= hearing.scope.rule.fire_after:
        return None
    if any(incident.signal != Signal.PLAIN for incident in incidents):
        return None
    onset = hearing.scope.run(next(iter(incidents)).onset)
    return Witness(onset.id, _lead(hearing, hearing.run, onset))


def _lead(hearing: Hearing, run: RankedRun, other: RankedRun) -> float:
    return float(np.nansum((run.scores - other.scores)[hearing.scope.groups[WHOLE]]))


def _lacked(hearing: Hearing, run_id: int) -> bool:
    """Whether a run was short of documents that the present one has. A replica only reorders."""
    run, other = hearing.run, hearing.scope.run(run_id)
    drift, at = Drift([run], [other], age=0), hearing.scope.groups[WHOLE]
    at = at[drift.compared[at]]
    places, filled = (np.count_nonzero(one.docs.take(at, axis=1)) for one in (run, other))
    left, came = drift.balance(at)
    allowed = 2 * CHURN * places
    return bool(places - filled > allowed or left - 2 * came > allowed)
