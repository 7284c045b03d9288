"""One monitor over time."""

import parts
import promql
from grafana_foundation_sdk.builders import dashboard, statetimeline, timeseries
from grafana_foundation_sdk.models import units
from parts import graph
from promql import merged, series, trend

from monitor.exporter import names
from monitor.exporter.names import Family
from monitor.model.measure import RETRIES, TOP_SCORE

MONITOR = 'monitor="$monitor"'
RULES = 'rule=~"$rule"'
MEASURE = 'measure="$measure"'
BY_RULE = "{{rule}} ({{severity}})"


def build() -> dashboard.Dashboard:
    url = "/d/retrieval-queries?${monitor:queryparam}&${measure:queryparam}"
    board = (
        promql.frame("retrieval-monitor", "Retrieval: one monitor", MONITOR)
        .link(parts.link("This monitor's queries", url).keep_time(True))
        .link(parts.link("Rate its results", "${url:raw}/monitors/${monitor:percentencode}/rate"))
        .with_variable(promql.choice("monitor", series(names.MONITOR_INFO)))
        .with_variable(promql.choice("measure", series(names.SCORE, MONITOR)))
        .with_variable(promql.choices("rule", series(names.RULE_INFO, MONITOR)))
        .with_panel(_verdicts())
        .with_panel(promql.incidents(MONITOR).span(24).height(5))
    )
    for panel in (*_rules(), *_scores(), *_answers(), *_service()):
        board.with_panel(panel)
    return board


def _lines(family: Family, by: str, legend: str, *matchers: str) -> parts.Target:
    return trend(merged(family, by, MONITOR, *matchers), legend)


def _means(*matchers: str) -> parts.Target:
    return _lines(names.SCORE, "measure", "{{measure}}", *matchers)


def _of_kind(*kinds: str, operator: str = "=~") -> str:
    """Matches these kinds of measure, at any stage and depth."""
    return f'measure{operator}"(.+[.])?({"|".join(kinds)})(@.+)?"'


def _verdicts() -> statetimeline.Panel:
    return (
        statetimeline.Panel()
        .title("Verdicts")
        .description(
            "The monitor's status, and each rule's verdict. A gap means that no daemon was scraped."
        )
        .unit(units.NoUnit)
        .mappings(promql.coloured({str(code): state for state, code in promql.CODES.items()}))
        .with_target(trend(f"max by (monitor) ({promql.status(MONITOR)})", "The monitor"))
        .with_target(trend(f"max by (rule, severity) ({promql.verdict(MONITOR, RULES)})", BY_RULE))
        .span(24)
        .height(7)
    )


def _rules() -> list[timeseries.Panel]:
    return [
        graph(
            "Value against threshold",
            "With `by`, the value is the worst group's. Latencies are in seconds.",
            units.NoUnit,
            _lines(names.RULE_VALUE, "rule, severity", BY_RULE, RULES),
            _lines(names.RULE_THRESHOLD, "rule, severity", f"{BY_RULE} threshold", RULES),
        ),
        graph(
            "Groups",
            "The worst groups of each rule that has `by`.",
            units.NoUnit,
            _lines(names.GROUP_VALUE, "rule, group", "{{group}}: {{rule}}", RULES),
        ),
        graph(
            "Error budget left",
            "For rules with an objective. Below zero it is overspent.",
            units.PercentUnit,
            _lines(names.BUDGET_LEFT, "rule, severity", BY_RULE, RULES),
        ),
        graph(
            "Burn rate",
            "At 1, the budget lasts exactly one window.",
            units.Short,
            _lines(names.BUDGET_BURN_RATE, "rule, severity", BY_RULE, RULES),
        ),
    ]


def _scores() -> list[timeseries.Panel]:
    # Only an earlier stage's measures hold a dot, as in candidates.recall@50.
    return [
        graph(
            "Scores",
            "Means at the last stage. They need judgments; on generated probes they say whether "
            "documents are found, not how relevant they are. A gap means nothing was measured.",
            units.NoUnit,
            _means('measure!~".+[.].+"', _of_kind(*parts.SCORES)),
        ),
        graph(
            "Earlier stages",
            "Means before the last stage. If these hold while scores fall, suspect the reranker.",
            units.NoUnit,
            _means('measure=~".+[.].+"', _of_kind(*parts.SCORES)),
        ),
        graph(
            "Distribution of $measure",
            "Percentiles over the queries. The low ones show harm that the mean hides.",
            units.NoUnit,
            _lines(names.SCORE_PERCENTILE, "percentile", "p{{percentile}}", MEASURE),
        ),
        graph(
            "Queries under the floor for $measure",
            "The share of queries that score below each floor.",
            units.PercentUnit,
            _lines(names.UNDER_FLOOR, "floor", "below {{floor}}", MEASURE),
        ),
    ]


def _answers() -> list[timeseries.Panel]:
    panels = [
        graph(
            "Size of the answers",
            "The mean number of results, of words in them, and of matches in total.",
            units.Short,
            _means(_of_kind(*parts.SIZES)),
        ),
        graph(
            "Unwanted results",
            "The mean number of duplicate, forbidden and flagged results in an answer.",
            units.Short,
            _means(_of_kind(*parts.HIGHER_IS_BETTER, RETRIES, operator="!~")),
        ),
        graph(
            "Score of the first result",
            "The retriever's own score. A step often means a new model or a new index.",
            units.NoUnit,
            _means(_of_kind(TOP_SCORE)),
        ),
    ]
    return [panel.span(8) for panel in panels]


def _service() -> list[timeseries.Panel]:
    requests = f"max by (monitor) (increase({series(names.REQUESTS, MONITOR)}[1h]))"
    return [
        graph(
            "Latency",
            "Percentiles of each stage's time to answer.",
            units.Seconds,
            _lines(names.LATENCY, "stage, percentile", "{{stage}} p{{percentile}}"),
        ).span(8),
        graph(
            "Queries by outcome",
            "Failed queries have no score. Those answered in part count as failed.",
            units.Short,
            _lines(names.QUERIES, "outcome", "{{outcome}}"),
            _lines(names.PARTIAL_QUERIES, "monitor", "answered in part"),
        ).span(8),
        graph(
            "Age and duration of the last run",
            "The age falls back at each run. A steady climb means that runs have stopped.",
            units.Seconds,
            trend(f"time() - {merged(names.LAST_RUN, 'monitor', MONITOR)}", "age"),
            trend(
                f"time() - {merged(names.LAST_SPOT_CHECK, 'monitor', MONITOR)}", "spot check's age"
            ),
            _lines(names.RUN_DURATION, "monitor", "duration"),
        ).span(8),
        graph(
            "Requests in the hour before",
            "What runs and spot checks sent to the retriever, retries included.",
            units.Short,
            trend(requests, "requests"),
        ),
        graph(
            "Retries",
            "The mean number of times that a query had to be sent again.",
            units.Short,
            _means(_of_kind(RETRIES)),
        ),
    ]
