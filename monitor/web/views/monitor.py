"""One monitor: its status, its trends and runs, and its last run in detail."""

from dataclasses import dataclass

from sqlalchemy import Connection

from monitor.store import monitors
from monitor.web.breakdown import QueryTable, ScoreBreakdown, query_table, score_breakdown
from monitor.web.context import Paged, RequestContext
from monitor.web.periods import recent_period, requested_period
from monitor.web.summary import MonitorSummary, broken_summary, stored_summary
from monitor.web.trends import RunRow, TrendReader, Trends
from monitor.web.views.run import change_since, stored_result

_RUNS_PER_PAGE = 10


@dataclass(frozen=True)
class MonitorView:
    """The monitor page. Before the first run it has only `standing`."""

    standing: MonitorSummary
    history: Trends | None = None
    runs: Paged[RunRow] | None = None
    spread: ScoreBreakdown | None = None
    table: QueryTable | None = None


def monitor_view(connection: Connection, context: RequestContext) -> MonitorView:
    if context.is_broken(name := context.params["monitor"]):
        return MonitorView(broken_summary(context, name, monitors.find(connection, name)))
    monitor = context.monitor()
    stored, measure = monitors.find(connection, monitor.name), context.measure(monitor)
    standing = stored_summary(context, monitor, stored)
    if stored is None or standing.run_id is None:
        return MonitorView(standing)
    result = stored_result(connection, monitor, stored.id, standing.run_id)
    assert result is not None  # retention keeps the latest run
    period = requested_period(context, monitor)
    period = period or recent_period(connection, monitor, stored.id, context.now)
    reader = TrendReader(connection, monitor, stored.id, period)
    trends, ids = reader.of_everything(), reader.line.ids
    change = None
    if len(ids) and ids[0] != standing.run_id:
        change = change_since(connection, stored.id, int(ids[0]), result, measure)
    newest_first = context.paged(range(len(ids))[::-1], _RUNS_PER_PAGE, "runs_page")
    return MonitorView(
        standing,
        reader.with_events(trends),
        newest_first.map(lambda at: reader.run_row(at, trends)),
        score_breakdown(context, result, measure, monitor.rules),
        query_table(context, result, measure, change),
    )
