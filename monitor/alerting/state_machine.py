"""A monitor's alerts from run to run: when each fires and resolves, and who is told."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from monitor.model.alert import Alert, AlertName, Notification, Reason, Route, matches, short_hash
from monitor.model.rule import Verdict
from monitor.model.schedule import Window

FLAP_FACTOR = 3
_RELAPSE_WITHIN = timedelta(days=1)


@dataclass(frozen=True)
class Streak:
    """`recent` holds the last decided runs, True for a breach; `passes` counts those in a row.

    `unsettled` says that the last run disagreed with `firing`, so another should follow soon.
    """

    firing: bool = False
    unsettled: bool = False
    recent: tuple[bool, ...] = ()
    passes: int = 0
    relapsed: bool = False
    resolved_at: datetime | None = None


def advance(
    streak: Streak, verdict: Verdict, *, fire_after: int, clear_after: int, now: datetime
) -> Streak:
    if verdict not in (Verdict.PASS, Verdict.BREACH):
        return replace(streak, unsettled=False)
    window = FLAP_FACTOR * fire_after
    recent = (*streak.recent, verdict is Verdict.BREACH)[-window:]

    if verdict is Verdict.PASS:
        passes = streak.passes + 1
        needed = clear_after * (FLAP_FACTOR if streak.relapsed else 1)
        if streak.firing and passes >= needed:
            return Streak(recent=recent, passes=passes, resolved_at=now)
        return replace(streak, unsettled=streak.firing, recent=recent, passes=passes)

    streak = replace(streak, unsettled=False, recent=recent, passes=0)
    if streak.firing:
        return streak
    if sum(recent[-fire_after:]) < fire_after and 2 * sum(recent) < window:
        return replace(streak, unsettled=True)
    relapsed = streak.resolved_at is not None and now - streak.resolved_at < _RELAPSE_WITHIN
    return replace(streak, firing=True, relapsed=relapsed)


def alert_key(name: AlertName, subject: str = "") -> str:
    """An alert's identity within its monitor."""
    return f"{name}/{subject}"


@dataclass(frozen=True)
class Condition:
    """What one run says about one alert. `describe` takes the time when the trouble began."""

    key: str
    verdict: Verdict
    labels: Mapping[str, str]
    describe: Callable[[datetime], Mapping[str, str]]
    fire_after: int
    clear_after: int
    breached_groups: frozenset[str] = frozenset()
    passed_groups: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Page:
    """One call for attention, which alerts that fire together share."""

    key: str
    opened_at: datetime


@dataclass(frozen=True)
class AlertState:
    """`alert` is set while firing. `told` says when each receiver last heard of it.

    `notified_groups` are the breached groups that they heard of, each with its passes since.
    `silenced` says that a window or a silence covered it at the last run.
    """

    streak: Streak = field(default_factory=Streak)
    began_at: datetime | None = None
    alert: Alert | None = None
    incident: str = ""
    page: Page | None = None
    told: Mapping[str, datetime] = field(default_factory=dict)
    notified_groups: Mapping[str, int] = field(default_factory=dict)
    silenced: bool = False


@dataclass(frozen=True)
class Routing:
    """Who is told, when paging waits, and where the pages are served."""

    routes: tuple[Route, ...] = ()
    windows: tuple[Window, ...] = ()
    external_url: str | None = None

    def silences(self, alert: Alert, now: datetime) -> bool:
        return any(matches(w.match, alert.labels) and w.is_open(now) for w in self.windows)


_SHARE_PAGE_WITHIN = timedelta(minutes=15)
REMOVED = "it was removed from the config"
ACCEPTED = "the change was accepted"


class AlertStep:
    """One change to a monitor's alerts. Afterwards, its attributes hold the outcome."""

    def __init__(self, states: Mapping[str, AlertState], routing: Routing, now: datetime) -> None:
        self.states = dict(states)
        self.notifications: list[Notification] = []
        self.fired: list[str] = []
        self.resolved: dict[str, Alert] = {}  # by incident
        self._routing = routing
        self._now = now

    def observe(self, conditions: Sequence[Condition]) -> None:
        """Count one run."""
        for condition in conditions:
            self._count(condition)
        # After all resolves, so that a new alert never joins a page that is just closing.
        for condition in conditions:
            if self.states[condition.key].alert:
                self._announce(condition)

    def dismiss(self, keys: Collection[str], why: str) -> None:
        """Resolve and forget these alerts, whatever their runs say."""
        for key in sorted(keys):
            state = self.states.pop(key, None)
            if state and state.alert:
                labels = state.alert.labels
                subject = f"{labels['monitor']}: {labels.get('rule', labels['alertname'])}"
                summary = f"{subject} is resolved because {why}"
                self._resolve(state, state.alert, {"summary": summary, "description": summary})

    def _count(self, condition: Condition) -> None:
        before = self.states.get(condition.key, AlertState())
        streak = advance(
            before.streak,
            condition.verdict,
            fire_after=condition.fire_after,
            clear_after=condition.clear_after,
            now=self._now,
        )
        began_at = before.began_at or self._now
        if streak.firing:
            groups = _unrecovered(before.notified_groups, condition)
            state = replace(before, streak=streak, began_at=began_at, notified_groups=groups)
            if condition.verdict is Verdict.BREACH:
                state = self._describe(state, condition, condition.describe(began_at))
            self.states[condition.key] = state
            return
        suspect = bool(streak.recent) and streak.recent[-1]
        self.states[condition.key] = AlertState(streak, began_at if suspect else None)
        if before.alert:
            self._resolve(before, before.alert, condition.describe(began_at))

    def _describe(
        self, state: AlertState, condition: Condition, annotations: Mapping[str, str]
    ) -> AlertState:
        if state.alert:
            # Labels stay as they fired: receivers would take new ones for another alert.
            return replace(state, alert=replace(state.alert, annotations=annotations))
        self.fired.append(condition.key)
        incident = short_hash(condition.labels["monitor"], condition.key, self._now)
        base = self._routing.external_url
        link = f"{base.rstrip('/')}/incidents/{incident}" if base else ""
        alert = Alert(condition.labels, annotations, self._now, link=link)
        return replace(state, alert=alert, incident=incident)

    def _announce(self, condition: Condition) -> None:
        state = self.states[condition.key]
        assert state.alert is not None
        silenced = self._routing.silences(state.alert, self._now)
        # Only a fresh breach pages: what fired during maintenance may have healed since.
        if silenced or condition.verdict is not Verdict.BREACH:
            self.states[condition.key] = replace(state, silenced=silenced)
            return
        page = state.page or self._shared_page(state.alert) or Page(state.incident, self._now)
        has_news = not condition.breached_groups <= state.notified_groups.keys()
        told = dict(state.told)
        for route in self._routing.routes:
            reason = self._reason(route, told.get(route.receiver), has_news)
            if reason and matches(route.match, state.alert.labels):
                told[route.receiver] = self._now
                self.notifications.append(
                    Notification(route.receiver, reason, state.alert, page.key)
                )
        groups = {**state.notified_groups, **dict.fromkeys(condition.breached_groups, 0)}
        self.states[condition.key] = replace(
            state, page=page, told=told, notified_groups=groups, silenced=False
        )

    def _reason(self, route: Route, told_at: datetime | None, has_news: bool) -> Reason | None:
        if told_at is None:
            return Reason.FIRED
        if has_news:
            return Reason.UPDATED
        if route.remind and self._now - told_at >= route.remind:
            return Reason.REMINDER
        return None

    def _shared_page(self, alert: Alert) -> Page | None:
        for other in self.states.values():
            if (
                other.alert
                and other.page
                and all(other.alert.labels[n] == alert.labels[n] for n in ("alertname", "severity"))
                and self._now - other.page.opened_at <= _SHARE_PAGE_WITHIN
            ):
                return other.page
        return None

    def _resolve(self, state: AlertState, alert: Alert, annotations: Mapping[str, str]) -> None:
        # Alertmanager refuses an end before the start, which a clock set back would give.
        ended = replace(alert, annotations=annotations, ends_at=max(self._now, alert.starts_at))
        self.resolved[state.incident] = ended
        if state.page is None:
            return
        sharing = [other for other in self.states.values() if other.page == state.page]
        for route in self._routing.routes:
            if route.receiver in state.told:
                stays_open = any(route.receiver in other.told for other in sharing)
                self.notifications.append(
                    Notification(route.receiver, Reason.RESOLVED, ended, state.page.key, stays_open)
                )


def _unrecovered(notified_groups: Mapping[str, int], condition: Condition) -> Mapping[str, int]:
    """Forget a group once it has clearly recovered, so that its next breach is news again."""
    passes = {
        group: 0
        if group in condition.breached_groups
        else count + (group in condition.passed_groups)
        for group, count in notified_groups.items()
    }
    return {g: n for g, n in passes.items() if n < FLAP_FACTOR * condition.clear_after}
