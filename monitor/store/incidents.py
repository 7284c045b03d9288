"""The record of each firing."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, insert, select, union_all, update

from monitor.model.alert import Alert, Incident
from monitor.store.columns import from_json, to_json
from monitor.store.schema import incidents, monitors, series

_WITH_MONITOR = (
    select(incidents, monitors.c.name, series.c.name.label("rule_key"))
    .join_from(incidents, monitors)
    .outerjoin(series, series.c.id == incidents.c.rule_id)
)


def add(connection: Connection, monitor_id: int, incident: Incident) -> None:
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


def close(connection: Connection, resolved: Mapping[str, Alert]) -> None:
    for incident_id, alert in resolved.items():
        change = update(incidents).where(incidents.c.id == incident_id)
        summary = alert.annotations["summary"]
        connection.execute(change.values(ended_at=alert.ends_at, resolution=summary))


def find(connection: Connection, incident_id: str) -> Incident | None:
    row = connection.execute(_WITH_MONITOR.where(incidents.c.id == incident_id)).first()
    return _incident(row) if row else None


def during(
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
