"""Advancing a monitor's alerts by one run, and deciding who is told."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from monitor.alerting.state import AlertState, Condition, Page, Paging
from monitor.alerting.streak import FLAP_FACTOR, advance
from monitor.model.alerts import Alert, Notification, Occasion, Route, matches, short_hash
from monitor.model.rules import Verdict

_SHARE_PAGE_WITHIN = timedelta(minutes=15)
REMOVED = "it was removed from the config"
ACCEPTED = "the change was accepted"


class AlertStep:
    """One change to a monitor's alerts. Afterwards, its attributes hold the outcome."""

    def __init__(self, states: Mapping[str, AlertState], paging: Paging, now: datetime) -> None:
        self.states = dict(states)
        self.notifications: list[Notification] = []
        self.fired: list[str] = []
        self.resolved: dict[str, Alert] = {}  # by incident
        self._paging = paging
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
            groups = _unrecovered(before.told_groups, condition)
            state = replace(before, streak=streak, began_at=began_at, told_groups=groups)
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
        base = self._paging.external_url
        link = f"{base.rstrip('/')}/incidents/{incident}" if base else ""
        alert = Alert(condition.labels, annotations, self._now, link=link)
        return replace(state, alert=alert, incident=incident)

    def _announce(self, condition: Condition) -> None:
        state = self.states[condition.key]
        assert state.alert is not None
        held = self._paging.holds(state.alert, self._now)
        # Only a fresh breach pages: what fired during maintenance may have healed since.
        if held or condition.verdict is not Verdict.BREACH:
            self.states[condition.key] = replace(state, held=held)
            return
        page = state.page or self._shared_page(state.alert) or Page(state.incident, self._now)
        has_news = not condition.breached_groups <= state.told_groups.keys()
        told = dict(state.told)
        for route in self._paging.routes:
            occasion = self._occasion(route, told.get(route.receiver), has_news)
            if occasion and matches(route.match, state.alert.labels):
                told[route.receiver] = self._now
                self.notifications.append(
                    Notification(route.receiver, occasion, state.alert, page.key)
                )
        groups = {**state.told_groups, **dict.fromkeys(condition.breached_groups, 0)}
        self.states[condition.key] = replace(
            state, page=page, told=told, told_groups=groups, held=False
        )

    def _occasion(self, route: Route, told_at: datetime | None, has_news: bool) -> Occasion | None:
        if told_at is None:
            return Occasion.FIRED
        if has_news:
            return Occasion.UPDATED
        if route.remind and self._now - told_at >= route.remind:
            return Occasion.REMINDER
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
        for route in self._paging.routes:
            if route.receiver in state.told:
                stays_open = any(route.receiver in other.told for other in sharing)
                self.notifications.append(
                    Notification(
                        route.receiver, Occasion.RESOLVED, ended, state.page.key, stays_open
                    )
                )


def _unrecovered(told_groups: Mapping[str, int], condition: Condition) -> Mapping[str, int]:
    """Forget a group once it has clearly recovered, so that its next breach is news again."""
    passes = {
        group: 0
        if group in condition.breached_groups
        else count + (group in condition.passed_groups)
        for group, count in told_groups.items()
    }
    return {g: n for g, n in passes.items() if n < FLAP_FACTOR * condition.clear_after}
