"""Every monitor at a glance."""

import parts
import promql
from grafana_foundation_sdk.builders import dashboard, stat, table
from grafana_foundation_sdk.models import common, units
from grafana_foundation_sdk.models import dashboard as models
from promql import RULE, current, merged, series

from monitor.exporter import names

ALERT = "alertname, monitor, rule, severity"
TO_MONITOR = parts.link(
    "Open this monitor",
    "/d/retrieval-monitor?var-monitor=${__data.fields.monitor:percentencode}"
    "&${datasource:queryparam}&${job:queryparam}&${__url_time_range}",
)


def build() -> dashboard.Dashboard:
    board = promql.frame("retrieval-overview", "Retrieval: overview")
    for panel in _fault_counts():
        board.with_panel(panel)
    for listing in (_rules().span(24), _alerts(), _ages(), _budgets().span(24), _runs()):
        board.with_panel(listing.data_links([TO_MONITOR]))
    return board.with_panel(_deliveries())


def _fault_counts() -> list[stat.Panel]:
    # A count of nothing is 0 only while some daemon answers.
    zero = f"0 * max({series(names.BUILD_INFO)})"
    undecided = merged(names.RULE_VERDICT, RULE, 'verdict="unknown"')
    counts = {
        "Firing alerts": (
            "Alerts of every kind, including those that a window or silence holds.",
            f"count({merged(names.ALERT_INFO, ALERT)}) or {zero}",
        ),
        "Breached rules": (
            "Rules that the last run breached, whether or not they have fired yet.",
            f"sum({merged(names.RULE_BREACHED, RULE)}) or {zero}",
        ),
        "Unknown rules": (
            "Rules that the last run could not decide.",
            f"count({undecided}) or {zero}",
        ),
        "Stale monitors": (
            "Monitors whose last run is too old to speak for the present.",
            f"sum({merged(names.STALE_AT, 'monitor')} < bool time())",
        ),
        "Database down": (
            "Replicas that cannot use the database.",
            f"sum({series(names.DATABASE_UP)} == bool 0)",
        ),
        "Config refused": (
            "Replicas that refused an edit and run on the old config.",
            f"sum({series(names.RELOAD_OK)} == bool 0)",
        ),
    }
    return [
        parts.fault_count(title, text, current(query)) for title, (text, query) in counts.items()
    ]


def _rules() -> table.Panel:
    columns = {
        "Code": promql.verdict(),
        "Value": merged(names.RULE_VALUE, RULE),
        "Threshold": merged(names.RULE_THRESHOLD, RULE),
    }
    description = "Each rule's last verdict, worst first. Latencies are in seconds."
    plain = dashboard.FieldColor().mode(models.FieldColorModeId.FIXED).fixed_color("text")
    return (
        promql.listing("Rules", description, units.NoUnit, columns)
        .with_transformation(promql.step("sortBy", sort=[{"field": "Code", "desc": True}]))
        .with_transformation(promql.step("organize", excludeByName={"Code": True}))
        .mappings(promql.coloured({state: state for state in promql.COLOURS}))
        .color_scheme(plain)
        .cell_options(common.TableColorTextCellOptions())
    )


def _alerts() -> table.Panel:
    columns = {"Paging held": merged(names.ALERT_HELD, ALERT)}
    description = "What fires now, and whether its paging waits."
    return promql.listing("Alerts", description, units.BoolYesNo, columns)


def _ages() -> table.Panel:
    columns = {
        "Stale in": f"{merged(names.STALE_AT, 'monitor')} - time()",
        "Last run": f"time() - {merged(names.LAST_RUN, 'monitor')}",
        "Last success": f"time() - {merged(names.LAST_SUCCESS, 'monitor')}",
    }
    description = "A success is a run that found the retriever available."
    return promql.listing("Age of the last run", description, units.Seconds, columns)


def _budgets() -> table.Panel:
    columns = {
        "Objective": merged(names.BUDGET_OBJECTIVE, RULE),
        "Compliance": merged(names.BUDGET_COMPLIANCE, RULE),
        "Budget left": merged(names.BUDGET_LEFT, RULE),
        "Coverage": merged(names.BUDGET_COVERAGE, RULE),
    }
    description = "Rules with an objective. Coverage is the share of the window that was measured."
    return promql.listing("Error budgets", description, units.PercentUnit, columns).decimals(2)


def _runs() -> table.Panel:
    columns = {
        result.capitalize(): _in_range(series(names.RUNS, f'result="{result}"'), "monitor")
        for result in ("stored", "failed", "missed")
    }
    return promql.listing("Runs", "Runs in the time range, on all replicas.", units.Short, columns)


def _deliveries() -> table.Panel:
    columns = {
        "Waiting": merged(names.DELIVERIES_PENDING, "receiver"),
        "Sent": _in_range(series(names.DELIVERIES_SENT), "receiver"),
        "Failed": _in_range(series(names.DELIVERY_FAILURES), "receiver"),
    }
    description = "Messages waiting now, and attempts in the time range."
    return promql.listing("Deliveries", description, units.Short, columns)


def _in_range(counter: str, by: str) -> str:
    return f"round(sum by ({by}) (increase({counter}[$__range])))"
