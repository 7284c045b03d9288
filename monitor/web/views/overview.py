"""All monitors at a glance, worst first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection

from monitor.config.models import Monitor
from monitor.store import monitors
from monitor.store.events import resolved_since
from monitor.store.growth import measure_growth
from monitor.store.monitors import StoredMonitor
from monitor.text import counted, format_duration, format_size, listed
from monitor.web.context import Paged, RequestContext
from monitor.web.next_steps import Silence, silences_in_force
from monitor.web.periods import RANGES, recent_period
from monitor.web.summary import DisplayState, MonitorSummary, broken_summary, stored_summary
from monitor.web.trends import ChartEvent, TrendReader, Trends, incident_event

_PER_PAGE, _MOST_PER_PAGE = 20, 100
_SPARKLINE_COLUMNS = 48
_RESOLVED_PER_PAGE = 8
_LATE_DELIVERY = timedelta(minutes=1)


@dataclass(frozen=True)
class MonitorCard:
    """One monitor on the overview. `sparklines` follow the rules' order."""

    standing: MonitorSummary
    sparklines: Trends | None


@dataclass(frozen=True)
class Overview:
    """The overview page. `resolved` pairs a monitor's name with an incident of the last week.

    `faults` are the daemon's own.
    """

    states: dict[DisplayState, int]
    cards: Paged[MonitorCard]
    resolved: Paged[tuple[str, ChartEvent]]
    faults: Sequence[str]
    silences: Sequence[Silence]
    storage: str


def monitor_list(
    connection: Connection, context: RequestContext
) -> dict[str, list[MonitorSummary]]:
    return {"monitors": _summaries(context, monitors.find_all(connection))}


def overview(connection: Connection, context: RequestContext) -> Overview:
    stored = monitors.find_all(connection)
    found = _summaries(context, stored)
    page = context.paged(found, context.limit(_PER_PAGE, _MOST_PER_PAGE))
    configured = {monitor.name: monitor for monitor in context.config.monitors}

    def card(each: MonitorSummary) -> MonitorCard:
        monitor = configured.get(each.name)
        return MonitorCard(each, _sparklines(connection, context, monitor, stored.get(each.name)))

    states = [each.state for each in found]
    return Overview(
        {state: states.count(state) for state in DisplayState if state in states},
        page.map(card),
        _resolved(
            connection,
            context,
            [stored[name].id for name in context.config.names if name in stored],
        ),
        list(_faults(context)),
        silences_in_force(connection, context),
        _storage(connection, context),
    )


def _storage(connection: Connection, context: RequestContext) -> str:
    size, per_day = measure_growth(connection, context.now)
    rate = f", or {format_size(per_day)} for each day of runs" if per_day else ""
    kept = "for ever, as the config has no retention"
    if context.config.retention:
        kept = f"for {format_duration(context.config.retention)}"
    return f"The database holds {format_size(size)}{rate}. Runs are kept {kept}."


def _faults(context: RequestContext) -> Iterator[str]:
    if not context.daemon.database_ok:
        yield "Runs cannot be stored, so no alert can fire or resolve."
    if broken := [each.name for each in context.config.broken]:
        yield f"The files of {listed(broken)} cannot be loaded."
    elif not context.daemon.reload_ok:
        yield "The config could not be reloaded, so the old one is in force."
    for receiver in context.daemon.receivers:
        oldest = receiver.oldest_pending_at
        if oldest and context.now - oldest > _LATE_DELIVERY:
            yield f"{receiver.name} has not taken {counted(receiver.pending, 'message')}."


def _summaries(context: RequestContext, stored: dict[str, StoredMonitor]) -> list[MonitorSummary]:
    found = [stored_summary(context, m, stored.get(m.name)) for m in context.config.monitors]
    broken = {each.name for each in context.config.broken} - {each.name for each in found}
    found += (broken_summary(context, name, stored.get(name)) for name in sorted(broken))
    return sorted(found, key=lambda each: each.urgency)


def _sparklines(
    connection: Connection,
    context: RequestContext,
    monitor: Monitor | None,
    stored: StoredMonitor | None,
) -> Trends | None:
    if monitor is None or stored is None:
        return None
    period = recent_period(connection, monitor, stored.id, context.now)
    reader = TrendReader(connection, monitor, stored.id, period, _SPARKLINE_COLUMNS)
    return Trends(period, [reader.of_rule(rule) for rule in monitor.rules], ())


def _resolved(
    connection: Connection, context: RequestContext, monitor_ids: Sequence[int]
) -> Paged[tuple[str, ChartEvent]]:
    ended = resolved_since(connection, monitor_ids, context.now - RANGES["7d"])
    ended.sort(key=lambda incident: incident.alert.ends_at or context.now, reverse=True)
    page = context.paged(ended, _RESOLVED_PER_PAGE, "resolved_page")
    return page.map(lambda incident: (incident.monitor, incident_event(incident)))
