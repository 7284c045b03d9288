"""What happens beside the runs: incidents, silences and deploys."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import orjson
from sqlalchemy import Connection, Row, bindparam, insert, select, union_all, update

from monitor.model.alert import Alert, Incident
from monitor.model.schedule import Window
from monitor.store.database import inserted_id
from monitor.store.schema import deploys, from_json, incidents, monitors, series, silences, to_json

_WITH_MONITOR = (
    select(incidents, monitors.c.name, series.c.name.label("rule_key"))
    .join_from(incidents, monitors)
    .outerjoin(series, series.c.id == incidents.c.rule_id)
)


def add_incident(connection: Connection, monitor_id: int, incident: Incident) -> None:
    rule = select(series.c.id).filter_by(monitor_id=monitor_id, kind="rule", name=incident.rule_key)
    new = insert(incidents).values(
        id=incident.id,
        monitor_id=monitor_id,
        started_at=incident.alert.starts_at,
        run_id=incident.run_id,
        baseline_run=incident.baseline_run,
        measure=incident.measure,
        alert=to_json(incident.alert),
        resolution="",
        rule_id=rule.scalar_subquery(),
    )
    connection.execute(new)


def close_incidents(connection: Connection, resolved: Mapping[str, Alert]) -> None:
    for incident_id, alert in resolved.items():
        change = update(incidents).where(incidents.c.id == incident_id)
        summary = alert.annotations["summary"]
        connection.execute(change.values(ended_at=alert.ends_at, resolution=summary))


def find_incident(connection: Connection, incident_id: str) -> Incident | None:
    row = connection.execute(_WITH_MONITOR.where(incidents.c.id == incident_id)).first()
    return _incident(row) if row else None


def incidents_during(
    connection: Connection, monitor_id: int, start: datetime, end: datetime
) -> list[Incident]:
    """The incidents that were open at some time in the period, oldest first."""
    begun = _WITH_MONITOR.where(incidents.c.monitor_id == monitor_id, incidents.c.started_at <= end)
    # Two index ranges; with OR, SQLite reads all of the monitor's incidents.
    query = union_all(
        begun.where(incidents.c.ended_at >= start), begun.where(incidents.c.ended_at.is_(None))
    )
    return sorted(map(_incident, connection.execute(query)), key=lambda i: i.alert.starts_at)


def _incident(row: Row[Any]) -> Incident:
    alert = replace(from_json(Alert, row.alert), ends_at=row.ended_at)
    return Incident(
        row.id,
        row.name,
        alert,
        row.run_id,
        row.baseline_run,
        row.measure,
        row.resolution,
        row.rule_key,
    )


_UNEXPIRED = select(silences).where(silences.c.ends_at > bindparam("now"))


def add_silence(connection: Connection, window: Window) -> int:
    assert isinstance(window.opens, datetime)
    new = insert(silences).values(
        starts_at=window.opens,
        ends_at=window.opens + window.duration,
        matchers=orjson.dumps(window.match).decode(),
        reason=window.reason,
    )
    return inserted_id(connection.execute(new))


def unexpired_silences(connection: Connection, now: datetime) -> dict[int, Window]:
    return {
        row.id: Window(
            row.starts_at,
            row.ends_at - row.starts_at,
            {label: tuple(values) for label, values in orjson.loads(row.matchers).items()},
            row.reason,
        )
        for row in connection.execute(_UNEXPIRED, {"now": now})
    }


def end_silence(connection: Connection, silence_id: int, now: datetime) -> bool:
    """End the silence now, and say whether there was one to end."""
    change = update(silences).where(silences.c.id == silence_id, silences.c.ends_at > now)
    return connection.execute(change.values(ends_at=now)).rowcount == 1


@dataclass(frozen=True)
class Deploy:
    """Without `monitor`, it concerns them all."""

    deployed_at: datetime
    label: str
    monitor: str | None = None


def add_deploy(connection: Connection, deploy: Deploy) -> None:
    connection.execute(insert(deploys), vars(deploy))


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
