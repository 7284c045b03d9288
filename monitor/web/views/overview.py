"""All monitors at a glance, worst first."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection

from monitor.store import monitors
from monitor.store.events import resolved_since
from monitor.store.growth import measure_growth
from monitor.store.monitors import StoredMonitor
from monitor.text import counted, format_duration, format_size, listed
from monitor.web.breakdown import searchable
from monitor.web.context import Paged, RequestContext
from monitor.web.next_steps import Silence, silences_in_force
from monitor.web.periods import RANGES, recent_period
from monitor.web.summary import DisplayState, MonitorSummary, broken_summary, stored_summary
from monitor.web.trends import ChartEvent, TrendReader, Trends, incident_event

_PER_PAGE, _MOST_PER_PAGE = 50, 100
_SPARKLINE_COLUMNS = 48
_RESOLVED_PER_PAGE = 8
_LABEL = "label."
# A label with more values is left to the search.
_MOST_VALUES = 12
_LATE_DELIVERY = timedelta(minutes=1)


@dataclass(frozen=True)
class MonitorCard:
    """One monitor on the overview. `sparkline` is of the rule with the worst verdict."""

    standing: MonitorSummary
    sparkline: Trends | None


@dataclass(frozen=True)
class Overview:
    """The overview page. `resolved` pairs a monitor's name with an incident of the last week.

    `faults` are the daemon's own. `labels` has the values of each label that tells monitors apart,
    and `filters` are the parameters that narrow the page.
    """

    states: dict[DisplayState, int]
    cards: Paged[MonitorCard]
    resolved: Paged[tuple[str, ChartEvent]]
    faults: Sequence[str]
    silences: Sequence[Silence]
    storage: str
    labels: dict[str, list[str]]
    filters: dict[str, str]


def monitor_list(
    connection: Connection, context: RequestContext
) -> dict[str, list[MonitorSummary]]:
    return {"monitors": _narrowed(context, _summaries(context, monitors.find_all(connection)))}


def overview(connection: Connection, context: RequestContext) -> Overview:
    stored = monitors.find_all(connection)
    everything = _summaries(context, stored)
    found = _narrowed(context, everything)
    page = context.paged(found, context.limit(_PER_PAGE, _MOST_PER_PAGE))
    states = [each.state for each in found]
    return Overview(
        {state: states.count(state) for state in DisplayState if state in states},
        page.map(lambda each: _card(connection, context, each, stored.get(each.name))),
        _resolved(
            connection, context, [stored[one.name].id for one in found if one.name in stored]
        ),
        list(_faults(context)),
        silences_in_force(connection, context),
        _storage(connection, context),
        _labels(everything),
        _filters(context.params),
    )


def _filters(params: Mapping[str, str]) -> dict[str, str]:
    return {k: v for k, v in params.items() if v and (k == "q" or k.startswith(_LABEL))}


def _narrowed(context: RequestContext, found: Sequence[MonitorSummary]) -> list[MonitorSummary]:
    """Those that have each `label.NAME` asked for, and each word of `q` in a name or a label."""
    filters = _filters(context.params)
    words = searchable(filters.pop("q", "")).split()
    labels = {name.removeprefix(_LABEL): value for name, value in filters.items()}

    def matches(each: MonitorSummary) -> bool:
        text = searchable(" ".join([each.name, *each.labels.values()]))
        return labels.items() <= each.labels.items() and all(word in text for word in words)

    return list(filter(matches, found))


def _labels(found: Sequence[MonitorSummary]) -> dict[str, list[str]]:
    values = defaultdict(list)
    for each in found:
        for name, value in each.labels.items():
            values[name].append(value)
    return {
        name: sorted(set(own))
        for name, own in sorted(values.items())
        if own.count(own[0]) < len(found) and len(set(own)) <= _MOST_VALUES
    }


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


def _card(
    connection: Connection,
    context: RequestContext,
    standing: MonitorSummary,
    stored: StoredMonitor | None,
) -> MonitorCard:
    monitor = context.find_monitor(standing.name)
    if not (monitor and stored and standing.rules):
        return MonitorCard(standing, None)
    rule, _ = min(standing.rules, key=lambda pair: pair[1].verdict.rank)
    period = recent_period(connection, monitor, stored.id, context.now)
    reader = TrendReader(connection, monitor, stored.id, period, _SPARKLINE_COLUMNS)
    return MonitorCard(standing, Trends(period, [reader.of_rule(rule)], ()))


def _resolved(
    connection: Connection, context: RequestContext, monitor_ids: Sequence[int]
) -> Paged[tuple[str, ChartEvent]]:
    ended = resolved_since(connection, monitor_ids, context.now - RANGES["7d"])
    ended.sort(key=lambda incident: incident.alert.ends_at or context.now, reverse=True)
    page = context.paged(ended, _RESOLVED_PER_PAGE, "resolved_page")
    return page.map(lambda incident: (incident.monitor, incident_event(incident)))
