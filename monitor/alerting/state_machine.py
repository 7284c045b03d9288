"""A monitor's alerts from run to run: when each fires and resolves, and who is notified."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from monitor.alerting import pages
from monitor.alerting.routing import LastNotified, Routing
from monitor.alerting.streak import FLAP_FACTOR, Streak, advance
from monitor.alerting.worsening import Extent, extend
from monitor.model.alert import Alert, AlertName, Notification, Reason, Route, matches, short_hash
from monitor.model.rule import Verdict
from monitor.model.schedule import Window


def alert_key(name: AlertName, subject: str = "") -> str:
    """An alert's identity within its monitor."""
    return f"{name}/{subject}"


@dataclass(frozen=True)
class Condition:
    """What one run says about one alert. `describe` takes the time when it began to breach.

    `seen_at` is the start of the run. Alerts with one `fault` are one incident. `faults` numbers
    the rule's separate faults. A breach's size is a `count` of flagged hits or failed queries, or
    a mean `score`. `edited` says that the config changed since the last run.
    """

    key: str
    verdict: Verdict
    labels: Mapping[str, str]
    describe: Callable[[datetime], Mapping[str, str]]
    fire_after: int
    clear_after: int
    breached_groups: frozenset[str] = frozenset()
    passed_groups: frozenset[str] = frozenset()
    seen_at: datetime | None = None
    fault: str = ""
    faults: frozenset[int] = frozenset()
    count: int = 0
    score: float | None = None
    is_about_ranking: bool = False
    edited: bool = False

    @property
    def extent(self) -> Extent:
        return Extent(self.faults, self.breached_groups, self.count, self.score)


@dataclass(frozen=True)
class AlertState:
    """What is stored about one alert between runs.

    `alert`, `firing` (an id) and `incident` are set while it fires, and `page_key` once no silence
    has held it back. `notified` is by destination, and each of those gets the resolve.
    `notified_groups` are the breached groups that they know of, each with its passes since.
    `silenced` says that a window or a silence covered it at the last run. `edited_labels` are
    those that it would fire with now, if its rule has been edited since it fired.
    `passing_since` is the first of the good runs that are counting towards its resolve.
    """

    streak: Streak = field(default_factory=Streak)
    began_at: datetime | None = None
    alert: Alert | None = None
    firing: str = ""
    incident: str = ""
    page_key: str = ""
    extent: Extent = field(default_factory=Extent)
    notified: Mapping[str, LastNotified] = field(default_factory=dict)
    notified_groups: Mapping[str, int] = field(default_factory=dict)
    silenced: bool = False
    edited_labels: Mapping[str, str] | None = None
    passing_since: datetime | None = None

    def is_covered_by(self, window: Window) -> bool:
        """Whether the window matches the labels that it fired with, or those that it has now."""
        label_sets = [self.alert.labels, self.edited_labels] if self.alert else []
        return any(labels and window.covers(labels, self.incident) for labels in label_sets)

    def is_silenced(self, routing: Routing, now: datetime) -> bool:
        return any(self.is_covered_by(w) and w.is_open(now) for w in routing.windows)

    def new_routes(self, routing: Routing) -> list[Route]:
        """The routes that have missed an alert that has paged."""
        paged = self.alert if self.page_key else None
        return routing.new_routes(paged, self.notified) if paged else []


# Warnings of one kind have no diagnosis to tell their faults apart, so time does.
_ONE_INCIDENT_WITHIN = timedelta(minutes=15)
REMOVED = "it was removed from the config"
ACCEPTED = "the change was accepted"


class AlertStep:
    """One change to a monitor's alerts. Afterwards, its attributes hold the outcome."""

    def __init__(self, states: Mapping[str, AlertState], routing: Routing, now: datetime) -> None:
        self.states = {
            key: replace(state, notified=routing.readdressed(state.notified))
            if state.notified
            else state
            for key, state in states.items()
        }
        self.fired: list[str] = []
        self.resolved: dict[str, Alert] = {}  # by firing
        self.recovered_at: dict[str, datetime | None] = {}  # by resolved firing
        self._ended_silences: set[str] = set()  # by incident
        self._routing = routing
        self._now = now
        self._messages: list[Notification] = []
        self._before = dict(self.states)
        self._conditions: dict[str, Condition] = {}
        self._worse: set[str] = set()  # incidents
        self._regraded: dict[str, list[Alert]] = defaultdict(list)  # before the edit, by incident

    @property
    def notifications(self) -> list[Notification]:
        """The messages to send, in order. A page closes when no firing alert holds it any more.

        Closings go first, or PagerDuty's alert grouping would put a new page into the old one,
        which is already acknowledged.
        """
        still_open, closings = _pages(self.states.values()), []
        for (destination, key), holders in _pages(self._before.values()).items():
            last = holders[0].notified[destination]
            if last.page and (destination, key) not in still_open:
                ended = [
                    self.resolved[one.firing] for one in holders if one.firing in self.resolved
                ]
                closings.append(
                    pages.closing_message(last.receiver, destination, last.page, ended, self._now)
                )
        return [*closings, *self._messages]

    @property
    def is_unsettled(self) -> bool:
        """Whether an alert, its end or its worsening waits for another run to confirm it."""
        return any(
            (state := self.states[key]).streak.unsettled
            or state.extent.beyond > self._before.get(key, AlertState()).extent.beyond
            for key in self._conditions
        )

    @property
    def unsilenced_incidents(self) -> set[str]:
        """Those whose own silences end with this step: they have resolved, or got worse."""
        was, now = ({s.incident for s in of.values()} for of in (self._before, self.states))
        return (was - now | self._ended_silences) - {""}

    def observe(self, conditions: Sequence[Condition]) -> None:
        """Count one run."""
        self._conditions = {condition.key: condition for condition in conditions}
        for condition in conditions:
            self._count(condition)
        for condition in conditions:
            state = self.states[condition.key]
            if state.incident in self._worse:  # its other rules must not page for it again
                extent = state.extent.told(condition.extent, self._now)
                self.states[condition.key] = replace(state, extent=extent)
            if state.alert:
                self._announce(condition)
        self.notify_new_destinations()

    def notify_new_destinations(self) -> None:
        """Send what is firing to each destination that has not had it. This needs no run."""
        incidents: dict[str, dict[str, Alert]] = defaultdict(dict)
        for key, state in list(self.states.items()):
            if state.alert and state.page_key and not state.is_silenced(self._routing, self._now):
                incidents[state.incident][key] = state.alert
                for route in state.new_routes(self._routing):
                    if not route.per_incident:
                        self._notify(key, route, Reason.FIRED)
        for route in self._routing.routes:
            for incident, alerts in incidents.items():
                part = {k: a for k, a in alerts.items() if matches(route.match, a.labels)}
                if part and route.per_incident:
                    self._notify_incident(route, incident, part)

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
        began_at = before.began_at or condition.seen_at or self._now
        extent = self._extent(before, condition)
        if before.alert and condition.verdict in (Verdict.PASS, Verdict.BREACH):
            since = before.passing_since or condition.seen_at or self._now
            before = replace(before, passing_since=since if streak.passes else None)
        if streak.firing:
            groups = _unrecovered(before.notified_groups, condition)
            state = replace(
                before, streak=streak, began_at=began_at, notified_groups=groups, extent=extent
            )
            if condition.verdict is Verdict.BREACH:
                state = self._follow_severity(state, condition)
                state = self._describe(state, condition, condition.describe(began_at))
            self.states[condition.key] = state
            return
        suspect = bool(streak.recent) and streak.recent[-1]
        waiting = AlertState(streak, began_at, extent=extent)
        self.states[condition.key] = waiting if suspect else AlertState(streak)
        if before.alert:
            self._resolve(before, before.alert, condition.describe(began_at))

    def _extent(self, state: AlertState, condition: Condition) -> Extent:
        if condition.verdict is not Verdict.BREACH:
            return replace(state.extent, beyond=0)
        extent, is_worse = extend(
            state.extent,
            condition.extent,
            self._now,
            is_firing=state.alert is not None,
            edited=condition.edited,
            confirm=condition.fire_after,
        )
        if is_worse and state.alert and not self._mark_worse(state):
            return state.extent  # so that it is news when the window ends
        return extent

    def _mark_worse(self, state: AlertState) -> bool:
        """Make news of a worse incident. False if a window or a monitor's silence holds that back.

        The incident's own silence ends, as whoever set it knew only of the earlier fault.
        """
        self._ended_silences.add(state.incident)
        windows = tuple(w for w in self._routing.windows if w.incident != state.incident)
        self._routing = self._routing._replace(windows=windows)
        if state.is_silenced(self._routing, self._now):
            return False
        self._worse.add(state.incident)
        return True

    def _follow_severity(self, state: AlertState, condition: Condition) -> AlertState:
        """Receivers route by severity and cannot change it, so the alert must fire anew."""
        severity = condition.labels["severity"]
        if state.alert is None or state.alert.labels["severity"] == severity:
            return state
        refired = replace(
            state, alert=replace(state.alert, labels=condition.labels), edited_labels=None
        )
        if refired.is_silenced(self._routing, self._now):
            return state  # the resolve would go out alone, and read as a recovery
        fresh = AlertState(
            state.streak, state.began_at, incident=state.incident, extent=state.extent
        )
        self.states[condition.key] = fresh
        self._regraded[state.incident].append(state.alert)
        self._resolve_because(state, f"is still breached, and goes on with severity {severity}")
        return fresh

    def _describe(
        self, state: AlertState, condition: Condition, annotations: Mapping[str, str]
    ) -> AlertState:
        if state.alert:
            # Labels stay as they fired: receivers would take new ones for another alert.
            return replace(state, alert=replace(state.alert, annotations=annotations))
        self.fired.append(condition.key)
        firing = short_hash(condition.labels["monitor"], condition.key, self._now)
        incident = state.incident or self._open_incident(condition) or firing
        base = self._routing.external_url
        link = f"{base.rstrip('/')}/incidents/{incident}" if base else ""
        alert = Alert(condition.labels, annotations, self._now, link=link)
        return replace(state, alert=alert, firing=firing, incident=incident)

    def _open_incident(self, condition: Condition) -> str | None:
        """The incident that a new alert joins."""
        for key, other in self.states.items():
            if other.alert and other.alert.labels["alertname"] == condition.labels["alertname"]:
                fault = self._conditions[key].fault if key in self._conditions else None
                is_recent = self._now - other.alert.starts_at <= _ONE_INCIDENT_WITHIN
                if fault == condition.fault and (fault or is_recent):
                    return other.incident
        return None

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
        has_new_groups = not condition.breached_groups <= state.notified_groups.keys()
        if is_worse := state.incident in self._worse:
            state = replace(state, alert=replace(alert, worsenings=alert.worsenings + 1))
        has_news = has_new_groups or is_worse
        groups = {**state.notified_groups, **dict.fromkeys(condition.breached_groups, 0)}
        self.states[condition.key] = replace(
            state, page_key=state.page_key or state.firing, notified_groups=groups, silenced=False
        )
        for route, reason in self._routing.due(alert, state.notified, self._now, has_news=has_news):
            self._notify(condition.key, route, reason)

    def _notify(self, key: str, route: Route, reason: Reason) -> None:
        state = self.states[key]
        assert state.alert is not None
        self._messages.append(route.notification(reason, state.alert, state.page_key))
        self._note(key, route, LastNotified(route.receiver, self._now))

    def _note(self, key: str, route: Route, last: LastNotified) -> None:
        state = self.states[key]
        self.states[key] = replace(state, notified={**state.notified, route.destination: last})

    def _notify_incident(self, route: Route, incident: str, part: Mapping[str, Alert]) -> None:
        """Put the route's part of an incident on one page, and tell it if there is news."""
        held = (one.notified.get(route.destination) for one in self.states.values())
        was_held = (one.notified.get(route.destination) for one in self._before.values())
        last = next(
            (n for n in (*held, *was_held) if n and n.page and n.page.incident == incident), None
        )
        alerts = sorted(part.values(), key=lambda alert: alert.severity_rank)
        earlier = page = last.page if last else None
        is_worse = incident in self._worse and not self._is_told_by_another(route, incident, part)
        reason = None
        if page is None or is_worse or self._has_new_severity(page, alerts[0]):
            first_key = self.states[min(part, key=lambda key: part[key].severity_rank)].firing
            page = pages.open_page(route, incident, first_key, alerts, earlier, self._now)
            reason = Reason.UPDATED if earlier and earlier.key == page.key else Reason.FIRED
        elif last and route.remind and self._now - last.at >= route.remind:
            reason = Reason.REMINDER if any(map(self._is_breached, part)) else None
        page = page.joined_by(alerts, self._regraded[incident])
        if reason:
            news = pages.WORSE if is_worse and earlier else ""
            self._messages.append(pages.firing_message(route, reason, page, alerts, news))
        noted = LastNotified(route.receiver, last.at if last and not reason else self._now, page)
        for key, state in list(self.states.items()):
            own = state.notified.get(route.destination)
            if key in part or (own and own.page and own.page.incident == incident):
                self._note(key, route, noted)

    def _has_new_severity(self, page: pages.Page, lead: Alert) -> bool:
        """A page rises with its rules. It comes down only for an edit."""
        rank = page.alert.severity_rank
        was_edited = any(old.severity_rank == rank for old in self._regraded[page.incident])
        return lead.severity_rank != rank if was_edited else lead.severity_rank < rank

    def _is_told_by_another(self, route: Route, incident: str, part: Mapping[str, Alert]) -> bool:
        """Whether the same fall in ranking pages this route as loudly through another incident.

        That one has just begun or, if it has got worse too, comes first.
        """
        if not all(self._conditions[k].is_about_ranking for k in part if self._is_breached(k)):
            return False
        rank = min(alert.severity_rank for alert in part.values())
        for key, condition in self._conditions.items():
            other = self.states[key]
            if not (other.alert and condition.is_about_ranking and self._is_breached(key)):
                continue
            if other.silenced or other.incident == incident:
                continue
            is_new = other.extent.runs <= condition.fire_after + 1
            is_first = (other.alert.severity_rank, other.incident) < (rank, incident)
            is_news = is_first if other.incident in self._worse else is_new
            is_loud = other.alert.severity_rank <= rank and matches(route.match, other.alert.labels)
            if is_news and is_loud:
                return True
        return False

    def _is_breached(self, key: str) -> bool:
        return key in self._conditions and self._conditions[key].verdict is Verdict.BREACH

    def _resolve_because(self, state: AlertState, outcome: str) -> None:
        assert state.alert is not None
        labels = state.alert.labels
        summary = f"{labels['monitor']}: {labels.get('rule', labels['alertname'])} {outcome}"
        self._resolve(state, state.alert, {"summary": summary, "description": summary})

    def _resolve(self, state: AlertState, alert: Alert, annotations: Mapping[str, str]) -> None:
        # Alertmanager refuses an end before the start, which a clock set back would give.
        ended = replace(alert, annotations=annotations, ends_at=max(self._now, alert.starts_at))
        self.resolved[state.firing] = ended
        self.recovered_at[state.firing] = state.passing_since
        # Also those that this config lacks: the message waits for a process that can send it.
        for destination, last in state.notified.items():
            if last.page is None:
                message = Notification(
                    last.receiver, Reason.RESOLVED, ended, state.page_key, destination=destination
                )
                self._messages.append(message)


def _pages(states: Iterable[AlertState]) -> dict[tuple[str, str], list[AlertState]]:
    """The alerts that hold each open page, by its destination and key."""
    holders = defaultdict(list)
    for state in states:
        for destination, last in state.notified.items():
            if last.page:
                holders[destination, last.page.key].append(state)
    return holders


def _unrecovered(notified_groups: Mapping[str, int], condition: Condition) -> Mapping[str, int]:
    """Forget a group once it has clearly recovered, so that its next breach is news again."""
    passes = {
        group: 0
        if group in condition.breached_groups
        else count + (group in condition.passed_groups)
        for group, count in notified_groups.items()
    }
    return {g: n for g, n in passes.items() if n < FLAP_FACTOR * condition.clear_after}
