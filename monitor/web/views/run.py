"""One stored run, however old: its verdicts then, its scores and its queries."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from monitor.analysis.archive import Archive
from monitor.config.models import Monitor
from monitor.model.answer import QueryCounts
from monitor.model.event import RunEvent
from monitor.model.measure import Floats, Measure
from monitor.model.rule import Rule, RuleStatus
from monitor.model.run import History, RunResult
from monitor.slo.evaluate import evaluate
from monitor.store import history, runs
from monitor.store.history import RunRange
from monitor.store.runs import with_latencies
from monitor.store.series import SCORES, series_ids
from monitor.text import truncate
from monitor.web.breakdown import QueryTable, ScoreBreakdown, query_table, score_breakdown
from monitor.web.context import HttpError, RequestContext
from monitor.web.figures import Unit, unit_of, unit_of_subject
from monitor.web.summary import origin_notes

_UNKNOWN = "No stored run has this id. `retention` may have deleted it."


class PastVerdict(NamedTuple):
    """How a rule stood on a run. Runs from before release 0.2 have no `threshold`.

    `rule` is None if the config no longer has it.
    """

    rule: Rule | None
    status: RuleStatus
    unit: Unit
    threshold: float | None
    name: str


@dataclass(frozen=True)
class RunView:
    """The run page. `earlier` and `later` are the ids of the runs beside it."""

    monitor: str
    run_id: int
    started_at: datetime
    earlier: int | None
    later: int | None
    queries: QueryCounts
    notes: Sequence[str]
    event: RunEvent | None
    rules: Sequence[PastVerdict]
    measures: dict[str, float]
    spread: ScoreBreakdown
    table: QueryTable


def run_view(connection: Connection, context: RequestContext) -> RunView:
    run_id = context.number("run") or 0
    name = history.monitor_of(connection, run_id) or ""
    # Other configs may share the database, under other passwords.
    if not (context.find_monitor(name) or context.is_broken(name)):
        raise HttpError(404, _UNKNOWN)
    monitor = replace(context, params={"monitor": name}).monitor()
    archive, measure = Archive(connection, monitor), context.measure(monitor)
    result = stored_result(connection, monitor, archive.id, run_id)
    assert result is not None
    notes, by = [*result.notes, *origin_notes(monitor)], context.params.get("by")
    # Links keep the grouping from run to run, but fields come and go with the judgments.
    if by and not any(by in query.fields for query in result.run.judgments.queries):
        notes.append(f"The queries of this run had no field {truncate(by)}, so all are shown.")
        context = replace(context, params={**context.params, "by": "", "group": ""})
    earlier = next((run.run_id for run in archive.recent(1, up_to=run_id - 1)), None)
    change = change_since(connection, archive.id, earlier, result, measure) if earlier else None
    return RunView(
        monitor=monitor.name,
        run_id=run_id,
        started_at=result.run.started_at,
        earlier=earlier,
        later=history.run_after(connection, archive.id, run_id),
        queries=result.counts,
        notes=notes,
        event=history.events_in(connection, archive.id, RunRange(run_id, run_id)).get(run_id),
        rules=_verdicts(archive, run_id),
        measures={str(each): mean for each, mean in result.means.items()},
        spread=score_breakdown(context, result, measure, monitor.rules),
        table=query_table(context, result, measure, change),
    )


def stored_result(
    connection: Connection, monitor: Monitor, monitor_id: int, run_id: int
) -> RunResult | None:
    """A stored run with its latencies, scored but judged by no rule. None once it is deleted."""
    stored = runs.by_id(connection, monitor_id, [run_id])
    found = runs.load(connection, monitor_id, stored, monitor.judgments)
    if (run := next(found, None)) is None:
        return None
    run = with_latencies(connection, monitor_id, run)
    return evaluate(run, History(), (), monitor.measures, monitor.policy.max_failed)


def change_since(
    connection: Connection, monitor_id: int, run_id: int, result: RunResult, measure: Measure
) -> Floats:
    """How far each query's score is from the one stored for an earlier run."""
    series_id = series_ids(connection, monitor_id, "measure").get(str(measure))
    rows = SCORES.in_force(connection, monitor_id, series_id, run_id) if series_id else []
    stored = {row[0]: row[1] for row in rows}
    before: Floats = np.array([stored.get(q, np.nan) for q in result.run.judgments.query_ids])
    return result.scores[measure] - before


def _verdicts(archive: Archive, run_id: int) -> list[PastVerdict]:
    verdicts = history.verdicts_at(archive.connection, archive.id, run_id)
    thresholds = history.thresholds_at(archive.connection, archive.id, run_id)
    found = [
        PastVerdict(rule, verdicts.pop(key), unit_of(rule.expect), thresholds[key], rule.name)
        for rule in archive.monitor.rules
        if (key := archive.stored_keys[rule.key]) in verdicts
    ]
    for key, status in verdicts.items():
        # A key that another rule has taken since is stored with a tilde after it.
        name, record = key.partition(":")[2].partition("~")[0], archive.state.rules.get(key)
        unit = unit_of_subject(record.subject if record else name)
        found.append(PastVerdict(None, status, unit, thresholds[key], name))
    return found
