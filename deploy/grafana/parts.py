"""What the dashboards share: the frame, and the kinds of panel."""

from typing import Any

from grafana_foundation_sdk.builders import common, dashboard, stat, table, timeseries
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models import dashboard as models
from grafana_foundation_sdk.models import units

from monitor.model.measure import COVERAGE, RESULTS, TOP_SCORE, TOTAL, WORDS
from monitor.scoring.measures import KINDS

SCORES = (*KINDS, COVERAGE)
SIZES = (RESULTS, WORDS, TOTAL)
# The other measures count what should not happen. They include flags, which the user names.
HIGHER_IS_BETTER = (*SCORES, *SIZES, TOP_SCORE)
TAG = "retrieval-monitor"
Target = Builder[Any]


def data_source(plugin: str) -> options.DataSourceRef:
    # Provisioning does not fill in `__inputs`, so the data source is a variable.
    return options.DataSourceRef(type_val=plugin, uid="${datasource}")


def frame(uid: str, title: str, plugin: str) -> dashboard.Dashboard:
    others = dashboard.DashboardLink("Retrieval").type(models.DashboardLinkType.DASHBOARDS)
    source = dashboard.DatasourceVariable("datasource").label("Data source").type(plugin)
    # Without this, Grafana takes the first source of the type, and not the default one.
    source.current(models.VariableOption(text="default", value="default"))
    return (
        dashboard.Dashboard(title)
        .uid(uid)
        .tags([TAG])
        .readonly()
        .refresh("1m")
        .time("now-24h", "now")
        .tooltip(models.DashboardCursorSync.CROSSHAIR)
        .link(others.tags([TAG]).keep_time(True))
        .with_variable(source)
    )


def variable(name: str, query: str, plugin: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(name)
        .label(name.capitalize())
        .datasource(data_source(plugin))
        .query(query)
        .definition(query)
        .refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED)
    )


def annotation(name: str, colour: str, plugin: str) -> dashboard.AnnotationQuery:
    marks = dashboard.AnnotationQuery().name(name).icon_color(colour).enable(True)
    return marks.datasource(data_source(plugin))


def graph(title: str, description: str, unit: str, *targets: Target) -> timeseries.Panel:
    """Steps, because a value stands until the next run. Gaps stay gaps."""
    legend = common.VizLegendOptions().show_legend(True).placement(options.LegendPlacement.BOTTOM)
    return (
        timeseries.Panel()
        .title(title)
        .description(description)
        .unit(unit)
        .targets(list(targets))
        .legend(legend.display_mode(options.LegendDisplayMode.LIST))
        .line_interpolation(options.LineInterpolation.STEP_AFTER)
        .span(12)
        .height(8)
    )


def fault_count(title: str, description: str, target: Target) -> stat.Panel:
    """Green only at a measured 0."""
    steps = [
        models.Threshold(color="red"),
        models.Threshold(0, "green"),
        models.Threshold(1, "red"),
    ]
    return (
        stat.Panel()
        .title(title)
        .description(description)
        .unit(units.Short)
        .with_target(target)
        .no_value("No data")
        .thresholds(dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(steps))
        .reduce_options(common.ReduceDataOptions().calcs(["last"]))
        .graph_mode(options.BigValueGraphMode.NONE)
        .height(4)
    )


def listing(title: str, description: str, unit: str, *targets: Target) -> table.Panel:
    """Grafana would apply the unit to text too, and show the query 00123 as 123."""
    return (
        table.Panel()
        .title(title)
        .description(description)
        .unit(unit)
        .override_by_field_type("string", [models.DynamicConfigValue("unit", "string")])
        .targets(list(targets))
        .span(12)
        .height(9)
    )


def link(title: str, url: str) -> dashboard.DashboardLink:
    return dashboard.DashboardLink(title).type(models.DashboardLinkType.LINK).url(url)
