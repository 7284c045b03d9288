"""A monitor's alerts from run to run: when each fires and resolves, and who is notified."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from monitor.alerting.routing import LastNotified, Routing
from monitor.model.alert import Alert, AlertName, Notification, Reason, Route, matches, short_hash
from monitor.model.rule import Verdict
from monitor.model.schedule import Window

# A flapping alert is watched over three times as many runs: enough to see it go both ways twice.
FLAP_FACTOR = 3
_RELAPSE_WITHIN = timedelta(days=1)


@dataclass(frozen=True)
class Streak:
    """An alert's last verdicts, from which it fires and resolves.

    `recent` holds the last decided runs, True for a breach; `passes` counts those in a row.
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
    """What one run says about one alert. `describe` takes the time when it began to breach."""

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
    """What is stored about one alert between runs.

    `alert` is set while firing. `notified` is by destination, and each of those gets the resolve.
    `notified_groups` are the breached groups that they know of, each with its passes since.
    `silenced` says that a window or a silence covered it at the last run. `edited_labels` are
    those that it would fire with now, if its rule has been edited since it fired.
    """

    streak: Streak = field(default_factory=Streak)
    began_at: datetime | None = None
    alert: Alert | None = None
    incident: str = ""
    page: Page | None = None
    notified: Mapping[str, LastNotified] = field(default_factory=dict)
    notified_groups: Mapping[str, int] = field(default_factory=dict)
    silenced: bool = False
    edited_labels: Mapping[str, str] | None = None

    def is_covered_by(self, window: Window) -> bool:
        """Whether the window matches the labels that it fired with, or those that it has now."""
        label_sets = [self.alert.labels, self.edited_labels] if self.alert else []
        return any(labels and matches(window.match, labels) for labels in label_sets)

    def is_silenced(self, routing: Routing, now: datetime) -> bool:
        return any(self.is_covered_by(w) and w.is_open(now) for w in routing.windows)

    def new_routes(self, routing: Routing) -> list[Route]:
        """The routes that have missed an alert that has paged."""
        return routing.new_routes(self.alert, self.notified) if self.alert and self.page else []


_SHARE_PAGE_WITHIN = timedelta(minutes=15)
REMOVED = "it was removed from the config"
ACCEPTED = "the change was accepted"


class AlertStep:
    """One change to a monitor's alerts. Afterwards, its attributes hold the outcome."""

    def __init__(self, states: Mapping[str, AlertState], routing: Routing, now: datetime) -> None:
        self.states = {
            key: replace(state, notified=routing.readdressed(state.notified))
            for key, state in states.items()
        }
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
        self.notify_new_destinations()

    def notify_new_destinations(self) -> None:
        """Send what is firing to each destination that has not had it. This needs no run."""
        for key in self.states:
            if not self.states[key].is_silenced(self._routing, self._now):
                for route in self.states[key].new_routes(self._routing):
                    self._notify(key, route, Reason.FIRED)

    def dismiss(self, keys: Collection[str], why: str) -> None:
        """Resolve and forget these alerts, whatever their runs say."""
        for key in sorted(keys):
            state = self.states.pop(key, None)
            if state and state.alert:
                self._resolve_because(state, f"is resolved because {why}")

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
                state = self._follow_severity(state, condition)
                state = self._describe(state, condition, condition.describe(began_at))
            self.states[condition.key] = state
            return
        suspect = bool(streak.recent) and streak.recent[-1]
        self.states[condition.key] = AlertState(streak, began_at if suspect else None)
        if before.alert:
            self._resolve(before, before.alert, condition.describe(began_at))

    def _follow_severity(self, state: AlertState, condition: Condition) -> AlertState:
        """Receivers route by severity and cannot change it, so the alert must fire anew."""
        severity = condition.labels["severity"]
        if state.alert is None or state.alert.labels["severity"] == severity:
            return state
        refired = AlertState(alert=replace(state.alert, labels=condition.labels))
        if refired.is_silenced(self._routing, self._now):
            return state  # the resolve would go out alone, and read as a recovery
        self.states[condition.key] = fresh = AlertState(state.streak, state.began_at)
        self._resolve_because(state, f"is still breached, and goes on with severity {severity}")
        return fresh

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
        alert = state.alert
        assert alert is not None
        edited = condition.labels != alert.labels
        state = replace(state, edited_labels=condition.labels if edited else None)
        silenced = state.is_silenced(self._routing, self._now)
        # Only a fresh breach pages: what fired during maintenance may have recovered since.
        if silenced or condition.verdict is not Verdict.BREACH:
            self.states[condition.key] = replace(state, silenced=silenced)
            return
        page = state.page or self._shared_page(alert) or Page(state.incident, self._now)
        has_news = not condition.breached_groups <= state.notified_groups.keys()
        groups = {**state.notified_groups, **dict.fromkeys(condition.breached_groups, 0)}
        self.states[condition.key] = replace(
            state, page=page, notified_groups=groups, silenced=False
        )
        for route, reason in self._routing.due(alert, state.notified, self._now, has_news=has_news):
            self._notify(condition.key, route, reason)

    def _notify(self, key: str, route: Route, reason: Reason) -> None:
        state = self.states[key]
        assert state.alert is not None
        assert state.page is not None
        self.notifications.append(route.notification(reason, state.alert, state.page.key))
        notified = {**state.notified, route.destination: LastNotified(route.receiver, self._now)}
        self.states[key] = replace(state, notified=notified)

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

    def _resolve_because(self, state: AlertState, outcome: str) -> None:
        assert state.alert is not None
        labels = state.alert.labels
        summary = f"{labels['monitor']}: {labels.get('rule', labels['alertname'])} {outcome}"
        self._resolve(state, state.alert, {"summary": summary, "description": summary})

    def _resolve(self, state: AlertState, alert: Alert, annotations: Mapping[str, str]) -> None:
        # Alertmanager refuses an end before the start, which a clock set back would give.
        ended = replace(alert, annotations=annotations, ends_at=max(self._now, alert.starts_at))
        self.resolved[state.incident] = ended
        if state.page is None:
            return
        sharing = [other for other in self.states.values() if other.page == state.page]
        # Also those that this config lacks: the message waits for a process that can send it.
        for destination, last in state.notified.items():
            stays_open = any(destination in other.notified for other in sharing)
            self.notifications.append(
                Notification(
                    last.receiver, Reason.RESOLVED, ended, state.page.key, stays_open, destination
                )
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
