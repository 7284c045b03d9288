"""Every change of format between releases 0.2 and 0.3, stored JSON included."""

import json
import sqlite3
import zlib
from collections.abc import Callable
from datetime import datetime, timedelta
from os.path import relpath
from pathlib import PurePath
from typing import Any
from uuid import uuid4

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Json = dict[str, Any]

_ROWS_PER_PAGE = 500


def upgrade() -> None:
    _wait_for_older_processes()
    _rewrite_json("monitors", "state", _record_config_id)
    _add_acceptances()
    _add_database_id()
    _add_ratings()
    _rewrite_json("monitors", "state", _drop_rules_without_subject)
    _rewrite_json("monitors", "state", _open_pages)
    _rewrite_json("monitors", "state", _record_accepted_size)
    _drop_own_delays()
    _add_what_replies_report()
    op.add_column("incidents", sa.Column("recovered_at", sa.DateTime(timezone=True)))
    op.add_column("incidents", sa.Column("stated_cause", sa.Text))
    _rewrite_json("monitors", "state", _convert_rule_states)


def _sql(statement: str, **values: Any) -> "sa.CursorResult[*tuple[Any, ...]]":
    return op.get_bind().execute(sa.text(statement), values)


def _rewrite_json(table: str, column: str, change: Callable[[Json, sa.Row[Any]], None]) -> None:
    """Call `change` with each row's parsed JSON, which it edits in place, and with the row."""
    page = (
        f"SELECT * FROM {table} WHERE {column} IS NOT NULL AND id >= :first "
        f"ORDER BY id LIMIT {_ROWS_PER_PAGE}"
    )
    ids = _sql(f"SELECT id FROM {table} WHERE {column} IS NOT NULL ORDER BY id").scalars().all()
    for first in ids[::_ROWS_PER_PAGE]:
        changed = []
        for row in _sql(page, first=first).all():
            value = json.loads(getattr(row, column))
            change(value, row)
            changed.append({"id": row.id, "value": json.dumps(value, separators=(",", ":"))})
        update = sa.text(f"UPDATE {table} SET {column} = :value WHERE id = :id")
        op.get_bind().execute(update, changed)


def _wait_for_older_processes() -> None:
    """Each transaction of release 0.2 begins by reading the version, and stops if it is newer."""
    if op.get_bind().dialect.name == "postgresql":
        op.execute("LOCK TABLE alembic_version IN ACCESS EXCLUSIVE MODE")


def _record_config_id(state: Json, _row: sa.Row[Any]) -> None:
    """No config has declared an id yet, so each goes by its file's name."""
    if old := state.get("config"):
        path = PurePath(old["path"])
        state["config"] = {
            "id": path.name,
            "retriever": old.get("retriever", ""),
            "file": relpath(old.get("included_file") or path, path.parent),
        }
    if latest := state.get("latest"):
        # The schedule is not stored, so allow for a weekly one. The next run corrects it.
        overdue_at = datetime.fromisoformat(latest["started_at"]) + timedelta(days=15)
        state["overdue_at"] = overdue_at.isoformat().replace("+00:00", "Z")


def _add_acceptances() -> None:
    big = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "acceptances",
        sa.Column("id", big, primary_key=True),
        sa.Column("monitor_id", big, sa.ForeignKey("monitors.id"), nullable=False),
        sa.Column("accepted_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("run_id", big, nullable=False),
        sa.Column("subjects", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
    )


def _add_what_replies_report() -> None:
    op.add_column("latencies", sa.Column("reported", sa.LargeBinary))
    op.add_column("documents", sa.Column("fields", sa.Text))
    op.add_column("answers", sa.Column("flags", sa.Text))


def _add_ratings() -> None:
    big = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "ratings",
        sa.Column("id", big, primary_key=True),
        sa.Column("monitor_id", big, sa.ForeignKey("monitors.id"), nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("content", sa.Text, nullable=False),
    )
    op.create_index("ratings_in_order", "ratings", ["monitor_id", "id"])
    op.create_index("ratings_by_key", "ratings", ["monitor_id", "key", "id"])


def _add_database_id() -> None:
    op.create_table("database_id", sa.Column("id", sa.Text, primary_key=True))
    _sql("INSERT INTO database_id VALUES (:id)", id=uuid4().hex[:12])


def _drop_rules_without_subject(state: Json, _row: sa.Row[Any]) -> None:
    """Release 0.1 stored only the key of some rules. The rule with that key carries on from it."""
    rules = state.get("rules", {})
    state["rules"] = {key: rule for key, rule in rules.items() if rule["subject"]}


def _open_pages(state: Json, _row: sa.Row[Any]) -> None:
    """Release 0.1 told every receiver of single alerts. Each of those becomes an incident's page.

    A `name:NAME` may turn out to be a webhook or an Alertmanager, whose route then drops the page.
    """
    for one in state.get("alerts", {}).values():
        for destination, last in one["notified"].items():
            if not (last.get("page") or destination.startswith(("webhook:", "alertmanager:"))):
                last["page"] = {
                    "key": one["page_key"],
                    "incident": one["incident"],
                    "alert": {**one["alert"], "annotations": {}},
                }


def _record_accepted_size(state: Json, _row: sa.Row[Any]) -> None:
    state["accepted_size"] = state.get("shrunk_from", 0)


def _drop_own_delays() -> None:
    """A latency that release 0.2 hid, as distorted by its own delay, becomes unknown."""
    delayed = "FROM latencies WHERE own_delays IS NOT NULL"
    update = "UPDATE latencies SET packed = :packed WHERE series_id = :series AND run_id = :run"
    for series in _sql(f"SELECT DISTINCT series_id {delayed}").scalars().all():
        rows = _sql(f"SELECT run_id, packed, own_delays {delayed} AND series_id = :id", id=series)
        for run, packed, delays in rows.all():
            seconds = np.frombuffer(packed, "<f2").copy()
            least = np.maximum(seconds - np.frombuffer(zlib.decompress(delays), "<f2"), 0)
            seconds[seconds > np.maximum(least * 1.2, least + 0.01)] = np.nan
            if seconds.tobytes() != packed:
                _sql(update, packed=seconds.tobytes(), series=series, run=run)
    # An older SQLite cannot drop a column, and keeps it unused.
    if op.get_bind().dialect.name != "sqlite" or sqlite3.sqlite_version_info >= (3, 35):
        op.drop_column("latencies", "own_delays")


_SIGNALS = {"emptied": "emptied", "text_lost": "text_lost", "takeover": "takeover"}
_SIGNALS |= {"vanished": "lost", "shrunk": "lost"}


def _convert_rule_states(state: Json, row: sa.Row[Any]) -> None:
    """Release 0.2 wrote -1 for the run that it was judging, and measured faults from its window."""
    first_after = "SELECT min(id) FROM runs WHERE monitor_id = :id AND id > :run"
    latest = (state.get("latest") or {}).get("run_id")
    for key, old in state.get("rule_states", {}).items():
        if "breached_run" in old:
            old["breached_run"] = latest if old["breached_run"] == -1 else old["breached_run"]
        else:
            present = _sql(first_after, id=row.id, run=old.get("read_to") or 0).scalar()
            state["rule_states"][key] = _regression_state(old, present or latest)
    for one in state.get("alerts", {}).values():
        # The faults that stand when it next runs are no news.
        one["extent"] = {**one.get("extent", {}), "steady": 0}
        one["extent"].pop("mean", None)


def _regression_state(old: Json, present: Any) -> Json:
    def numbered(*runs: int) -> list[int]:
        return [present if run == -1 else run for run in runs]

    window = numbered(*old.get("window", ()))
    # The other signals all named a change of ranking, which this one measures with any rule.
    regressions = [
        {
            "number": 1,
            "signal": _SIGNALS.get(one["signal"], "replaced"),
            "before": (one.get("against") or window)[-1:],
            "after": numbered(one["onset"]),
            "excused": excused,
            **{k: one[k] for k in ("evidence", "by", "group", "where", "query_ids") if k in one},
        }
        for excused, name in ((True, "excused"), (False, "regressions"))
        for one in old.get(name, ())
    ]
    # What came with an open fault is part of it, and must not be found again.
    onsets = [run for one in regressions if not one["excused"] for run in one["after"]]
    return {
        "window": [max(onsets)] if onsets else window[-1:],
        "absent": sorted({one["window"][-1] for one in old.get("absent", ())}),
        "regressions": regressions,
        "found": 1,
    }
