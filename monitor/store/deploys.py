"""Deploys, as marks on the charts."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, insert, select

from monitor.store.schema import deploys


@dataclass(frozen=True)
class Deploy:
    """Without `monitor`, it concerns them all."""

    deployed_at: datetime
    label: str
    monitor: str | None = None


def add(connection: Connection, deploy: Deploy) -> None:
    connection.execute(insert(deploys), vars(deploy))


def during(
    connection: Connection, monitor: str, start: datetime, end: datetime, most: int
) -> list[Deploy]:
    """The period's latest deploys that concern the monitor, oldest first."""
    query = select(deploys.c.deployed_at, deploys.c.label, deploys.c.monitor).where(
        deploys.c.deployed_at.between(start, end),
        deploys.c.monitor.is_(None) | (deploys.c.monitor == monitor),
    )
    rows = connection.execute(query.order_by(deploys.c.deployed_at.desc()).limit(most)).all()
    return [Deploy(*row) for row in reversed(rows)]
