"""The faults and harmless changes of `hit_changes`, under `init`'s rules for each kind of set."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from benchmarks.drill import lives
from benchmarks.drill.collection import Collection
from benchmarks.drill.hit_changes import BETTER_RANKER, HIT_FAULTS, HIT_HARMLESS
from benchmarks.drill.hit_service import HitLife, cross_encoded
from benchmarks.drill.life_report import faults_table, merged
from benchmarks.drill.life_scenarios import UNJUDGED, WatchedLife
from benchmarks.drill.on_call import Message, OnCall, first_rules
from benchmarks.drill.scenarios import Tally
from benchmarks.drill.targets import Target, at_least, at_most, total
from benchmarks.drill.watch import without_grades
from monitor.model.measure import FINAL, RETRIES

BY_ID, BY_PASSAGE = "by id", "by passage"
MODES = (BY_ID, BY_PASSAGE, UNJUDGED)
_RETRIEVERS = (lives.dense, cross_encoded, lives.lexical, lives.rewriter, lives.hybrid)
_CATCH_RUNS, _QUIET_RUNS = 2, 3


class HitResults(NamedTuple):
    """One life in one mode, with tallies by name. `left_alone` is empty unless it was played."""

    mode: str
    faults: dict[str, Tally]
    harmless: dict[str, Tally]
    left_alone: dict[str, Tally]


class WatchedHits(WatchedLife):
    service: HitLife

    def __init__(self, service: HitLife, mode: str) -> None:
        self.service, self.mode, self.runs, self.told = service, mode, 0, ()
        judgments = service.passages if mode == BY_PASSAGE else service.judgments
        judgments = without_grades(judgments) if mode == UNJUDGED else judgments
        self.on_call = OnCall(judgments, first_rules(judgments, {FINAL: service.answers()}))

    def _see(self, now: datetime) -> list[Message]:
        """The rule on retries has no diagnosis, as it names its own cause."""
        messages = self.on_call.see({FINAL: self.service.answers()}, now, self.service.reported)
        return [m._replace(cause=RETRIES) if RETRIES in m.rule else m for m in messages]


def play_hits(
    collection: Collection, queries: int | None, number: int, left_alone: bool, seed: int
) -> list[HitResults]:
    """One life in each mode. Its number picks its retriever."""
    life = HitLife(collection, _RETRIEVERS[number % len(_RETRIEVERS)], queries, (seed, number, 1))
    return [_play(WatchedHits(life.fork(), mode), left_alone) for mode in MODES]


def _play(watched: WatchedHits, left_alone: bool) -> HitResults:
    life, results = watched.service, HitResults(watched.mode, {}, {}, {})
    # Now and then a change comes in the very run that first sees a batch.
    watched.play_until(1, int(life.fork("hour").random.integers(lives.RUNS_A_DAY)))
    for name, fault in HIT_FAULTS.items():
        if life.retriever in fault.retrievers:
            results.faults[name] = watched.strike(name, fault._replace(within_runs=_CATCH_RUNS))
    for name, (deploy, retrievers) in HIT_HARMLESS.items():
        # Without judgments a better ranker is a change like any other, and is to be reported.
        if life.retriever in retrievers and (name, watched.mode) != (BETTER_RANKER, UNJUDGED):
            branch = watched.fork(name)
            deploy(branch.service)
            results.harmless[name] = branch.stays_quiet(_QUIET_RUNS)
    if left_alone:
        runs = lives.DAYS * lives.RUNS_A_DAY - watched.runs
        results.left_alone[life.name] = watched.stays_quiet(runs)
    return results


def hit_tables(played: Sequence[HitResults]) -> Iterator[str]:
    titles = {"faults": "Faults in hits", "harmless": "Harmless", "left_alone": "Left alone"}
    for kind, title in titles.items():
        yield faults_table(title, _by_mode(played, kind))


def hit_targets(played: Sequence[HitResults]) -> Iterator[Target]:
    for mode, faults in _by_mode(played, "faults").items():
        tally, name = total(faults.values()), f"faults in hits, {mode}"
        yield at_least(f"95% caught by run 2: {name}", tally["told"], tally["trials"], 0.95)
        yield at_least(f"The right cause in 90%: {name}", tally["cause"], tally["told"], 0.9)
    for kind, what, most in (("harmless", "harmless changes", 0.02), ("left_alone", "lives", 0.1)):
        tally = total(total(column.values()) for column in _by_mode(played, kind).values())
        name = f"At most {most:.0%} of {what} with text and scores alert"
        yield at_most(name, tally["told"], tally["trials"], most)


def _by_mode(played: Sequence[HitResults], kind: str) -> dict[str, dict[str, Tally]]:
    return {m: merged(getattr(one, kind) for one in played if one.mode == m) for m in MODES}
