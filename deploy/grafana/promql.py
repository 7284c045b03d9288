"""Prometheus queries, variables and tables. Every query merges the replicas."""

from collections.abc import Mapping
from string import ascii_uppercase

import parts
from grafana_foundation_sdk.builders import dashboard, prometheus, table
from grafana_foundation_sdk.models import dashboard as models
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

from monitor.exporter import names
from monitor.exporter.names import Family

PLUGIN = "prometheus"
RULE = "monitor, rule, severity"
NOT_MEASURED = "not measured"
# From best to worst.
COLOURS = {
    "pass": "green",
    "learning": "blue",
    "unknown": "yellow",
    NOT_MEASURED: "orange",
    "breach": "red",
}
CODES = {state: code for code, state in enumerate(COLOURS)}


def series(family: Family, *matchers: str) -> str:
    return family.name + "{" + ", ".join(('job=~"$job"', 'instance=~"$instance"', *matchers)) + "}"


def merged(family: Family, by: str, *matchers: str) -> str:
    return f"max by ({by}) ({series(family, *matchers)})"


def verdict(*matchers: str) -> str:
    """Each rule's state as the label `verdict`, with its code as the value."""
    states = {
        state: merged(names.RULE_VERDICT, f"{RULE}, verdict", f'verdict="{state}"', *matchers)
        for state in reversed(COLOURS)
        if state != NOT_MEASURED
    }
    every_rule = merged(names.RULE_INFO, RULE, *matchers)
    states[NOT_MEASURED] = f'label_replace({every_rule}, "verdict", "{NOT_MEASURED}", "", "")'
    return f" or on ({RULE}) ".join(f"{CODES[state]} * {query}" for state, query in states.items())


def status(*matchers: str) -> str:
    """Each monitor's status as the label `status`, with its code as the value."""
    states = {
        state: merged(names.MONITOR_STATUS, "monitor, status", f'status="{state}"', *matchers)
        for state in reversed(COLOURS)
        if state != NOT_MEASURED
    }
    return " or on (monitor) ".join(f"{CODES[state]} * {query}" for state, query in states.items())


def coloured(states: Mapping[str, str]) -> list[models.ValueMap]:
    """Shows each of these values as its state, in that state's colour."""
    shown = {
        value: models.ValueMappingResult(text=state, color=COLOURS[state])
        for value, state in states.items()
    }
    return [models.ValueMap(shown)]


def trend(expression: str, legend: str) -> prometheus.Dataquery:
    return _query(expression).range().legend_format(legend)


def current(expression: str) -> prometheus.Dataquery:
    """An instant query: the last value in a range would show a dead monitor as healthy."""
    return _query(expression).instant()


def _query(expression: str) -> prometheus.Dataquery:
    return prometheus.Dataquery().datasource(parts.data_source(PLUGIN)).expr(expression)


def choice(label: str, selector: str) -> dashboard.QueryVariable:
    query = f"label_values({selector}, {label})"
    return parts.variable(label, query, PLUGIN).sort(models.VariableSort.ALPHABETICAL_ASC)


def choices(label: str, selector: str) -> dashboard.QueryVariable:
    everything = models.VariableOption(selected=True, text="All", value="$__all")
    return choice(label, selector).multi(True).include_all(True).all_value(".+").current(everything)


def frame(uid: str, title: str) -> dashboard.Dashboard:
    return (
        parts.frame(uid, title, PLUGIN)
        .with_variable(choices("job", names.BUILD_INFO.name))
        .with_variable(choices("instance", names.BUILD_INFO.name + '{job=~"$job"}'))
    )


def listing(title: str, description: str, unit: str, columns: Mapping[str, str]) -> table.Panel:
    """A table with a row for each label set, and a column for each heading's query."""
    targets = [current(query).format(PromQueryFormat.TABLE) for query in columns.values()]
    fields = [f"Value #{ref}" for ref in ascii_uppercase] if len(targets) > 1 else ["Value"]
    headings = dict(zip(fields, columns, strict=False))
    return (
        parts.listing(title, description, unit, *targets)
        .with_transformation(step("merge"))
        .with_transformation(step("organize", excludeByName={"Time": True}, renameByName=headings))
    )


def step(name: str, **options: object) -> models.DataTransformerConfig:
    return models.DataTransformerConfig(id_val=name, options=options)
