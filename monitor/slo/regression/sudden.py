"""The tests for a fault that struck since the last good run."""

import math
from itertools import islice

import numpy as np

from monitor.slo.regression.limits import CHURN, CONFIRMING, ROUNDING
from monitor.slo.regression.memory import Signal
from monitor.slo.regression.runs import distinct
from monitor.slo.regression.trial import Finding, Trial, beyond_churn

# A rebuilt index breaks ties anew, and moves a few results to no purpose. Beyond these shares of
# the steady documents, or of the pairs in an answer, the ranker itself has changed.
_UPHEAVAL = 0.1
_SHUFFLE = 0.05
# Half of the confirming standard errors will do for a fall of this share of the score.
_STEEP_FALL = 0.05
# Too few queries prove nothing by their number, so a fall of this share of the score is enough.
_PLAIN_FALL = 0.2
# A rule may have many small groups, and churn will strike one of them, so a group needs more.
_PLAIN_GROUP_FALL = 0.5
_PLAIN_GROUP_QUERIES = 3


def find_sudden(trial: Trial) -> Finding | None:
    if not len(trial.at):
        return None
    # The finding decides what has to come back, so the one that lost more results goes first.
    change = trial.change
    lost_by_emptying = change.baseline.length[trial.at[change.emptied[trial.at]]].sum()
    first = _emptied if lost_by_emptying >= trial.observed[Signal.DISPLACED].events else _moved
    second = _moved if first is _emptied else _emptied
    return first(trial) or second(trial) or _fallen(trial) or _shuffled(trial)


def _emptied(trial: Trial) -> Finding | None:
    emptied = int(trial.change.emptied[trial.at].sum())
    if not _are_several(emptied, trial) or _rose(trial):
        return None
    expected = trial.expected(Signal.EMPTIED)
    if not trial.observed[Signal.EMPTIED].events or trial.turnover:
        lengths = trial.change.baseline.length[trial.at]
        expected += float(np.sum(trial.share(Signal.VANISHED) ** lengths[lengths > 0]))
    if not trial.limits.is_unusual(emptied, expected):
        return None
    what = f"{emptied} of {len(trial.at)} queries stopped returning results"
    return trial.finding(Signal.EMPTIED, what)


def _moved(trial: Trial) -> Finding | None:
    vanished = trial.is_unusual(Signal.VANISHED)
    if vanished and _one_sided(trial) and (trial.fell or _fell_but_for_luck(trial)):
        return _moved_documents(trial, Signal.VANISHED, "vanished")
    if not (vanished or trial.is_unusual(Signal.DISPLACED)) or not trial.fell:
        return None
    displaced = trial.observed[Signal.DISPLACED]
    upheaval = displaced.events > _UPHEAVAL * displaced.chances + trial.expected(Signal.DISPLACED)
    replaced = _are_several(int(trial.change.replaced[trial.at].sum()), trial)
    if upheaval or replaced or _fell_throughout(trial):
        return _moved_documents(trial, Signal.DISPLACED, "left or fell")
    return None


def _moved_documents(trial: Trial, signal: Signal, verb: str) -> Finding:
    seen = trial.observed[signal]
    return trial.finding(signal, f"{seen.events} of {seen.chances} steady top results {verb}")


def _are_several(queries: int, trial: Trial) -> bool:
    return queries > max(1, 2 * CHURN * len(trial.at))


def _one_sided(trial: Trial) -> bool:
    """A new ranker, or a burst of churn, brings about as many documents in as it takes out."""
    arrived = distinct(trial.change.run.docs, trial.change.arrived, trial.at)
    return trial.observed[Signal.VANISHED].events > 3 * arrived


def _rose(trial: Trial) -> bool:
    return -trial.fall > trial.error + ROUNDING


def _fell_throughout(trial: Trial) -> bool:
    fall = trial.fall - 2 * trial.share(Signal.VANISHED) * trial.level
    is_steep = fall > max(_STEEP_FALL * trial.level, CONFIRMING * trial.noise)
    return fall > CONFIRMING * trial.error / (2 if is_steep else 1)


def _fell_but_for_luck(trial: Trial) -> bool:
    """Whether relevant documents vanished, and only chance kept the score up in their absence."""
    ranks, columns = trial.change.vanished.take(trial.at, axis=1).nonzero()
    queries = trial.at[columns]
    docs = trial.change.baseline.docs[ranks, queries]
    relevant = filter(None, map(trial.is_relevant, queries.tolist(), docs.tolist()))
    # Churn may take one while junk is cleared out, so one allows for less luck than several.
    errors = len(list(islice(relevant, 2)))
    return errors > 0 and -trial.fall <= errors * trial.error + ROUNDING


def _shuffled(trial: Trial) -> Finding | None:
    """Under heavy jitter no one document's move stands out, but the order as a whole does."""
    if not trial.fell:
        return None
    extra = trial.change.extra_disorder[trial.at]
    earlier = trial.change.baseline.disorder.take(trial.at, axis=1).mean(axis=1)
    usual, now = earlier.mean(), earlier.mean() + extra.mean()
    if now <= earlier.max() or extra.sum() <= trial.limits.sigmas * np.linalg.norm(extra):
        return None
    if now <= earlier.max() + _SHUFFLE and not _fell_throughout(trial):
        return None
    evidence = f"{now:.0%} of pairs of top results changed places, where usually {usual:.0%} would"
    return Finding(Signal.SHUFFLED, evidence)


def _fallen(trial: Trial) -> Finding | None:
    by_noise = trial.limits.sigmas * trial.noise if trial.fall > ROUNDING else math.inf
    if trial.fall <= by_noise:
        return None
    level = trial.change.baseline.level[trial.at]
    # A query loses score when its documents leave, and also when new ones arrive above them.
    by_churn = trial.limits.churn_cost(level, 2 * trial.share(Signal.VANISHED))
    allowed = math.hypot(by_churn, by_noise)
    if trial.fall > allowed + ROUNDING:
        evidence = beyond_churn(trial.fall, allowed, len(trial.at))
        return Finding(Signal.SCORE, evidence)
    if _is_plain(trial):
        evidence = f"it fell by {trial.fall / trial.level:.0%}"
        return Finding(Signal.PLAIN, evidence)
    return None


def _is_plain(trial: Trial) -> bool:
    level = trial.level
    # Over a long incident the corpus moves on, and takes its share of the score.
    fall = trial.fall - 2 * (trial.share(Signal.VANISHED) - trial.usual_churn) * level + ROUNDING
    if trial.is_whole:
        return fall >= _PLAIN_FALL * level
    worse = int((trial.change.falls[trial.at] > ROUNDING).sum())
    return fall >= _PLAIN_GROUP_FALL * level and worse >= _PLAIN_GROUP_QUERIES
