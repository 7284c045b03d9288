"""`validate`: all that can be checked with no network."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

import click

from monitor.cli.options import config_argument, json_option, monitor_option
from monitor.cli.output import (
    NOTHING,
    Styled,
    number,
    print_json,
    print_line,
    print_table,
    warn,
)
from monitor.cli.scores import mean_ceilings
from monitor.config.load import load_config, unreachable
from monitor.config.models import Config, Monitor
from monitor.judgments.advice import weaknesses
from monitor.model.errors import InputError
from monitor.model.rule import Rule
from monitor.model.schedule import Every, slots_per_day, utc_now
from monitor.model.spot_check import describe_load, requests_per_month
from monitor.retrievers.base import RetrieverSettings
from monitor.slo.feasibility import rule_ceiling
from monitor.text import counted, format_duration, format_size, format_time, listed

# As SQLite stores them: an answer whose ranking has changed, and a hit's text of a few sentences.
_ANSWER_BYTES = 60
_TEXT_BYTES = 400


@click.command()
@config_argument
@monitor_option
@json_option
def validate(config_path: Path, monitor: str | None, as_json: bool) -> None:
    """Check a config and its judgments, with no network.

    Shows what was read, the best scores that the judgments allow, what makes them weak, the
    next run times, the requests a month and how fast the database may grow. Unset environment
    variables only warn.
    """
    config = load_config(config_path, strict_secrets=False)
    warn(*config.warnings)
    if problems := unreachable(config, monitor):
        raise InputError(*problems)
    monitors = [_monitor(each, utc_now()) for each in config.select(monitor)]
    summary = {
        "config": str(config.path),
        "monitors": monitors,
        "receivers": [receiver.route.receiver for receiver in config.receivers],
        "warnings": list(map(str, config.warnings)),
        "retention": format_duration(config.retention) if config.retention else None,
    }
    if as_json:
        print_json(summary)
    else:
        _print_summary(config, monitors)


@dataclass(frozen=True)
class _JudgmentFacts:
    files: list[str]
    format: str
    queries: int
    judged: int
    relevant: int
    passages: int
    fields: list[str]
    skipped: list[str]
    live: list[str]


@dataclass(frozen=True)
class _RuleFacts:
    name: str
    expect: str
    severity: str
    ceiling: str | None


@dataclass(frozen=True)
class _MonitorFacts:
    name: str
    judgments: _JudgmentFacts
    depths: dict[str, int]
    ceilings: dict[str, float]
    rules: list[_RuleFacts]
    schedule: str
    next_runs: list[datetime]
    advice: list[str]
    most_bytes_per_day: int
    requests_per_month: int
    searches_per_month: int


def _monitor(monitor: Monitor, now: datetime) -> _MonitorFacts:
    judgments = monitor.judgments
    next_runs = [now := monitor.schedule.after(now) for _ in range(3)]
    best = {} if monitor.live else mean_ceilings(judgments, monitor.measures)
    runs_per_day = slots_per_day(monitor.schedule, now)
    per_month = partial(
        requests_per_month, runs_per_day, monitor.spot_check, len(judgments.queries)
    )
    asked = [one.settings for one in monitor.stages if isinstance(one.settings, RetrieverSettings)]
    return _MonitorFacts(
        name=monitor.name,
        judgments=_judgments(monitor),
        depths={stage.name or "final": stage.depth for stage in monitor.stages},
        ceilings={str(measure): value for measure, value in best.items()},
        rules=[_rule(rule, monitor) for rule in monitor.rules],
        schedule=_schedule(monitor),
        next_runs=next_runs,
        advice=[] if monitor.live else weaknesses(judgments),
        most_bytes_per_day=_most_bytes_per_day(monitor, runs_per_day),
        requests_per_month=sum(per_month(one.batch_size) for one in asked),
        searches_per_month=per_month() * len(asked),
    )


def _most_bytes_per_day(monitor: Monitor, runs_per_day: float) -> int:
    """An estimate for a retriever whose rankings and texts differ in every run."""
    per_query = sum(
        _ANSWER_BYTES + (stage.depth * _TEXT_BYTES if stage.settings.text else 0)
        for stage in monitor.stages
    )
    return round(per_query * len(monitor.judgments.queries) * runs_per_day)


def _judgments(monitor: Monitor) -> _JudgmentFacts:
    judgments = monitor.judgments
    live = monitor.live.live_sources if monitor.live else []
    relevant = {query_id: len(judgments.relevant(query_id)) for query_id in judgments.query_ids}
    return _JudgmentFacts(
        files=list(map(str, monitor.judgment_files)),
        format=monitor.judgments_format,
        queries=len(judgments.queries),
        judged=sum(map(len, judgments.grades.values())),
        relevant=sum(relevant.values()),
        passages=sum(map(len, judgments.passages.values())),
        fields=sorted({name for query in judgments.queries for name in query.fields}),
        skipped=[q for q, count in relevant.items() if not count and q not in judgments.passages]
        if any(measure.needs_judgments for measure in monitor.measures)
        else [],
        live=[f"{source.name}, every {format_duration(source.refresh)}" for source in live],
    )


def _rule(rule: Rule, monitor: Monitor) -> _RuleFacts:
    ceiling = None if monitor.live else rule_ceiling(rule, monitor.judgments)
    shown = None if ceiling is None else rule.expect.format(ceiling)
    return _RuleFacts(rule.name, str(rule.expect), rule.severity, shown)


def _schedule(monitor: Monitor) -> str:
    schedule, spot = monitor.schedule, monitor.spot_check
    checks = f", with a spot check every {format_duration(spot.schedule.interval)}" if spot else ""
    if isinstance(schedule, Every):
        return f"every {format_duration(schedule.interval)}{checks}"
    return f"cron {schedule.expression} ({schedule.zone}){checks}"


def _print_summary(config: Config, monitors: list[_MonitorFacts]) -> None:
    for monitor in monitors:
        _print_monitor(monitor)
        print_line()
    names = ", ".join(receiver.route.receiver for receiver in config.receivers)
    receivers = names or "no receiver; add `alerts` to be told of a breach"
    print_line(f"Alerts go to {receivers}.")
    if config.retention:
        print_line(f"Runs are kept for {format_duration(config.retention)}.")
    else:
        print_line("Runs are kept for ever; set `retention: 90d` to limit the database's size.")
    print_line(Styled(f"{config.path} is valid.", "green"))


def _print_monitor(monitor: _MonitorFacts) -> None:
    read = monitor.judgments
    counts = [counted(read.queries, "query")]
    if read.judged or not read.passages:
        counts += [counted(read.judged, "judgment"), f"{read.relevant:,} relevant"]
    if read.passages:
        counts.append(counted(read.passages, "passage"))
    growth = f"up to about {format_size(monitor.most_bytes_per_day)} a day, if every answer changes"
    load = describe_load(monitor.requests_per_month, monitor.searches_per_month)
    facts = {
        "judgments": read.files and f"{', '.join(read.files)} ({read.format})",
        "read": read.files and ", ".join(counts),
        "live": read.live and f"{'; '.join(read.live)} (not asked; `check` does that)",
        "fields": listed(read.fields, 20),
        "skipped": read.skipped and f"{listed(read.skipped, 10)} (nothing relevant)",
        "depth": ", ".join(f"{stage} {depth}" for stage, depth in monitor.depths.items()),
        "schedule": monitor.schedule,
        "next runs": ", ".join(map(format_time, monitor.next_runs)),
        "sends": read.files and load + (", and more for live queries" if read.live else ""),
        "stores": read.files and growth,
    }
    print_line(Styled(monitor.name, "bold"))
    for name, fact in facts.items():
        if fact:
            print_line(Styled(f"  {name:<11}", "dim"), fact)
    if monitor.ceilings:
        print_line()
        print_table(["measure", "ceiling"], [(m, number(v)) for m, v in monitor.ceilings.items()])
    if monitor.rules:
        print_line()
        rows = [(r.name, r.expect, r.severity, r.ceiling or NOTHING) for r in monitor.rules]
        print_table(["rule", "expects", "severity", "ceiling"], rows, left=(0, 1, 2))
    if monitor.advice:
        print_line()
    for advice in monitor.advice:
        print_line(Styled("advice: ", "yellow"), advice)
