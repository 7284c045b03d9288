"""The config's keys. The docstrings become the JSON Schema's descriptions."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, GetJsonSchemaHandler, TypeAdapter
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema

from monitor.config.judge import JudgeSettings
from monitor.config.values import (
    Address,
    AnyCaseSeverity,
    CronExpression,
    Labels,
    Link,
    Moment,
    Name,
    RunCount,
    Zone,
)
from monitor.delivery.heartbeat import HeartbeatSettings
from monitor.delivery.senders.kinds import AnySender
from monitor.live_sources import AnySource, RetiredFeed
from monitor.model.measure import DEFAULT_MEASURES
from monitor.retrievers.kinds import AnyRetriever
from monitor.retrievers.reading import DerivedSettings
from monitor.settings import Duration, OneOrMore, Ratio, Settings

DEEPEST = 10_000
Depth = Annotated[int, Field(ge=1, le=DEEPEST)]


@dataclass(frozen=True, eq=False)
class ValidatedSeparately:
    """Marks a key that is validated on its own, so that one part's error hides no other's."""

    shape: Any

    def __get_pydantic_json_schema__(
        self, _: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        return handler(TypeAdapter(self.shape).core_schema)


class Labelled(Settings):
    labels: Labels = Field(default_factory=dict)
    """Labels for every alert. A rule's override its monitor's, which override the config's."""
    runbook: Link | None = None
    """A link that every alert carries. A rule's overrides its monitor's, and so on."""


class RuleSection(Labelled):
    expect: str
    """What must hold, such as `precision@3 >= 0.9`."""
    name: Name | None = None
    """The name in alerts and history. Default: the expression without its threshold."""
    severity: AnyCaseSeverity | None = None
    """Default: critical, but warning for `no_regression` and `stays_fresh`."""
    by: Name | None = None
    """A field of the queries. Each of its groups must pass."""
    where: dict[str, OneOrMore] = Field(default_factory=dict)
    """Only the queries whose fields have these values."""
    only_with: Literal["ids", "passages"] | None = None
    """In a shared rule file: leave the rule out for a monitor that is not judged by these."""
    fire_after: RunCount | None = None
    """Breaches in a row that fire the alert. Default: the monitor's."""
    clear_after: RunCount | None = None
    """Passes in a row that resolve the alert. Default: the monitor's."""
    objective: Ratio | None = None
    """The share of time for which the rule should pass, such as 99%."""
    window: Duration = timedelta(days=30)
    """The period that `objective` covers. Default: 30d."""


class RuleFile(Settings):
    rules: Annotated[Any, ValidatedSeparately(list[str | RuleSection])]
    """A list of rules, as in a monitor."""


class StageSection(Settings):
    depth: Depth | None = None
    """How many results to ask this stage for. Default: the monitor's."""


def _sample_size(value: object) -> object:
    """A share is kept as a number under 1, so 100% would read as one query."""
    if isinstance(value, str) and value.endswith("%"):
        with suppress(ValueError):
            if 0 < (percent := float(value[:-1])) < 100:
                return percent / 100
        raise ValueError("write a share between 0% and 100%, such as 10%, or a number of queries")
    return value


class SpotCheckSection(Settings):
    every: Duration = timedelta(minutes=5)
    """The time between spot checks. Default: 5m."""
    queries: Annotated[
        Annotated[float, Field(gt=0, allow_inf_nan=False)],
        BeforeValidator(_sample_size, json_schema_input_type=float | str),
    ] = 0.1
    """How many queries each one asks: a share such as 10%, or a number. Default: 10%."""


class MonitorSection(Labelled):
    name: Name
    """The monitor's name in alerts, metrics and history."""
    previous_names: OneOrMore = ()
    """Names that it had before. It takes over their history, budgets and alerts."""
    judgments: Annotated[Any, ValidatedSeparately(str | AnySource | list[str | AnySource])]
    """A file of judged queries, a `url` or an `sql` statement that gives them, or a list."""
    retired: Annotated[Any, ValidatedSeparately(str | list[str] | RetiredFeed)] = None
    """Ids of documents that no longer exist: a list, a file of them, a `url` or `sql`."""
    retriever: Annotated[Any, ValidatedSeparately(AnyRetriever)] = None
    """Where to send the queries."""
    stages: Annotated[Any, ValidatedSeparately(dict[str, AnyRetriever | DerivedSettings])] = None
    """Instead of `retriever`: the stages of a pipeline by name, first to last."""
    every: Duration = timedelta(minutes=5)
    """The time between runs. Default: 5m."""
    cron: CronExpression | None = None
    """Instead of `every`: five cron fields, or @hourly, @daily, @weekly, @monthly or @yearly."""
    timezone: Zone | None = None
    """The time zone of `cron`, such as Europe/Berlin. Default: UTC."""
    spot_check: SpotCheckSection | None = None
    """Between runs, ask a few queries, and start a run at once if their answers have changed."""
    judge: JudgeSettings | None = None
    """A model that grades new results between runs."""
    depth: Depth = 10
    """How many results to ask for; raised to what the measures need."""
    measures: OneOrMore = DEFAULT_MEASURES
    """What to score. Those that rules name are added."""
    flags: dict[str, str] = Field(default_factory=dict)
    """Named tests of a hit, in JMESPath over `hit`, `query` and `fields`. Each is a measure."""
    rules: Annotated[Any, ValidatedSeparately(list[str | RuleSection])] = None
    """What must hold: expressions such as `precision@3 >= 0.9`, or mappings with `expect`."""
    rule_files: Annotated[Any, ValidatedSeparately(str | list[str])] = None
    """Paths of files that hold more rules, or names of shipped packs such as `rag`."""
    fire_after: RunCount = 2
    """Bad runs in a row that fire an alert."""
    clear_after: RunCount = 2
    """Good runs in a row that resolve an alert."""
    recheck: Duration = timedelta(minutes=2)
    """How soon to run again while an alert is unsettled. Default: 2m."""
    max_failed: Ratio = 0.05
    """The share of queries that may fail before the retriever counts as unavailable."""
    deadline: Duration | None = None
    """The longest that a run may take. Default: the time between runs, but at least 1m."""


class WindowSection(Settings):
    start: Moment | None = None
    """When a single window opens, such as 2030-01-31 22:00."""
    end: Moment | None = None
    """When a single window closes."""
    cron: CronExpression | None = None
    """When a repeating window opens."""
    duration: Duration | None = None
    """How long the window stays open."""
    timezone: Zone | None = None
    """The time zone of `cron`, and of times that name none. Default: UTC."""
    monitors: OneOrMore = ()
    """The monitors whose alerts wait. Default: all."""
    match: dict[str, OneOrMore] = Field(default_factory=dict)
    """Only the alerts whose labels have these values."""
    reason: str = ""
    """Why paging waits."""


class IncludedFile(Labelled):
    """A file with more monitors and receivers."""

    monitors: Annotated[Any, ValidatedSeparately(list[MonitorSection])] = None
    """A list of what to watch, each with a name, judgments and a retriever."""
    alerts: Annotated[Any, ValidatedSeparately(list[AnySender])] = None
    """Where alerts go."""


class ConfigFile(IncludedFile):
    """A retrieval-monitor config."""

    id: Name | None = None
    """Tells this config from others that share its database. Default: the file's name."""
    previous_ids: OneOrMore = ()
    """Ids of the configs that its monitors belonged to before. It takes the monitors over."""
    include: OneOrMore = ()
    """Files with more `monitors` and `alerts`, such as `teams/*.yaml`."""
    database: Annotated[str, Field(min_length=1)] = "sqlite:///monitor.db"
    """`sqlite:///path`, relative to this file, or `postgresql://user:password@host/name`."""
    listen: Address = ("127.0.0.1", 9873)
    """The host:port that serves metrics, health and pages. Default: 127.0.0.1:9873."""
    external_url: Link | None = None
    """The address at which people reach the pages, for the links in alerts."""
    password: Annotated[str, Field(min_length=1)] | None = None
    """The password for the pages and the API, which need one beyond loopback."""
    rater_password: Annotated[str, Field(min_length=1)] | None = None
    """A second password, which opens the rating page and nothing else."""
    retention: Duration | None = None
    """How long to keep runs. Default: for ever."""
    heartbeat: Annotated[Any, ValidatedSeparately(str | HeartbeatSettings)] = None
    """A URL to ping while all runs are stored on time."""
    maintenance: Annotated[Any, ValidatedSeparately(list[WindowSection])] = None
    """Times in which measuring goes on and paging waits."""
