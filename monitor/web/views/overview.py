"""All monitors at a glance, worst first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from sqlalchemy import Connection

from monitor.config.models import Monitor
from monitor.store import monitors
from monitor.store.events import incidents_during
from monitor.store.monitors import StoredMonitor
from monitor.text import counted
from monitor.web.context import Paged, RequestContext
from monitor.web.summary import DisplayState, MonitorSummary, stored_summary
from monitor.web.trends import (
    RANGES,
    ChartEvent,
    TrendReader,
    Trends,
    incident_event,
    requested_period,
)

_PER_PAGE, _MOST_PER_PAGE = 20, 100
_SPARKLINE_COLUMNS = 48
_RESOLVED_SHOWN = 8
_LATE_DELIVERY = timedelta(minutes=1)


@dataclass(frozen=True)
class MonitorCard:
    """One monitor on the overview. `sparklines` follow the rules' order."""

    standing: MonitorSummary
    sparklines: Trends | None


@dataclass(frozen=True)
class Overview:
    """The overview page. `resolved` pairs a monitor's name with one of its latest incidents.

    `faults` are the daemon's own.
    """

    states: dict[DisplayState, int]
    cards: Paged[MonitorCard]
    resolved: Sequence[tuple[str, ChartEvent]]
    faults: Sequence[str]


def monitor_list(
    connection: Connection, context: RequestContext
) -> dict[str, list[MonitorSummary]]:
    return {"monitors": _summaries(context, monitors.find_all(connection))}


def overview(connection: Connection, context: RequestContext) -> Overview:
    stored = monitors.find_all(connection)
    found = _summaries(context, stored)
    page = context.paged(found, _PER_PAGE, _MOST_PER_PAGE)
    configured = {monitor.name: monitor for monitor in context.config.monitors}
    cards = [
        MonitorCard(
            each, _sparklines(connection, context, configured[each.name], stored.get(each.name))
        )
        for each in page.rows
    ]
    states = [each.state for each in found]
    return Overview(
        {state: states.count(state) for state in DisplayState if state in states},
        Paged(cards, page.total, page.page, page.pages),
        _resolved(connection, context, [stored[s.name] for s in page.rows if s.name in stored]),
        list(_faults(context)),
    )


def _faults(context: RequestContext) -> Iterator[str]:
    if not context.daemon.database_ok:
        yield "Runs cannot be stored, so no alert can fire or resolve."
    if not context.daemon.reload_ok:
        yield "The config could not be reloaded, so the old one is in force."
    for receiver in context.daemon.receivers:
        oldest = receiver.oldest_pending_at
        if oldest and context.now - oldest > _LATE_DELIVERY:
            yield f"{receiver.name} has not taken {counted(receiver.pending, 'message')}."


def _summaries(context: RequestContext, stored: dict[str, StoredMonitor]) -> list[MonitorSummary]:
    found = (stored_summary(context, m, stored.get(m.name)) for m in context.config.monitors)
    return sorted(found, key=lambda each: list(DisplayState).index(each.state))


def _sparklines(
    connection: Connection, context: RequestContext, monitor: Monitor, stored: StoredMonitor | None
) -> Trends | None:
    if stored is None:
        return None
    period = requested_period(connection, replace(context, params={}), monitor, stored.id)
    reader = TrendReader(connection, monitor, stored.id, period, _SPARKLINE_COLUMNS)
    return Trends(period, [reader.of_rule(rule) for rule in monitor.rules], ())


def _resolved(
    connection: Connection, context: RequestContext, shown: Sequence[StoredMonitor]
) -> list[tuple[str, ChartEvent]]:
    ended = [
        (stored.name, incident_event(incident))
        for stored in shown
        for incident in incidents_during(
            connection, stored.id, context.now - RANGES["7d"], context.now
        )
        if incident.alert.ends_at
    ]
    ended.sort(key=lambda pair: (pair[1].at, pair[1].severity == "critical"), reverse=True)
    return ended[:_RESOLVED_SHOWN]
