"""The healthy histories and the faults, each played once."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.drill.engine import Engine, Weather
from benchmarks.drill.watch import DETECTORS, LEARNING_RUNS, Watch
from monitor.model.diagnosis import Cause
from monitor.model.rule import FINAL, Rule

SLIDE_RUNS = 15
LASTING_RUNS = 100
# Two passes resolve an alert, or six if it is a relapse.
_REPAIR_RUNS = 6
_AFTER_IMPROVING = 12
OURS = DETECTORS[0]

WEATHERS = {
    "static": Weather(),
    "1% jitter": Weather(jitter=0.01),
    "3% jitter": Weather(jitter=0.03),
    "0.05% churn": Weather(churn=0.0005),
    "0.5% churn": Weather(churn=0.005),
    "1% jitter, 0.2% churn": Weather(0.01, 0.002),
    "3% jitter, 0.5% churn": Weather(0.03, 0.005),
    "quiet, then 0.5% at once": Weather(churn=0.005, every=25),
    "2% jitter, then 0.5% at once": Weather(0.02, 0.005, every=25),
    "0.5% churn, rechecked unchanged": Weather(churn=0.005, every=3),
}


class Fault(NamedTuple):
    """`causes` are the diagnoses that would send an engineer to the right place."""

    strike: Callable[[Engine], None]
    causes: tuple[Cause, ...]
    prepare: Callable[[Engine], None] = lambda _: None


_GONE = (Cause.DOCUMENTS_GONE,)
FAULTS = {
    "5% of documents lost": Fault(lambda engine: engine.lose(0.05), _GONE),
    "10% of documents lost": Fault(lambda engine: engine.lose(0.1), _GONE),
    "20% of documents lost": Fault(lambda engine: engine.lose(0.2), _GONE),
    "3% of queries empty": Fault(lambda engine: engine.empty(0.03), (Cause.EMPTY_ANSWERS,)),
    "10% get another's results": Fault(lambda engine: engine.cross(0.1), (Cause.CROSSED_ANSWERS,)),
    "reranker off": Fault(Engine.stop_reranker, (Cause.WORSE_ORDER,), Engine.add_reranker),
    # Queries of one word find nothing at all once their analyser differs from the index's.
    "broken analyser": Fault(Engine.break_analyser, (Cause.DIFFERENT_RESULTS, Cause.EMPTY_ANSWERS)),
    "changed ids": Fault(Engine.change_ids, (Cause.IDS_CHANGED,)),
}

# Counts by detector, or by another name. They add up over trials.
Tally = Counter[str]


class Trial:
    def __init__(self, engine: Engine, rule: Rule) -> None:
        self.engine, self.watch = engine, Watch(engine.judgments, rule)

    def step(self) -> set[str]:
        """Plays a run, and says which detectors it made fire."""
        before = self.watch.firing()
        self.watch.see({FINAL: self.engine.answers()})
        return self.watch.firing() - before

    def play(self, runs: int) -> Tally:
        return Counter(name for _ in range(runs) for name in self.step())

    def warm_up(self) -> Tally:
        """Learning and a little more. A detector that already fires cannot catch what follows."""
        runs = int(self.engine.random.integers(1, 16))
        return self.play(LEARNING_RUNS + runs)


def healthy(trial: Trial, runs: int) -> Tally:
    trial.play(LEARNING_RUNS)
    return trial.play(runs) + Counter(trials=runs)


def improvement(trial: Trial) -> Tally:
    trial.warm_up()
    trial.engine.add_reranker()
    return Counter({*trial.play(_AFTER_IMPROVING), "trials"})


def sudden(trial: Trial, fault: Fault) -> Tally:
    fault.prepare(trial.engine)
    trial.warm_up()
    fault.strike(trial.engine)
    tally = Counter({*trial.play(2), "trials"})
    if tally[OURS]:
        tally["right cause"] += trial.watch.diagnosis().cause in fault.causes
    return tally


def slide(trial: Trial) -> Tally:
    trial.warm_up()
    tally = Counter(trials=1)
    for run in range(1, SLIDE_RUNS + 1):
        trial.engine.lose(0.01)
        fired = trial.step().difference(tally)
        tally.update(fired)
        if OURS in fired:
            tally["runs to catch"] = run
            tally["right cause"] = trial.watch.diagnosis().cause in _GONE
    return tally


def lasting(trial: Trial) -> Tally:
    """A tenth of the documents is lost for a long time, and then restored."""
    trial.warm_up()
    trial.engine.lose(0.1)
    caught, early = set(trial.play(2)), set()
    for _ in range(LASTING_RUNS - 2):
        trial.step()
        early |= caught - trial.watch.firing()
    trial.engine.repair()
    stuck = set(caught)
    for _ in range(_REPAIR_RUNS):
        trial.step()
        stuck &= trial.watch.firing()
    labels = [f"{name} early" for name in early] + [f"{name} stuck" for name in stuck]
    return Counter(["trials", *caught, *labels])
