"""What happens beside the runs: incidents, silences, accepted changes and deploys."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import orjson
from sqlalchemy import Connection, Row, bindparam, insert, select, union_all, update

from monitor.model.alert import Alert
from monitor.model.cause import Cause
from monitor.model.incident import Acceptance, Deploy, Firing, Incident
from monitor.model.schedule import Window
from monitor.store.database import inserted_id
from monitor.store.schema import (
    acceptances,
    database_id,
    deploys,
    from_json,
    incidents,
    monitors,
    runs,
    series,
    silences,
    to_json,
)

# A rollout, or a cache that drains, can take this long to show.
_DEPLOY_SHOWS_WITHIN = timedelta(hours=1)

_FIRINGS = (
    select(incidents, monitors.c.name, series.c.name.label("rule_key"))
    .join_from(incidents, monitors)
    .outerjoin(series, series.c.id == incidents.c.rule_id)
    .order_by(incidents.c.started_at, incidents.c.rule_id, incidents.c.id)
)


def add_firing(connection: Connection, monitor_id: int, incident_id: str, firing: Firing) -> None:
    rule = select(series.c.id).filter_by(monitor_id=monitor_id, kind="rule", name=firing.rule_key)
    new = insert(incidents).values(
        id=firing.id,
        incident_id=incident_id,
        monitor_id=monitor_id,
        started_at=firing.alert.starts_at,
        began_at=firing.began_at,
        deploy=firing.deploy and to_json(firing.deploy),
        run_id=firing.run_id,
        baseline_run=firing.baseline_run,
        measure=firing.measure,
        covers=orjson.dumps(firing.covers).decode(),
        alert=to_json(firing.alert),
        resolution="",
        rule_id=rule.scalar_subquery(),
        stated_cause=firing.stated,
    )
    connection.execute(new)


def close_firings(
    connection: Connection,
    resolved: Mapping[str, Alert],
    recovered_at: Mapping[str, datetime | None],
) -> None:
    for firing_id, alert in resolved.items():
        change = update(incidents).where(incidents.c.id == firing_id)
        change = change.values(ended_at=alert.ends_at, recovered_at=recovered_at[firing_id])
        connection.execute(change.values(resolution=alert.annotations["summary"]))


def find_incident(connection: Connection, any_id: str) -> Incident | None:
    """The incident with this id, or the one that has a firing with it."""
    incident_id = connection.scalar(select(incidents.c.incident_id).filter_by(id=any_id))
    rows = connection.execute(_FIRINGS.where(incidents.c.incident_id == (incident_id or "")))
    return next(iter(_grouped(rows)), None)


def incidents_during(
    connection: Connection, monitor_id: int, start: datetime, end: datetime
) -> list[Incident]:
    """The incidents that were open at some time in the period, oldest first."""
    row = incidents.alias().c
    begun = select(row.incident_id).where(row.monitor_id == monitor_id, row.started_at <= end)
    # Two index ranges; with OR, SQLite reads all of the monitor's incidents.
    ids = union_all(begun.where(row.ended_at >= start), begun.where(row.ended_at.is_(None)))
    return _grouped(connection.execute(_FIRINGS.where(incidents.c.incident_id.in_(ids))))


def resolved_since(
    connection: Connection, monitor_ids: Collection[int], since: datetime
) -> list[Incident]:
    """These monitors' incidents that have ended since then, oldest first."""
    row = incidents.alias().c
    ids = select(row.incident_id).where(row.monitor_id.in_(monitor_ids), row.ended_at >= since)
    found = _grouped(connection.execute(_FIRINGS.where(incidents.c.incident_id.in_(ids))))
    return [incident for incident in found if incident.alert.ends_at]


def _grouped(rows: Iterable[Row[Any]]) -> list[Incident]:
    firings = defaultdict(list)
    for row in rows:
        firings[row.incident_id, row.name].append(_firing(row))
    return [Incident(*key, tuple(found)) for key, found in firings.items()]


def _firing(row: Row[Any]) -> Firing:
    return Firing(
        id=row.id,
        alert=replace(from_json(Alert, row.alert), ends_at=row.ended_at),
        run_id=row.run_id,
        began_at=row.began_at or row.started_at,
        deploy=from_json(Deploy, row.deploy) if row.deploy else None,
        baseline_run=row.baseline_run,
        measure=row.measure,
        covers=tuple(map(_values_by_name, orjson.loads(row.covers))),
        resolution=row.resolution,
        rule_key=row.rule_key,
        recovered_at=row.recovered_at,
        stated=row.stated_cause and Cause(row.stated_cause),
    )


def _values_by_name(stored: Mapping[str, list[str]]) -> dict[str, tuple[str, ...]]:
    return {name: tuple(values) for name, values in stored.items()}


_UNEXPIRED = select(silences).where(silences.c.ends_at > bindparam("now"))


def add_silence(connection: Connection, window: Window) -> int:
    """An incident has one silence, so a second one changes the first."""
    assert isinstance(window.opens, datetime)
    incident = {"incident": [window.incident]} if window.incident else {}
    row = {
        "starts_at": window.opens,
        "ends_at": window.opens + window.duration,
        "matchers": orjson.dumps({**window.match, **incident}).decode(),
        "reason": window.reason,
        "all_monitors": window.all_monitors,
    }
    for silence_id, other in unexpired_silences(connection, window.opens).items():
        if window.incident and other.incident == window.incident:
            connection.execute(update(silences).filter_by(id=silence_id), row)
            return silence_id
    return inserted_id(connection.execute(insert(silences).values(row)))


def unexpired_silences(connection: Connection, now: datetime) -> dict[int, Window]:
    return {row.id: _window(row) for row in connection.execute(_UNEXPIRED, {"now": now})}


def _window(row: Row[Any]) -> Window:
    match = _values_by_name(orjson.loads(row.matchers))
    (incident,) = match.pop("incident", ("",))
    duration = row.ends_at - row.starts_at
    return Window(row.starts_at, duration, match, row.reason, row.all_monitors, incident)


def silences_of(connection: Connection, names: Sequence[str], now: datetime) -> dict[int, Window]:
    """Those in force for a config with these monitors, by id."""
    return {
        silence_id: window.applied_to(names)
        for silence_id, window in sorted(unexpired_silences(connection, now).items())
        if set(names).intersection(window.match.get("monitor", names))
    }


def silence_author(connection: Connection) -> str:
    """Who the copies of this database's silences are from, in Alertmanager."""
    return f"retrieval-monitor {connection.scalar(select(database_id.c.id))}"


def end_silence(connection: Connection, silence_id: int, now: datetime) -> bool:
    """End the silence now, and say whether there was one to end."""
    change = update(silences).where(silences.c.id == silence_id, silences.c.ends_at > now)
    return connection.execute(change.values(ends_at=now)).rowcount == 1


def end_incident_silences(connection: Connection, ids: Collection[str], now: datetime) -> None:
    for silence_id, window in unexpired_silences(connection, now).items() if ids else ():
        if window.incident in ids:
            end_silence(connection, silence_id, now)


def add_acceptance(connection: Connection, monitor_id: int, accepted: Acceptance) -> None:
    subjects = orjson.dumps(accepted.subjects).decode()
    row = vars(accepted) | {"monitor_id": monitor_id, "subjects": subjects}
    connection.execute(insert(acceptances), row)


def acceptances_during(
    connection: Connection, monitor_id: int, start: datetime, end: datetime
) -> list[Acceptance]:
    """Oldest first."""
    query = select(acceptances).where(
        acceptances.c.monitor_id == monitor_id, acceptances.c.accepted_at.between(start, end)
    )
    return [
        Acceptance(row.accepted_at, row.run_id, tuple(orjson.loads(row.subjects)), row.reason)
        for row in connection.execute(query.order_by(acceptances.c.accepted_at))
    ]


def add_deploy(connection: Connection, deploy: Deploy) -> None:
    """One that is marked late may be the last before an incident that has already fired."""
    connection.execute(insert(deploys), vars(deploy))
    later = _FIRINGS.where(incidents.c.began_at >= deploy.deployed_at)
    for row in connection.execute(later.where(monitors.c.name == deploy.monitor)).all():
        if deploy_before(connection, row.name, row.began_at) == deploy:
            connection.execute(update(incidents).filter_by(id=row.id), {"deploy": to_json(deploy)})


def deploys_during(
    connection: Connection, monitor: str, start: datetime, end: datetime, most: int
) -> list[Deploy]:
    """The period's latest deploys that concern the monitor, oldest first."""
    query = select(deploys.c.deployed_at, deploys.c.label, deploys.c.monitor).where(
        deploys.c.deployed_at.between(start, end),
        deploys.c.monitor.is_(None) | (deploys.c.monitor == monitor),
    )
    rows = connection.execute(query.order_by(deploys.c.deployed_at.desc()).limit(most)).all()
    return [Deploy(*row) for row in reversed(rows)]


def recent_deploys(connection: Connection, now: datetime) -> list[Deploy]:
    """Those of the last hour, oldest first."""
    query = select(deploys.c.deployed_at, deploys.c.label, deploys.c.monitor).where(
        deploys.c.deployed_at.between(now - timedelta(hours=1), now)
    )
    return [Deploy(*row) for row in connection.execute(query.order_by(deploys.c.deployed_at))]


def deploy_before(connection: Connection, monitor: str, began_at: datetime) -> Deploy | None:
    """The last deploy before a fault began, unless the retriever worked for long after it."""
    earlier = select(runs.c.started_at).join(monitors).where(monitors.c.name == monitor)
    mostly_answered = runs.c.scored + runs.c.skipped > runs.c.failed
    answered = earlier.where(runs.c.started_at < began_at, mostly_answered)
    worked_at = connection.scalar(answered.order_by(runs.c.started_at.desc()).limit(1))
    since = (worked_at or began_at) - _DEPLOY_SHOWS_WITHIN
    return next(iter(deploys_during(connection, monitor, since, began_at, 1)), None)
