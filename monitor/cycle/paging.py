"""Where the alert step meets the store."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import Connection

from monitor.alerting.state import Paging
from monitor.alerting.step import AlertStep
from monitor.model.schedule import Window
from monitor.plan import Plan
from monitor.store import incidents, outbox, silences
from monitor.store.monitors import StoredMonitor


def paging_for(plan: Plan, silenced: Iterable[Window]) -> Paging:
    routes = tuple(receiver.route for receiver in plan.receivers)
    return Paging(routes, (*plan.maintenance, *silenced), plan.external_url)


def begin_step(
    connection: Connection, plan: Plan, stored: StoredMonitor, now: datetime
) -> AlertStep:
    paging = paging_for(plan, silences.unexpired(connection, now).values())
    return AlertStep(stored.state.alerts, paging, now)


def store_messages(connection: Connection, step: AlertStep, now: datetime) -> None:
    incidents.close(connection, step.resolved)
    outbox.add(connection, step.notifications, now)
