"""Deleting old history, while keeping whatever is still in force."""

from collections.abc import Collection
from datetime import datetime

import orjson
from sqlalchemy import Connection, delete, exists, func, select

from monitor.store import schema
from monitor.store.monitors import StoredMonitor

# Small enough that a first clean-up of years never holds the database for long.
_RUNS_PER_BATCH = 200


def last_start_before(
    connection: Connection, names: Collection[str], moment: datetime
) -> datetime | None:
    """When the last run of these monitors before that moment began."""
    runs, monitors = schema.runs.c, schema.monitors.c
    last = select(func.max(runs.started_at)).where(
        runs.monitor_id == monitors.id, runs.started_at < moment
    )
    each = select(last.scalar_subquery()).select_from(schema.monitors)
    starts = connection.scalars(each.where(monitors.name.in_(names)))
    return max(filter(None, starts), default=None)


def prune_runs(connection: Connection, monitor: StoredMonitor, cutoff: datetime) -> int:
    """Delete a batch of the locked monitor's runs from before the cutoff, and say how many."""
    runs, incidents, queries = schema.runs, schema.incidents, schema.queries
    ours = incidents.c.monitor_id == monitor.id
    other = incidents.alias().c
    goes_on = exists().where(
        other.incident_id == incidents.c.incident_id,
        other.ended_at.is_(None) | (other.ended_at >= cutoff),
    )
    connection.execute(delete(incidents).where(ours, incidents.c.ended_at < cutoff, ~goes_on))
    accepted = schema.acceptances
    connection.execute(
        delete(accepted).filter_by(monitor_id=monitor.id).where(accepted.c.accepted_at < cutoff)
    )
    needed = _needed_runs(connection, monitor)
    old = select(runs.c.id).where(
        runs.c.monitor_id == monitor.id, runs.c.started_at < cutoff, runs.c.id.not_in(needed)
    )
    doomed = connection.scalars(old.order_by(runs.c.started_at).limit(_RUNS_PER_BATCH)).all()
    if not doomed:
        return 0

    our_series = select(schema.series.c.id).where(schema.series.c.monitor_id == monitor.id)
    our_queries = select(queries.c.id).where(queries.c.monitor_id == monitor.id)
    for table in (schema.means, schema.verdicts, schema.latencies, schema.answer_edits):
        connection.execute(
            delete(table).where(table.c.series_id.in_(our_series), table.c.run_id.in_(doomed))
        )
    connection.execute(delete(runs).where(runs.c.id.in_(doomed)))
    for table in (schema.answers, schema.scores, schema.documents, schema.texts):
        our_rows = (
            [table.c.monitor_id == monitor.id]
            if "monitor_id" in table.c
            else [table.c.series_id.in_(our_series), table.c.query_key.in_(our_queries)]
        )
        still_covers_a_run = exists().where(
            runs.c.monitor_id == monitor.id,
            runs.c.id >= table.c.since_run,
            runs.c.id < table.c.until_run,
        )
        connection.execute(
            delete(table).where(
                *our_rows,
                table.c.since_run <= max(doomed),
                table.c.until_run.is_not(None),
                ~still_covers_a_run,
            )
        )
    is_answered = exists().where(
        schema.answers.c.series_id.in_(our_series), schema.answers.c.query_key == queries.c.id
    )
    has_left = queries.c.monitor_id == monitor.id, queries.c.left_run < schema.STILL_JUDGED
    connection.execute(delete(queries).where(*has_left, ~is_answered))
    return len(doomed)


def prune_rest(connection: Connection, names: Collection[str], cutoff: datetime) -> None:
    """Delete these monitors' old messages, deploy marks and silences, and unused judgments."""
    for column in (schema.outbox.c.finished_at, schema.deploys.c.deployed_at):
        table = column.table
        connection.execute(delete(table).where(table.c.monitor.in_(names), column < cutoff))
    silences = schema.silences
    for silence in connection.execute(select(silences).where(silences.c.ends_at < cutoff)).all():
        if set(names).issuperset(orjson.loads(silence.matchers).get("monitor", ())):
            connection.execute(delete(silences).where(silences.c.id == silence.id))
    sets = schema.judgment_sets
    connection.execute(delete(sets).where(sets.c.id.not_in(select(schema.runs.c.judgment_set_id))))


def _needed_runs(connection: Connection, monitor: StoredMonitor) -> set[int]:
    """The latest run, those that rules compare with, and those that incidents show."""
    state, incidents = monitor.state, schema.incidents
    first = select(schema.runs.c.id).filter_by(
        monitor_id=monitor.id, started_at=incidents.c.began_at
    )
    shown = select(incidents.c.run_id, incidents.c.baseline_run, first.limit(1).scalar_subquery())
    rows = connection.execute(shown.where(incidents.c.monitor_id == monitor.id))
    return {
        *([state.latest.run_id] if state.latest else []),
        *state.baselines.values(),
        *([state.ageing.reference_run] if state.ageing else []),
        *(run_id for learned in state.rule_states.values() for run_id in learned.runs),
        *(run_id for row in rows for run_id in row if run_id is not None),
    }
