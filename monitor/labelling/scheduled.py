"""A model that works through a monitor's queue between runs, within a daily cap."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from monitor.analysis.archive import Archive
from monitor.config.judge import JudgeSettings
from monitor.config.models import Monitor
from monitor.cycle.ratings import RatingsCache
from monitor.judgments.ratings import standing
from monitor.labelling.judge import GradingPlan, PeoplesJudgments
from monitor.labelling.model import CapReachedError, ChatModel, Scale
from monitor.labelling.pool import Pair, PoolItem, candidates
from monitor.labelling.recent import read_recent
from monitor.model.alert import AlertName, short_hash
from monitor.model.judge import JudgeState
from monitor.model.judgments import is_relevant
from monitor.model.rating import Rating
from monitor.model.rule import Verdict
from monitor.model.schedule import Clock
from monitor.model.secrets import Secrets
from monitor.net.client import HttpClient
from monitor.net.errors import RequestError
from monitor.store import leases, monitors
from monitor.store.async_database import AsyncDatabase
from monitor.store.monitors import MonitorState
from monitor.store.ratings import add_ratings, read_ratings

log = logging.getLogger(__name__)

_DAILY_CHECKS = 20
# These say nothing against the results that the retriever gives now.
_NO_INCIDENT = (AlertName.RATINGS, AlertName.BUDGET)


class ScheduledJudge:
    """One monitor's model. Its calls are counted in the database before they are made."""

    def __init__(self, name: str, settings: JudgeSettings, db: AsyncDatabase, clock: Clock) -> None:
        self._name, self._settings, self._db, self._clock = name, settings, db, clock
        self._ratings = RatingsCache()
        self._daily_checks = min(_DAILY_CHECKS, settings.max_calls // 2)
        self._failed: set[Pair] = set()  # tried last, so that one bad text blocks no other

    async def work(self, monitor: Monitor, secrets: Secrets) -> None:
        """Check the model, and then have it grade. A failure ends the work until the next run."""
        db, lease = self._db, f"judge/{self._name}"
        try:
            if await db.write(leases.take, lease, db.owner):
                async with db.holding(lease):
                    await self._work(monitor, secrets)
                    await db.write(self._withdraw_if_poor)
                    await db.write(leases.release, lease, db.owner)
        except Exception:
            log.exception("cannot have the model grade", extra={"monitor": self._name})

    async def _work(self, monitor: Monitor, secrets: Secrets) -> None:
        try:
            if plan := await self._db.read(self._plan, monitor):
                async with HttpClient(self._settings, secrets) as client:
                    await self._grade(monitor, plan, client)
        except RequestError as error:
            log.warning("the model failed", extra={"monitor": self._name, "error": str(error)})
            await self._db.write(self._change, partial(replace, error=str(error)))
        except CapReachedError:
            pass

    def _plan(self, connection: Connection, monitor: Monitor) -> GradingPlan | None:
        archive = Archive(connection, monitor)
        state = self._today(archive.state)
        checks_due = max(self._daily_checks - state.checked, 0)
        is_poor = state.is_under(self._settings.min_agreement)
        if not self._may_call(archive.state) or (is_poor and not checks_due):
            return None
        self._ratings.read(connection, monitor)
        monitor, recent = self._ratings.apply(monitor), read_recent(archive)
        # Results that have left are not worth a call, and may be those of a past fault.
        entries = [entry for entry in recent.queue(monitor).entries if entry.current]
        declined = _declined(self._ratings.stored, state.model)
        items = [
            item
            for item in candidates(monitor.judgments, entries, archive.documents)
            if (item.title or item.text) and (item.query, item.doc_id) not in declined
        ]
        people, sample = PeoplesJudgments(monitor, self._ratings.stored), {}
        given = (one for one in self._ratings.stored if one.by_model and one.rater == state.model)
        if checks_due and (items or (state.agreement is None and any(given))):
            size, seed = 2 * self._daily_checks, state.day.toordinal()
            sample = people.sample(recent.runs, archive.documents, size, seed)
        checks = self._failed_last([*sample][state.checked :])[:checks_due]
        return GradingPlan(self._failed_last(items), {c: sample[c] for c in checks}, people.scale())

    async def _grade(self, monitor: Monitor, plan: GradingPlan, client: HttpClient) -> None:
        write = self._db.write
        model = ChatModel(self._settings, client, plan.scale, partial(write, self._count_call))
        for item, by_people in plan.sample.items():
            grade = await self._ask(model, item)
            await write(self._change, partial(_checked, item, by_people, grade, plan.scale))
        for item in () if await write(self._withdraw_if_poor) else plan.items:
            await write(self._store, monitor, item, await self._ask(model, item))

    async def _ask(self, model: ChatModel, item: PoolItem) -> float | None:
        try:
            return await model.grade(item)
        except RequestError:
            self._failed.add(item.pair)
            raise

    def _failed_last(self, items: Sequence[PoolItem]) -> list[PoolItem]:
        return sorted(items, key=lambda item: item.pair in self._failed)

    def _today(self, state: MonitorState) -> JudgeState:
        return (state.judge or JudgeState()).at(self._settings.model, self._clock().date())

    def _may_call(self, state: MonitorState) -> bool:
        """A breach counts as an incident from its first run, before its alert has fired."""
        latest = state.latest
        if latest is None or latest.unavailable or latest.verdict is Verdict.BREACH:
            return False
        is_quiet = all(alert.labels["alertname"] in _NO_INCIDENT for alert in state.firing)
        return is_quiet and self._today(state).calls < self._settings.max_calls

    def _count_call(self, connection: Connection) -> None:
        if not self._may_call(monitors.lock(connection, self._name).state):
            raise CapReachedError
        self._change(connection, lambda state: replace(state, calls=state.calls + 1, error=""))

    def _change(self, connection: Connection, change: Callable[[JudgeState], JudgeState]) -> None:
        stored = monitors.lock(connection, self._name)
        judge = change(self._today(stored.state))
        monitors.save(connection, stored, replace(stored.state, judge=judge))

    def _store(
        self, connection: Connection, monitor: Monitor, item: PoolItem, grade: float | None
    ) -> None:
        fields = monitor.sent_with(self._ratings.apply(monitor).judgments.query(item.query_id))
        rated = item.query_id, item.query, item.doc_id, item.text, grade
        rating = Rating(*rated, self._settings.model, self._clock(), by_model=True, fields=fields)
        add_ratings(connection, self._name, [rating])

    def _withdraw_if_poor(self, connection: Connection) -> bool:
        """Take back the grades of a model that is under the floor, and say whether it is."""
        stored, model = monitors.lock(connection, self._name), self._settings.model
        if not self._today(stored.state).is_under(self._settings.min_agreement):
            return False
        given = standing(read_ratings(connection, stored.id, self._ratings.stored))
        its_own = (rating for rating in given if rating.by_model and rating.rater == model)
        withdrawn = [replace(rating, grade=None, rated_at=self._clock()) for rating in its_own]
        add_ratings(connection, self._name, withdrawn)
        return True


def _checked(
    item: PoolItem, by_people: float, by_model: float | None, scale: Scale, state: JudgeState
) -> JudgeState:
    state = replace(state, checked=state.checked + 1)
    if by_model is None:
        return state
    sides = (is_relevant(grade, scale.relevant_from) for grade in (by_people, by_model))
    return state.with_check(short_hash(*item.pair), *sides)


def _declined(ratings: Sequence[Rating], model: str) -> set[Pair]:
    """The queries and documents for which its reply was no grade. A withdrawn grade is not one."""
    blanks: Counter[Pair] = Counter()
    for rating in ratings:
        if rating.by_model and rating.rater == model:
            blanks[rating.query, rating.doc] += 1 if rating.grade is None else -1
    return set(+blanks)
