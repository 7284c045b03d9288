"""All monitors at a glance, worst first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from sqlalchemy import Connection

from monitor.config.models import Monitor
from monitor.store import incidents, monitors
from monitor.store.monitors import StoredMonitor
from monitor.text import counted
from monitor.web.views.standing import Standing, State, stored_standing
from monitor.web.views.trends import (
    RANGES,
    Event,
    TrendReader,
    Trends,
    asked_period,
    incident_event,
)
from monitor.web.views.visit import Paged, Visit

_PER_PAGE, _MOST_PER_PAGE = 20, 100
_SPARKLINE_COLUMNS = 48
_RESOLVED_SHOWN = 8
_LATE_DELIVERY = timedelta(minutes=1)


@dataclass(frozen=True)
class Card:
    """`sparklines` follow the rules' order."""

    standing: Standing
    sparklines: Trends | None


@dataclass(frozen=True)
class Overview:
    """`resolved` pairs a monitor's name with one of its latest incidents.

    `faults` are the daemon's own.
    """

    states: dict[State, int]
    cards: Paged[Card]
    resolved: Sequence[tuple[str, Event]]
    faults: Sequence[str]


def standings(connection: Connection, visit: Visit) -> dict[str, list[Standing]]:
    return {"monitors": _standings(visit, monitors.find_all(connection))}


def overview(connection: Connection, visit: Visit) -> Overview:
    stored = monitors.find_all(connection)
    found = _standings(visit, stored)
    page = visit.paged(found, _PER_PAGE, _MOST_PER_PAGE)
    planned = {monitor.name: monitor for monitor in visit.config.monitors}
    cards = [
        Card(each, _sparklines(connection, visit, planned[each.name], stored.get(each.name)))
        for each in page.rows
    ]
    states = [each.state for each in found]
    return Overview(
        {state: states.count(state) for state in State if state in states},
        Paged(cards, page.total, page.page, page.pages),
        _resolved(connection, visit, [stored[s.name] for s in page.rows if s.name in stored]),
        list(_faults(visit)),
    )


def _faults(visit: Visit) -> Iterator[str]:
    if not visit.daemon.database_ok:
        yield "Runs cannot be stored, so no alert can fire or resolve."
    if not visit.daemon.reload_ok:
        yield "The config could not be reloaded, so the old one is in force."
    for receiver in visit.daemon.receivers:
        oldest = receiver.oldest_pending_at
        if oldest and visit.now - oldest > _LATE_DELIVERY:
            yield f"{receiver.name} has not taken {counted(receiver.pending, 'message')}."


def _standings(visit: Visit, stored: dict[str, StoredMonitor]) -> list[Standing]:
    found = (stored_standing(visit, m, stored.get(m.name)) for m in visit.config.monitors)
    return sorted(found, key=lambda each: list(State).index(each.state))


def _sparklines(
    connection: Connection, visit: Visit, monitor: Monitor, stored: StoredMonitor | None
) -> Trends | None:
    if stored is None:
        return None
    period = asked_period(connection, replace(visit, asked={}), monitor, stored.id)
    reader = TrendReader(connection, monitor, stored.id, period, _SPARKLINE_COLUMNS)
    return Trends(period, [reader.of_rule(rule) for rule in monitor.rules], ())


def _resolved(
    connection: Connection, visit: Visit, shown: Sequence[StoredMonitor]
) -> list[tuple[str, Event]]:
    ended = [
        (stored.name, incident_event(incident))
        for stored in shown
        for incident in incidents.during(connection, stored.id, visit.now - RANGES["7d"], visit.now)
        if incident.alert.ends_at
    ]
    ended.sort(key=lambda pair: (pair[1].at, pair[1].severity == "critical"), reverse=True)
    return ended[:_RESOLVED_SHOWN]
