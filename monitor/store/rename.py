"""Giving a stored monitor another name. Most rows refer to it by id; these have its name."""

from dataclasses import replace

import orjson
from sqlalchemy import Connection, select, update

from monitor.store import monitors
from monitor.store.monitors import StoredMonitor
from monitor.store.schema import deploys, outbox, silences
from monitor.store.schema import monitors as monitor_rows


def rename_monitor(connection: Connection, stored: StoredMonitor, name: str) -> None:
    """A monitor that has the name already must have no run. It gets the old name in exchange."""
    if (locked := monitors.find(connection, stored.name, locking=True)) is None:
        return  # another process has just renamed it
    other = monitors.find(connection, name, locking=True)
    steps = [(other, f"\n{name}"), (stored, name), (other, stored.name)]
    for one, new_name in steps:
        if one:
            connection.execute(update(monitor_rows).filter_by(id=one.id).values(name=new_name))
    # An alert keeps the labels that it fired with, yet silences of the new name must cover it.
    alerts = {
        key: replace(
            one, edited_labels={**(one.edited_labels or one.alert.labels), "monitor": name}
        )
        for key, one in locked.state.alerts.items()
        if one.alert
    }
    monitors.save(
        connection, locked, replace(locked.state, alerts={**locked.state.alerts, **alerts})
    )
    for table in (outbox, deploys):
        connection.execute(update(table).filter_by(monitor=stored.name).values(monitor=name))
    for silence_id, text in connection.execute(select(silences.c.id, silences.c.matchers)).all():
        match = orjson.loads(text)
        if stored.name in match.get("monitor", ()):
            match["monitor"].append(name)
            change = update(silences).filter_by(id=silence_id)
            connection.execute(change.values(matchers=orjson.dumps(match).decode()))
