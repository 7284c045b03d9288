"""Whether most of what an incident named is back."""

from typing import NamedTuple

import numpy as np

from monitor.model.answers import Floats
from monitor.model.rules import Verdict
from monitor.slo.regression.baseline import Change
from monitor.slo.regression.limits import ROUNDING
from monitor.slo.regression.memory import Incident, Signal
from monitor.slo.regression.runs import NOTHING, RANKS, Flags, Positions, distinct
from monitor.slo.regression.slide import Drift
from monitor.slo.regression.trial import Trial

_MOST = 0.6
# Untouched results show how much churn has taken since the onset. Past this, they show a new fault.
_LEAST_SURVIVAL = 1 / 3


class Recovery(NamedTuple):
    """`owing` holds the queries that still lack something that the incident named."""

    verdict: Verdict
    evidence: str
    owing: Positions


class _Claim(NamedTuple):
    """For each query, how much was lost and how much is back; and the share that can come back."""

    lost: Floats
    back: Floats
    attainable: float
    what: str


def recovery(incident: Incident, onset: Change, now: Change, trial: Trial) -> Recovery:
    """`onset` and `now` are the incident's first run and the present one, against one baseline."""
    at = onset.among(trial.at)
    claim = _claim(Signal(incident.signal), onset, now, at)
    lost, answered = claim.lost[at], now.compared[at]
    back = np.where(answered, claim.back[at], 0)
    owing = at[back < lost - ROUNDING]
    needed = _MOST * claim.attainable * lost.sum() - ROUNDING
    if back.sum() >= needed or _is_moot(incident, onset, at) or _is_outgrown(incident, now, trial):
        return Recovery(Verdict.PASS, "", owing)
    if back.sum() + lost[~answered].sum() >= needed:
        return Recovery(Verdict.UNKNOWN, "the queries that had regressed are failing", owing)
    share = max(back.sum() / lost.sum(), 0)
    return Recovery(Verdict.BREACH, f"{share:.0%} of {claim.what} back", owing)


def _claim(signal: Signal, onset: Change, now: Change, at: Positions) -> _Claim:
    if signal is Signal.EMPTIED:
        lost = onset.emptied.astype(np.float64)
        what = f"the {lost[at].sum():.0f} answers that went empty are"
        return _Claim(lost, lost * ~now.emptied, 1.0, what)
    if signal is Signal.SHUFFLED:
        what = "the usual order is"
        return _Claim(onset.extra_disorder, onset.extra_disorder - now.extra_disorder, 1.0, what)
    if signal in (Signal.SCORE, Signal.PLAIN, Signal.SANK):
        return _score_claim(onset, now, at)
    named = onset.displaced if signal is Signal.DISPLACED else onset.vanished
    return _document_claim(named, onset, now, at, _unmatched(signal, onset, at))


def _score_claim(onset: Change, now: Change, at: Positions) -> _Claim:
    level, worse = onset.baseline.level, onset.falls > ROUNDING
    others = now.among(at[~worse[at]])
    survival = _survival(now.run.scores[others].sum(), level[others].sum())
    lost = np.where(worse, onset.falls, 0)
    back = np.where(worse, now.run.scores / survival - onset.run.scores, 0)
    return _Claim(lost, back, 1.0, f"the score that {worse[at].sum()} queries lost is")


def _document_claim(
    named: Flags, onset: Change, now: Change, at: Positions, faulty: float
) -> _Claim:
    # A lower `depth` cuts off places for good.
    depth = (now.run.docs != NOTHING).any(axis=1).sum()
    visible = (depth if depth >= now.run.cut else len(RANKS)) > RANKS
    named = named & visible
    others = onset.baseline.steady & onset.in_place & visible & now.compared
    survival = _survival((others & now.in_place)[:, at].sum(), others[:, at].sum())
    what = f"the {distinct(onset.baseline.docs, named, at)} results that it lost are"
    lost, back = named.sum(axis=0, dtype=float), (named & now.in_place).sum(axis=0, dtype=float)
    return _Claim(lost, back, survival * faulty, what)


def _survival(now: float, then: float) -> float:
    return min(max(now / then, _LEAST_SURVIVAL), 1.0) if then else 1.0


def _unmatched(signal: Signal, onset: Change, at: Positions) -> float:
    """The share of a slide's losses that no arrival matched. The rest was churn, and stays gone."""
    if signal is not Signal.SHRUNK:
        return 1.0
    drift = Drift(onset.baseline.runs[-1:], [onset.run], age=0)
    left = distinct(drift.then[-1].docs, drift.left, at)
    return _survival(left - distinct(onset.run.docs, drift.came, at), left)


def _is_moot(incident: Incident, onset: Change, at: Positions) -> bool:
    """Whether edits to the judgments have since undone most of the fall."""
    fall = float(onset.falls[at].mean())
    return incident.fall > ROUNDING and fall < (1 - _MOST) * incident.fall


def _is_outgrown(incident: Incident, now: Change, trial: Trial) -> bool:
    """Whether the score recovered by other means, such as a new ranker with other results."""
    falls = now.falls[now.among(trial.at)]
    if len(falls) < len(trial.at):
        return False
    if incident.signal in (Signal.DISPLACED, Signal.SHUFFLED):
        return bool(falls.sum() <= ROUNDING - 2 * trial.noise)
    return bool(-falls.sum() > trial.limits.sigmas * np.sqrt(falls @ falls) + ROUNDING)
