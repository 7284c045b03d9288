"""Every change of format between releases 0.1 and 0.2, stored JSON included."""

import json
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Json = dict[str, Any]

_ROWS_PER_PAGE = 500


def upgrade() -> None:
    _lock_out_older_processes()
    _complete_latest_summaries()
    _rename_alert_fields()


def _sql(statement: str, **values: Any) -> sa.CursorResult[Any]:
    return op.get_bind().execute(sa.text(statement), values)


def _rewrite_json(table: str, column: str, change: Callable[[Json, sa.Row[Any]], None]) -> None:
    """Call `change` with each row's parsed JSON, which it edits in place, and with the row."""
    ids = _sql(f"SELECT id FROM {table} ORDER BY id").scalars().all()
    for start in range(0, len(ids), _ROWS_PER_PAGE):
        page = ids[start : start + _ROWS_PER_PAGE]
        rows = f"SELECT * FROM {table} WHERE id BETWEEN :first AND :last"
        changed = []
        for row in _sql(rows, first=page[0], last=page[-1]).all():
            value = json.loads(getattr(row, column))
            change(value, row)
            changed.append({"id": row.id, "value": json.dumps(value, separators=(",", ":"))})
        update = sa.text(f"UPDATE {table} SET {column} = :value WHERE id = :id")
        op.get_bind().execute(update, changed)


def _lock_out_older_processes() -> None:
    """Release 0.1 checks the schema only as it starts, so a replica could write the old format.

    It can neither take a lease nor load a monitor without these two columns. Renaming them comes
    first, because that also waits for its open transactions.
    """
    op.execute("ALTER TABLE leases RENAME COLUMN expires TO expires_at")
    op.execute("ALTER TABLE monitors RENAME COLUMN revision TO state_revision")


def _complete_latest_summaries() -> None:
    def complete(state: Json, _monitor: sa.Row[Any]) -> None:
        if latest := state.get("latest"):
            run = _sql("SELECT * FROM runs WHERE id = :id", id=latest["run_id"]).one()
            latest["trigger"], latest["judgment_set_id"] = run.trigger, run.judgment_set_id
            latest["stages"] = json.loads(run.stages)

    _rewrite_json("monitors", "state", complete)


def _rename_alert_fields() -> None:
    def in_state(state: Json, _monitor: sa.Row[Any]) -> None:
        for alert in state.get("alerts", {}).values():
            alert["silenced"] = alert.pop("held", False)
            alert["notified_groups"] = alert.pop("told_groups", {})

    def in_message(message: Json, _row: sa.Row[Any]) -> None:
        message["reason"] = message.pop("occasion")

    _rewrite_json("monitors", "state", in_state)
    _rewrite_json("outbox", "notification", in_message)
