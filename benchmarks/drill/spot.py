"""Hourly runs with spot checks, against a run every five minutes, under the same rules.

Both recheck an unsettled alert after two minutes, and every query that they send is counted. A life
has a batch each night. Each fault is a branch of it, and strikes between two slots.
"""

import copy
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from benchmarks.drill.collection import Collection
from benchmarks.drill.life_changes import LIFE_FAULTS, LifeFault
from benchmarks.drill.life_report import merged
from benchmarks.drill.life_scenarios import JUDGED, UNJUDGED
from benchmarks.drill.lives import RETRIEVERS, Life
from benchmarks.drill.on_call import OnCall, first_rules
from benchmarks.drill.scenarios import Tally
from benchmarks.drill.tables import share, table
from benchmarks.drill.targets import Target, at_least, at_most, total
from benchmarks.drill.watch import without_grades
from monitor.config.models import Monitor
from monitor.model.alert import AlertName
from monitor.model.measure import FINAL
from monitor.model.run import Run
from monitor.model.schedule import Every
from monitor.model.spot_check import SpotPlan
from monitor.slo.spot_check import SpotChecker

_PLAN = SpotPlan()
_SLOT, _HOUR, _DAY = _PLAN.schedule.interval, timedelta(hours=1), timedelta(days=1)
_START = datetime(2026, 1, 5, tzinfo=UTC)
# The batch comes between two hourly runs, so that a spot check meets it first.
_BATCH_AT = timedelta(hours=3, minutes=20)
_DAYS = 2
# The time of four hourly runs. A run every five minutes gets an hour, and so twelve tries.
_IN_THE_END = 4 * _HOUR


class Scheduled:
    """A life under a monitor that runs `every` so often, and is spot-checked at other slots."""

    def __init__(self, life: Life, mode: str, every: timedelta) -> None:
        judgments = life.judgments if mode == JUDGED else without_grades(life.judgments)
        self.life, self.now, self._schedule = life.fork("watched"), _START, Every(every)
        self.on_call = OnCall(judgments, first_rules(judgments, {FINAL: life.fork().answers()}))
        self.requests = self.alerts = 0
        self._recheck_at: datetime | None = None
        self._checker: SpotChecker | None = None

    def fork(self, purpose: str) -> "Scheduled":
        other = copy.copy(self)
        other.life, other.on_call = self.life.fork(purpose), copy.copy(self.on_call)
        other._checker = copy.copy(self._checker)
        return other

    def play_until(self, end: datetime) -> None:
        while self.now < end:
            self._play_slot()

    def time_to(self, *, firing: bool, limit: timedelta) -> timedelta | None:
        """How many whole slots pass until an alert fires, or until none does."""
        start, alerts = self.now, self.alerts
        while (waited := self.now - start) < limit:
            self._play_slot()
            if self.alerts > alerts if firing else not self.on_call.firing:
                return waited
        return None

    def _play_slot(self) -> None:
        self.life.day = (self.now - _START + _DAY - _BATCH_AT) // _DAY
        if self._schedule.latest(self.now) == self.now or self._spot_check():
            self._run(self.now)
        self.now += _SLOT
        while self._recheck_at and self._recheck_at < self.now:
            self._run(self._recheck_at)

    def _run(self, now: datetime) -> None:
        answers = self.life.answers()
        self.requests += len(answers)
        messages = self.on_call.see({FINAL: answers}, now)
        self.alerts += sum(message.alert == AlertName.BREACH for message in messages)
        self._recheck_at = now + Monitor.recheck if self.on_call.is_unsettled else None
        self._checker = None

    def _spot_check(self) -> str:
        self._checker = self._checker or self.on_call.spot_checker()
        sample, answers = _PLAN.sample(self.on_call.judgments, self.now), self.life.answers()
        self.requests += len(sample.queries)
        asked = {query: answers[query] for query in sample.query_ids}
        return self._checker.reason_to_run(Run(sample, {FINAL: asked}))


class SpotResults(NamedTuple):
    """One life: what it cost when left alone, and how each fault went."""

    retriever: str
    quiet: Tally
    faults: dict[str, Tally]


def play_spot(collection: Collection, queries: int, number: int, seed: int) -> SpotResults:
    """Its number picks the retriever, and whether there are judgments."""
    retriever = RETRIEVERS[number % len(RETRIEVERS)]
    mode = (JUDGED, UNJUDGED)[number // len(RETRIEVERS) % 2]
    life = Life(collection, retriever, queries, (seed, number))
    ours, rival = Scheduled(life, mode, _HOUR), Scheduled(life, mode, _SLOT)
    kinds = [(name, one) for name, one in LIFE_FAULTS.items() if retriever in one.retrievers]
    # The faults come on the last day, at any time after its batch.
    slots = life.random.permutation(12 * _HOUR // _SLOT)[: len(kinds)]
    faults = {}
    for slot, (name, fault) in sorted(zip(slots.tolist(), kinds, strict=True)):
        for watched in (ours, rival):
            watched.play_until(_START + (_DAYS - 1) * _DAY + 6 * _HOUR + slot * _SLOT)
        faults[name] = _strike(ours.fork(name), rival.fork(name), fault)
    for watched in (ours, rival):
        watched.play_until(_START + _DAYS * _DAY)
    quiet = Counter(
        requests=ours.requests,
        rival_requests=rival.requests,
        alerts=ours.alerts,
        rival_alerts=rival.alerts,
    )
    return SpotResults(retriever.__name__, quiet, faults)


def _strike(ours: Scheduled, rival: Scheduled, fault: LifeFault) -> Tally:
    """The fault stands for an hour after it has paged, and is then repaired."""
    healthy = ours.life.deployment
    fault.strike(ours.life)
    rival.life.deployment = ours.life.deployment
    paged = ours.time_to(firing=True, limit=_IN_THE_END)
    rival_paged = rival.time_to(firing=True, limit=_HOUR)
    tally = Counter(trials=1, caught=paged is not None, rival_caught=rival_paged is not None)
    if paged is None or rival_paged is None:
        return tally
    requests = ours.requests
    ours.play_until(ours.now + _HOUR)
    tally.update(
        in_time=paged <= rival_paged + _SLOT,
        standing=ours.requests - requests,
        rival_standing=len(ours.life.rows) * (_HOUR // _SLOT),
    )
    ours.life.deployment = rival.life.deployment = healthy
    if ours.on_call.firing and (first := rival.time_to(firing=False, limit=_HOUR)) is not None:
        resolved = ours.time_to(firing=False, limit=first + 2 * _SLOT)
        tally.update(repairs=1, resolved_in_time=resolved is not None)
    return tally


def spot_tables(lives: Sequence[SpotResults]) -> Iterator[str]:
    quiet = merged({life.retriever: life.quiet} for life in lives)
    rows = [
        [name, share(one["requests"], one["rival_requests"]), _against(one, "alerts")]
        for name, one in quiet.items()
    ]
    yield table(["Spot checks, left alone", "Requests", "False alerts"], rows)
    faults = merged(life.faults for life in lives)
    rows = [
        [
            name,
            str(one["trials"]),
            _against(one, "caught"),
            share(one["in_time"], one["rival_caught"]),
            share(one["standing"], one["rival_standing"]),
            share(one["resolved_in_time"], one["repairs"]),
        ]
        for name, one in (*sorted(faults.items()), ("all of these", total(faults.values())))
    ]
    titles = ["Trials", "Caught", "Paged in time", "Requests meanwhile", "Resolved in time"]
    yield table(["Spot checks", *titles], rows)


def spot_targets(lives: Sequence[SpotResults]) -> Iterator[Target]:
    quiet = total(life.quiet for life in lives)
    faults = total(tally for life in lives for tally in life.faults.values())
    name = "Spot checks: a fifth of the requests"
    yield at_most(name, quiet["requests"], quiet["rival_requests"], 0.2)
    name = "Spot checks: 90% of faults page at most five minutes later"
    yield at_least(name, faults["in_time"], faults["rival_caught"], 0.9)
    name = "Spot checks: as many faults caught in the end"
    yield Target(name, _against(faults, "caught"), faults["caught"] >= faults["rival_caught"])
    name = "Spot checks: no more false alerts"
    yield Target(name, _against(quiet, "alerts"), quiet["alerts"] <= quiet["rival_alerts"])


def _against(tally: Tally, key: str) -> str:
    return f"{tally[key]:d} against {tally[f'rival_{key}']:d}"
