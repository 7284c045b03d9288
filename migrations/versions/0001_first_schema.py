"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)

QUERY_SCORES = """
CREATE VIEW query_scores AS
SELECT monitors.name AS monitor, runs.id AS run_id, runs.started_at, queries.query_id,
       series.name AS measure, scores.value
FROM monitors
JOIN series ON series.monitor_id = monitors.id AND series.kind = 'measure'
JOIN scores ON scores.series_id = series.id
JOIN queries ON queries.id = scores.query_key AND queries.monitor_id = monitors.id
JOIN runs ON runs.monitor_id = monitors.id AND runs.id >= scores.since_run
         AND runs.id < coalesce(scores.until_run, 9223372036854775807)
"""


def upgrade() -> None:
    _create_monitors_and_runs()
    _create_measurements()
    _create_operations()
    op.execute(QUERY_SCORES)


def _columns(*, nullable: bool = False, **kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=nullable) for name, kind in kinds.items()]


def _create(table: str, key: dict[str, Any], *parts: Any, **options: Any) -> None:
    op.create_table(table, *_columns(**key), *parts, sa.PrimaryKeyConstraint(*key), **options)


def _refers(column: str, table: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{table}.id"])


def _create_monitors_and_runs() -> None:
    _create(
        "monitors",
        {"id": ID},
        *_columns(name=sa.Text, revision=sa.BigInteger, state=sa.Text),
        sa.UniqueConstraint("name"),
    )
    _create(
        "judgment_sets",
        {"id": ID},
        *_columns(digest=sa.Text, content=sa.LargeBinary),
        sa.UniqueConstraint("digest"),
    )
    _create(
        "queries",
        {"id": ID},
        *_columns(monitor_id=ID, query_id=sa.Text, text=sa.Text),
        _refers("monitor_id", "monitors"),
        sa.Index("queries_by_monitor", "monitor_id"),
    )
    _create(
        "series",
        {"id": ID},
        *_columns(monitor_id=ID, kind=sa.Text, name=sa.Text),
        _refers("monitor_id", "monitors"),
        sa.Index("series_by_name", "monitor_id", "kind", "name", unique=True),
    )
    _create(
        "runs",
        {"id": ID},
        *_columns(monitor_id=ID, trigger=sa.Text),
        *_columns(slot_ms=sa.BigInteger, nullable=True),
        *_columns(started_at=MOMENT, duration=sa.Double, judgment_set_id=ID, stages=sa.Text),
        *_columns(scored=sa.Integer, failed=sa.Integer, skipped=sa.Integer),
        _refers("monitor_id", "monitors"),
        _refers("judgment_set_id", "judgment_sets"),
        sa.Index("runs_in_order", "monitor_id", "id"),
        sa.Index("runs_by_time", "monitor_id", "started_at"),
        sa.Index("runs_by_slot", "monitor_id", "slot_ms", unique=True),
    )


def _create_measurements() -> None:
    per_version = {"series_id": ID, "query_key": ID, "since_run": ID}
    _create(
        "answers",
        per_version,
        *_columns(until_run=ID, nullable=True),
        *_columns(outcome=sa.Text, ids=sa.Text, reason=sa.Text),
    )
    _create(
        "scores",
        per_version,
        *_columns(until_run=ID, nullable=True),
        *_columns(value=sa.Double),
        sqlite_with_rowid=False,
    )
    per_run = {"series_id": ID, "run_id": ID}
    _create("means", per_run, *_columns(value=sa.Double), sqlite_with_rowid=False)
    _create(
        "verdicts",
        per_run,
        *_columns(verdict=sa.Text),
        *_columns(value=sa.Double, by_group=sa.Text, nullable=True),
    )
    _create("latencies", per_run, *_columns(packed=sa.LargeBinary))
    _create(
        "spans",
        {"id": ID},
        *_columns(series_id=ID, started_at=MOMENT, ended_at=MOMENT, verdict=sa.Text),
        _refers("series_id", "series"),
        sa.Index("spans_by_end", "series_id", "ended_at"),
    )
    _create(
        "documents",
        {"monitor_id": ID, "id_hash": sa.Text},
        *_columns(doc_id=sa.Text, title=sa.Text, text=sa.Text),
        _refers("monitor_id", "monitors"),
    )


def _create_operations() -> None:
    _create(
        "incidents",
        {"id": sa.Text},
        *_columns(monitor_id=ID, started_at=MOMENT, run_id=ID, alert=sa.Text, resolution=sa.Text),
        *_columns(ended_at=MOMENT, baseline_run=ID, measure=sa.Text, nullable=True),
        _refers("monitor_id", "monitors"),
        sa.Index("incidents_by_end", "monitor_id", "ended_at"),
    )
    waits = sa.text("finished_at IS NULL")
    _create(
        "outbox",
        {"id": ID},
        *_columns(receiver=sa.Text, created_at=MOMENT, notification=sa.Text),
        *_columns(finished_at=MOMENT, nullable=True),
        sa.Index("outbox_pending", "receiver", "id", sqlite_where=waits, postgresql_where=waits),
    )
    _create("leases", {"name": sa.Text}, *_columns(owner=sa.Text, expires=sa.Double, note=sa.Text))
    _create(
        "silences",
        {"id": ID},
        *_columns(starts_at=MOMENT, ends_at=MOMENT, matchers=sa.Text, reason=sa.Text),
        sa.Index("silences_by_end", "ends_at"),
    )
    _create(
        "deploys",
        {"id": ID},
        *_columns(monitor=sa.Text, nullable=True),
        *_columns(deployed_at=MOMENT, label=sa.Text),
        sa.Index("deploys_by_time", "deployed_at"),
    )
