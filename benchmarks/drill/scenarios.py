"""The healthy histories, harmless changes and faults, simulated and real, each played once."""

from collections import Counter
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from benchmarks.drill import changes
from benchmarks.drill.changes import Change
from benchmarks.drill.engine import Engine, Weather
from benchmarks.drill.service import Service
from benchmarks.drill.watch import LEARNING_RUNS, Watch
from monitor.model.cause import Cause
from monitor.model.measure import FINAL
from monitor.model.rule import Rule

CATCH_RUNS = 4
SLIDE_RUNS = 15
LASTING_RUNS = 100
# Two passes resolve an alert, or six if it is a relapse.
REPAIR_RUNS = 6
_AFTER_CHANGE = 12
_Source = TypeVar("_Source", Engine, Service)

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


class RealFault(NamedTuple):
    change: Change
    causes: tuple[Cause, ...]


_SOME = (Cause.SOME_REQUESTS,)
_MISSED = (Cause.DOCUMENTS_MISSED, Cause.DIFFERENT_RESULTS)
_RANKER = (*_MISSED, Cause.WORSE_ORDER)
REAL_FAULTS = {
    "a new document first on a fifth": RealFault(changes.put_on_top, (Cause.ONE_DOCUMENT,)),
    "3% of queries lose all relevant": RealFault(changes.lose_relevant, (Cause.QUERIES_BROKEN,)),
    "one shard of five lost": RealFault(changes.lose_shard, _GONE),
    "one pod of three half indexed": RealFault(changes.half_index_pod, _SOME),
    "a tenth to a wrong model": RealFault(changes.route_to_wrong_model, _SOME),
    "a tenth to an empty index": RealFault(changes.route_to_empty_index, _SOME),
    "dense leg down": RealFault(changes.lose_dense_leg, _RANKER),
    "lexical leg down": RealFault(changes.lose_lexical_leg, _RANKER),
    "low ef_search": RealFault(changes.lower_ef_search, _MISSED),
    "binary quantisation": RealFault(changes.quantise, _RANKER),
    "a tenth not embedded": RealFault(changes.skip_embedding, _GONE),
    "a tenth lost behind a rewriter": RealFault(changes.lose_behind_rewriter, _GONE),
}
BETTER_RANKER = "a better ranker"
HARMLESS = {
    "a re-shard": changes.reshard,
    "a popularity boost refreshed": changes.refresh_boost,
    "an HNSW rebuild": changes.rebuild_graph,
    "3% of stock out, 3% back": changes.turn_over_stock,
    "5% new unjudged documents": changes.add_documents,
    "a new replica": changes.add_replica,
    "a rewriter that samples": changes.sample_rewrites,
    BETTER_RANKER: changes.add_dense_leg,
}

# Counts by detector, or by another name. They add up over trials.
Tally = Counter[str]


class Trial(Generic[_Source]):
    """One history of a search service, as all detectors see it."""

    def __init__(self, engine: _Source, rule: Rule) -> None:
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

    def catch(
        self, runs: int, causes: tuple[Cause, ...], each_run: Callable[[], None] = lambda: None
    ) -> Tally:
        """Which detectors fire within some runs, and whether our alerts name a right cause."""
        tally = Counter(trials=1)
        for run in range(1, runs + 1):
            each_run()
            for name in self.step().difference(tally):
                tally.update({name: 1, f"{name} runs": run})
                if monitor := self.watch.monitors.get(name):
                    tally[f"{name} cause"] = monitor.cause() in causes
        return tally

    def settle(self, runs: int) -> Tally:
        """Which detectors stay firing through some runs."""
        stuck = self.watch.firing()
        for _ in range(runs):
            self.step()
            stuck &= self.watch.firing()
        return Counter(f"{name} stuck" for name in stuck)


def healthy(trial: Trial[Engine], runs: int) -> Tally:
    """An alert while the rule is learning is as false as a later one."""
    return trial.play(LEARNING_RUNS + runs) + Counter(trials=runs)


def improvement(trial: Trial[Engine]) -> Tally:
    trial.warm_up()
    trial.engine.add_reranker()
    return Counter({*trial.play(_AFTER_CHANGE), "trials"})


def sudden(trial: Trial[Engine], fault: Fault) -> Tally:
    fault.prepare(trial.engine)
    trial.warm_up()
    fault.strike(trial.engine)
    return trial.catch(2, fault.causes)


def slide(trial: Trial[Engine]) -> Tally:
    trial.warm_up()
    return trial.catch(SLIDE_RUNS, _GONE, lambda: trial.engine.lose(0.01))


def lasting(trial: Trial[Engine]) -> Tally:
    """A tenth of the documents is lost for a long time, and then restored."""
    trial.warm_up()
    trial.engine.lose(0.1)
    caught, early = set(trial.play(2)), set()
    for _ in range(LASTING_RUNS - 2):
        trial.step()
        early |= caught - trial.watch.firing()
    trial.engine.repair()
    stuck = trial.settle(REPAIR_RUNS) & Counter(f"{name} stuck" for name in caught)
    return Counter(["trials", *caught, *(f"{name} early" for name in early)]) + stuck


def real_fault(trial: Trial[Service], causes: tuple[Cause, ...]) -> Tally:
    """The fault lasts a few runs, and is rolled back."""
    trial.warm_up()
    trial.engine.change()
    tally = trial.catch(CATCH_RUNS, causes)
    trial.engine.roll_back()
    return tally + trial.settle(REPAIR_RUNS)


def harmless(trial: Trial[Service]) -> Tally:
    """The change stays. An alert before it counts too, and one that fires at the end is stuck."""
    fired = set(trial.warm_up())
    trial.engine.change()
    fired |= trial.step()
    marked = Counter(f"{name} event" for name, one in trial.watch.statuses.items() if one.event)
    fired.update(trial.play(_AFTER_CHANGE))
    return Counter(["trials", *fired]) + marked + trial.settle(0)
