"""Every monitor at a glance."""

import parts
import promql
from grafana_foundation_sdk.builders import dashboard, stat, table, timeseries
from grafana_foundation_sdk.models import common, units
from grafana_foundation_sdk.models import dashboard as models
from promql import RULE, current, in_range, merged, series

from monitor.exporter import names

ALERT = "alertname, monitor, rule, severity"
TO_MONITOR = parts.link(
    "Open this monitor",
    "/d/retrieval-monitor?var-monitor=${__data.fields.monitor:percentencode}"
    "&${datasource:queryparam}&${job:queryparam}&${__url_time_range}",
)
TO_RATING = parts.link(
    "Rate its results", "${url:raw}/monitors/${__data.fields.monitor:percentencode}/rate"
)


def build() -> dashboard.Dashboard:
    board = promql.frame("retrieval-overview", "Retrieval: overview")
    for panel in _fault_counts():
        board.with_panel(panel)
    board.with_panel(promql.incidents().span(24).height(6))
    board.with_panel(_monitors().span(8).data_links([TO_MONITOR, TO_RATING]))
    for listing in (
        _rules().span(16),
        _alerts(),
        _ages(),
        _budgets().span(24),
        _runs(),
    ):
        board.with_panel(listing.data_links([TO_MONITOR]))
    return board.with_panel(_deliveries()).with_panel(_breaches())


def _fault_counts() -> list[stat.Panel]:
    # A count of nothing is 0 only while some daemon answers.
    zero = f"0 * max({series(names.BUILD_INFO)})"
    undecided = merged(names.RULE_VERDICT, RULE, 'verdict="unknown"')
    unknown = merged(names.MONITOR_STATUS, "monitor", 'status="unknown"')
    counts = {
        "Firing alerts": (
            "Alerts of every kind, including those that a window or silence holds.",
            f"count({merged(names.ALERT_INFO, ALERT)}) or {zero}",
        ),
        "Breached rules": (
            "Rules that the last run breached, whether or not they have fired yet.",
            f"sum({merged(names.RULE_BREACHED, RULE)}) or {zero}",
        ),
        "Unknown monitors": (
            "Monitors that are stale, unavailable or undecided, or get only empty answers.",
            f"count({unknown}) or {zero}",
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
    panels = [
        parts.fault_count(title, text, current(query)) for title, (text, query) in counts.items()
    ]
    return [panel.span(span) for panel, span in zip(panels, (4, 4, 4, 3, 3, 3, 3), strict=True)]


def _monitors() -> table.Panel:
    origins = merged(names.JUDGMENTS_INFO, "monitor, origin")
    status = promql.status()
    labelled = f"({status}) * on (monitor) group_left (origin) topk by (monitor) (1, {origins})"
    columns = {"Code": f"{labelled} or on (monitor) ({status})"}
    description = (
        "Each monitor's status, worst first. An origin marks grades that no person gave: "
        "scores on generated probes are not relevance."
    )
    return _worst_first(promql.listing("Monitors", description, units.NoUnit, columns))


def _rules() -> table.Panel:
    columns = {
        "Code": promql.verdict(),
        "Value": merged(names.RULE_VALUE, RULE),
        "Threshold": merged(names.RULE_THRESHOLD, RULE),
    }
    description = "Each rule's last verdict, worst first. Latencies are in seconds."
    # With Grafana's own rounding, a breach at 0.89962 would read as its threshold of 0.9.
    return _worst_first(promql.listing("Rules", description, units.NoUnit, columns)).decimals(5)


def _worst_first(listing: table.Panel) -> table.Panel:
    """Sorts by the column `Code`, and colours the state that it stands for."""
    plain = dashboard.FieldColor().mode(models.FieldColorModeId.FIXED).fixed_color("text")
    return (
        listing.with_transformation(promql.step("sortBy", sort=[{"field": "Code", "desc": True}]))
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
        "Last spot check": f"time() - {merged(names.LAST_SPOT_CHECK, 'monitor')}",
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
        result.capitalize(): in_range(names.RUNS, "monitor", f'result="{result}"')
        for result in ("stored", "failed", "missed")
    }
    # Each replica counts its own runs, but gives the requests of all.
    columns["Requests"] = in_range(names.REQUESTS, "monitor", merge="max")
    description = "Runs in the time range, and the requests that runs and spot checks sent."
    return promql.listing("Runs", description, units.Short, columns)


def _deliveries() -> table.Panel:
    columns = {
        "Waiting": merged(names.DELIVERIES_PENDING, "receiver"),
        "Sent": in_range(names.DELIVERIES_SENT, "receiver"),
        "Failed": in_range(names.DELIVERY_FAILURES, "receiver"),
    }
    description = "Messages waiting now, and attempts in the time range."
    return promql.listing("Deliveries", description, units.Short, columns)


def _breaches() -> timeseries.Panel:
    by_monitor = f"sum by (monitor) ({merged(names.RULE_BREACHED, RULE)})"
    description = "How many rules each monitor breached, beside the deploys and incidents."
    line = promql.trend(by_monitor, "{{monitor}}")
    return parts.graph("Breaches over time", description, units.Short, line).span(24)
