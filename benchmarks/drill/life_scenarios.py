"""Lives as on-call sees them: left alone, and with faults and deploys that branch off them."""

import copy
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

from benchmarks.drill import life_changes
from benchmarks.drill.life_changes import FRESHNESS_FAULTS, LIFE_FAULTS, Deploy, LifeFault
from benchmarks.drill.lives import DAYS, RUNS_A_DAY, Life
from benchmarks.drill.on_call import Message, OnCall, first_rules, make_rule
from benchmarks.drill.scenarios import CATCH_RUNS, REPAIR_RUNS, Tally
from benchmarks.drill.service import Service
from benchmarks.drill.watch import without_grades
from monitor.model.measure import FINAL

JUDGED, UNJUDGED = "with judgments", "without judgments"
QUIET, FAULTS, STORIES = "lives", "life-faults", "life-stories"
EARLY, LATE = "on day 1", "on day 50"
UNDER_FAULT, UNDER_THRESHOLD = "under a fault's alert", "under a threshold's alert"
_START = datetime(2026, 1, 5, tzinfo=UTC)
_RATINGS_NEEDED = "RetrievalRatingsNeeded"
_EARLIER_FAULTS = (
    partial(life_changes.lose, share=0.15),
    partial(life_changes.empty, share=0.08),
    life_changes.cross,
)


class Watched:
    """A service under a monitor that `init` wrote. `told` has each message with its day."""

    def __init__(self, service: Life | Service, mode: str) -> None:
        self.service, self.mode = service, mode
        judgments = service.judgments if mode == JUDGED else without_grades(service.judgments)
        self.on_call = OnCall(judgments, first_rules(judgments, {FINAL: service.answers()}))
        self.runs = 0
        self.told: tuple[tuple[int, Message], ...] = ()

    def play(self, runs: int) -> list[Message]:
        """The alerts of some runs. A request for ratings is not one."""
        messages = [message for _ in range(runs) for message in self._step()]
        return [message for message in messages if message.alert != _RATINGS_NEEDED]

    def catch(self, causes: Collection[str], runs: int = CATCH_RUNS) -> Tally:
        """Whether a new message comes within some runs, and names a right cause."""
        for _ in range(runs):
            if messages := self.play(1):
                is_right = any(message.cause in causes for message in messages)
                is_contradictory = any(message.contradictions for message in messages)
                return Counter(trials=1, told=1, cause=is_right, contradictory=is_contradictory)
        return Counter(trials=1)

    def _step(self) -> list[Message]:
        now = _START + self.runs * timedelta(days=1) / RUNS_A_DAY
        messages = self._see(now)
        self.told += tuple(((now - _START).days, message) for message in messages)
        self.runs += 1
        return messages

    def _see(self, now: datetime) -> list[Message]:
        return self.on_call.see({FINAL: self.service.answers()}, now)


class WatchedLife(Watched):
    """Its service has a batch before the first run of each day."""

    service: Life

    def play_until(self, day: int, run: int = 0) -> None:
        self.play(day * RUNS_A_DAY + run - self.runs)

    def fork(self, purpose: str) -> "WatchedLife":
        other = copy.copy(self)
        other.service, other.on_call = self.service.fork(purpose), copy.copy(self.on_call)
        return other

    def strike(self, name: str, fault: LifeFault) -> Tally:
        """Tries a fault on a branch. Its luck goes by its name, so that days can be compared."""
        branch = self.fork(name)
        fault.strike(branch.service)
        return branch.catch(fault.causes, fault.within_runs)

    def stays_quiet(self, runs: int = REPAIR_RUNS) -> Tally:
        return Counter(trials=1, told=bool(self.play(runs)))

    def _step(self) -> list[Message]:
        self.service.day = self.runs // RUNS_A_DAY
        return super()._step()


class Quiet(NamedTuple):
    """What a life that was left alone told on-call."""

    false_alerts: list[tuple[int, Message]]
    ratings_asked_on: int | None


@dataclass
class LifeResults:
    """One life in one mode. `faults` are by occasion and then name, and `stories` by name."""

    life: str
    mode: str
    quiet: Quiet | None = None
    faults: dict[str, dict[str, Tally]] = field(default_factory=lambda: defaultdict(dict))
    stories: dict[str, Tally] = field(default_factory=dict)


def play_life(life: Life, mode: str, parts: Collection[str]) -> LifeResults:
    """Every fault and story is a branch, so the life itself stays healthy and is played once."""
    results, watched = LifeResults(life.name, mode), WatchedLife(life.fork("left alone"), mode)
    # Now and then a fault comes in the very run that first sees a batch.
    hour = int(life.fork("hour").random.integers(RUNS_A_DAY))
    if FAULTS in parts:
        watched.play_until(1, hour)
        results.faults[EARLY] = _every_fault(watched)
    if STORIES in parts:
        watched.play_until(30, 2)
        results.stories |= _from_the_start(life, mode) | _in_midlife(watched)
    if FAULTS in parts:
        watched.play_until(50, hour)
        results.faults[LATE] = _every_fault(watched)
        for occasion, standing in _standing_alerts(watched):
            results.stories[f"{NOTHING_NEW} {occasion}"] = standing.stays_quiet(RUNS_A_DAY)
            if standing.on_call.firing:
                results.faults[occasion] = _every_fault(standing)
    if QUIET in parts:
        watched.play_until(DAYS + 1)
        asked = (day for day, message in watched.told if message.alert == _RATINGS_NEEDED)
        alerts = [one for one in watched.told if one[1].alert != _RATINGS_NEEDED]
        results.quiet = Quiet(alerts, next(asked, None))
    return results


def after_two_runs(service: Service, mode: str, causes: Collection[str]) -> Tally:
    watched = Watched(service, mode)
    watched.play(2)
    service.change()
    return watched.catch(causes)


def _every_fault(watched: WatchedLife) -> dict[str, Tally]:
    return {
        name: watched.strike(name, fault)
        for name, fault in LIFE_FAULTS.items()
        if watched.service.retriever in fault.retrievers
    }


def _standing_alerts(watched: WatchedLife) -> Iterator[tuple[str, WatchedLife]]:
    """Branches on which an alert has just fired, and nobody does anything about it."""
    broken = watched.fork(UNDER_FAULT)
    _EARLIER_FAULTS[broken.service.random.integers(len(_EARLIER_FAULTS))](broken.service)
    if broken.play(CATCH_RUNS):
        yield UNDER_FAULT, broken
    if watched.mode == JUDGED:
        demanding = watched.fork(UNDER_THRESHOLD)
        demanding.on_call.rules += (make_rule("mrr@10 >= 0.95"),)
        if demanding.play(CATCH_RUNS):
            yield UNDER_THRESHOLD, demanding


WRONG_HITS = "the same ten wrong hits in run 7"
NOTHING_NEW = "a day with no new fault,"
FILTER_NEVER_WORKED = "a filter that never worked is repaired"
TO_BE_TOLD = (WRONG_HITS, *FRESHNESS_FAULTS)
_WAITS = {"the same day": 3, "the next day": RUNS_A_DAY}


def _from_the_start(life: Life, mode: str) -> dict[str, Tally]:
    watched = WatchedLife(life.fork(WRONG_HITS), mode)
    watched.play(6)
    healthy = watched.service.deployment
    life_changes.same_ten_hits(watched.service)
    found = {WRONG_HITS: watched.catch(("one_document", "different_results", "crossed_answers"))}
    watched.play_until(1, 2)
    watched.service.deployment = healthy
    found["the ten wrong hits are repaired"] = watched.stays_quiet()

    filtered = life.fork("filter")
    life_changes.add_filter(filtered)
    watched = WatchedLife(filtered, mode)
    watched.play_until(3, 2)
    return found | _undone("a filter breaks, and is repaired", watched, life_changes.drop_edits)


def _in_midlife(watched: WatchedLife) -> Mapping[str, Tally]:
    repaired = watched.fork(FILTER_NEVER_WORKED)
    life_changes.add_filter(repaired.service)
    return {
        **{name: watched.strike(name, fault) for name, fault in FRESHNESS_FAULTS.items()},
        FILTER_NEVER_WORKED: repaired.stays_quiet(),
        **_undone("a retuning is undone", watched, life_changes.retune),
        **_undone("an improvement is undone", watched, life_changes.improve),
    }


def _undone(name: str, watched: WatchedLife, deploy: Deploy) -> dict[str, Tally]:
    """Only the undoing is judged."""
    found = {}
    for when, runs in _WAITS.items():
        branch = watched.fork(name)
        deploy(branch.service)
        branch.play(runs)
        branch.service.deployment = watched.service.deployment
        found[f"{name} {when}"] = branch.stays_quiet()
    return found
