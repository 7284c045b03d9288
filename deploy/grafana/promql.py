"""Prometheus queries, variables and tables. Every query merges the replicas."""

from collections.abc import Mapping
from string import ascii_uppercase

import parts
from grafana_foundation_sdk.builders import dashboard, prometheus, table
from grafana_foundation_sdk.models import dashboard as models
from grafana_foundation_sdk.models import units
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

from monitor.exporter import names
from monitor.exporter.names import Family
from monitor.model.rule import WORST_FIRST, Verdict

PLUGIN = "prometheus"
RULE = "monitor, rule, severity"
INCIDENT = "monitor, incident, cause"
NOT_MEASURED, NO_RULES = "not measured", "no rules"
# From best to worst.
COLOURS = {
    "pass": "green",
    NO_RULES: "text",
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
        for state in WORST_FIRST
    }
    every_rule = merged(names.RULE_INFO, RULE, *matchers)
    states[NOT_MEASURED] = f'label_replace({every_rule}, "verdict", "{NOT_MEASURED}", "", "")'
    return f" or on ({RULE}) ".join(f"{CODES[state]} * {query}" for state, query in states.items())


def status(*matchers: str) -> str:
    """Each monitor's status as the label `status`, with its code as the value."""
    states = {
        state: merged(names.MONITOR_STATUS, "monitor, status", f'status="{state}"', *matchers)
        for state in WORST_FIRST
    }
    passing = states.pop(Verdict.PASS)
    unruled = f"{passing} unless on (monitor) {series(names.RULE_INFO, *matchers)}"
    states[NO_RULES] = f'label_replace({unruled}, "status", "{NO_RULES}", "", "")'
    states[Verdict.PASS] = passing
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


def frame(uid: str, title: str, *matchers: str) -> dashboard.Dashboard:
    """`matchers` choose the monitors whose deploys and incidents are marked on the charts."""
    return (
        parts.frame(uid, title, PLUGIN)
        .with_variable(choices("job", names.BUILD_INFO.name))
        .with_variable(choices("instance", names.BUILD_INFO.name + '{job=~"$job"}'))
        .with_variable(choice("url", series(names.PAGES_INFO)).label("Pages"))
        .annotation(_deploy_marks(*matchers))
        .annotation(_incident_marks(*matchers))
    )


def _deploy_marks(*matchers: str) -> dashboard.AnnotationQuery:
    """The label goes in a tag, as Grafana reads a title or a text as HTML."""
    return (
        parts.annotation("Deploys", "purple", PLUGIN)
        .expr(f"1000 * max by (label) ({_in_step(names.DEPLOYED_AT, *matchers)})")
        .use_value_for_time(True)
        .title_format("Deploy")
        .tag_keys("label")
    )


def _incident_marks(*matchers: str) -> dashboard.AnnotationQuery:
    pages = f"max by (job, instance, url) ({_in_step(names.PAGES_INFO)})"
    # An edit of `external_url` gives two addresses for a moment, which a join would refuse.
    linked = f"on (job, instance) group_left (url) topk by (job, instance) (1, {pages})"
    return (
        parts.annotation("Incidents", "red", PLUGIN)
        .expr(f"max by ({INCIDENT}, url) ({_in_step(names.INCIDENT_INFO, *matchers)} * {linked})")
        .title_format("Incident")
        .text_format('<a href="{{url}}/incidents/{{incident}}">Open the incident</a>')
        .tag_keys("monitor,cause")
    )


def _in_step(family: Family, *matchers: str) -> str:
    """Over a month, one step of a query is longer than most incidents."""
    return f"last_over_time({series(family, *matchers)}[$__rate_interval])"


def incidents(*matchers: str) -> table.Panel:
    columns = {"Open": merged(names.INCIDENT_INFO, INCIDENT, *matchers)}
    description = "What fires now, with its likely cause. Click a row for the evidence."
    page = parts.link("Open the incident", "${url:raw}/incidents/${__data.fields.incident}")
    return listing("Open incidents", description, units.BoolYesNo, columns).data_links([page])


def in_range(counter: Family, by: str, *matchers: str, merge: str = "sum") -> str:
    return f"round({merge} by ({by}) (increase({series(counter, *matchers)}[$__range])))"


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
