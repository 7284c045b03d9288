"""What `validate` tells about a sound config."""

from dataclasses import dataclass
from datetime import datetime

from monitor.cli.output import NOTHING, Styled, counted, number, print_line, print_table
from monitor.cli.scores import mean_ceilings
from monitor.config.load import LoadedConfig
from monitor.config.models import Monitor
from monitor.judgments.advice import weaknesses
from monitor.model.judgments import Judgments
from monitor.model.rule import Rule
from monitor.model.schedule import Every, Schedule
from monitor.slo.feasibility import rule_ceiling
from monitor.text import format_duration, some


@dataclass(frozen=True)
class JudgmentsSummary:
    files: list[str]
    format: str
    queries: int
    judged: int
    relevant: int
    fields: list[str]
    skipped: list[str]


@dataclass(frozen=True)
class RuleSummary:
    name: str
    expect: str
    severity: str
    ceiling: str | None


@dataclass(frozen=True)
class MonitorSummary:
    name: str
    judgments: JudgmentsSummary
    depths: dict[str, int]
    ceilings: dict[str, float]
    rules: list[RuleSummary]
    schedule: str
    next_runs: list[datetime]
    advice: list[str]


@dataclass(frozen=True)
class Summary:
    config: str
    monitors: list[MonitorSummary]
    receivers: list[str]
    warnings: list[str]


def summarise(config: LoadedConfig, monitor_name: str | None, now: datetime) -> Summary:
    return Summary(
        config=str(config.path),
        monitors=[_monitor(config, monitor, now) for monitor in config.select(monitor_name)],
        receivers=[receiver.route.receiver for receiver in config.receivers],
        warnings=list(map(str, config.warnings)),
    )


def _monitor(config: LoadedConfig, monitor: Monitor, now: datetime) -> MonitorSummary:
    judgments = monitor.judgments
    next_runs = [now := monitor.schedule.after(now) for _ in range(3)]
    best = mean_ceilings(judgments, monitor.measures)
    return MonitorSummary(
        name=monitor.name,
        judgments=_judgments(monitor, config.origins[monitor.name].format),
        depths={stage.name or "final": stage.depth for stage in monitor.stages},
        ceilings={str(measure): value for measure, value in best.items()},
        rules=[_rule(rule, judgments) for rule in monitor.rules],
        schedule=_schedule(monitor.schedule),
        next_runs=next_runs,
        advice=weaknesses(judgments),
    )


def _judgments(monitor: Monitor, file_format: str) -> JudgmentsSummary:
    judgments = monitor.judgments
    relevant = {query_id: len(judgments.relevant(query_id)) for query_id in judgments.query_ids}
    return JudgmentsSummary(
        files=list(map(str, monitor.judgment_files)),
        format=file_format,
        queries=len(judgments.queries),
        judged=sum(map(len, judgments.grades.values())),
        relevant=sum(relevant.values()),
        fields=sorted({name for query in judgments.queries for name in query.fields}),
        skipped=[query_id for query_id, count in relevant.items() if not count],
    )


def _rule(rule: Rule, judgments: Judgments) -> RuleSummary:
    ceiling = rule_ceiling(rule, judgments)
    shown = None if ceiling is None else rule.expect.format(ceiling)
    return RuleSummary(rule.name, str(rule.expect), rule.severity, shown)


def _schedule(schedule: Schedule) -> str:
    if isinstance(schedule, Every):
        return f"every {format_duration(schedule.interval)}"
    return f"cron {schedule.expression} ({schedule.zone})"


def print_summary(summary: Summary) -> None:
    for monitor in summary.monitors:
        _print_monitor(monitor)
        print_line()
    receivers = ", ".join(summary.receivers) or "no receiver; add `alerts` to be told of a breach"
    print_line(f"Alerts go to {receivers}.")
    print_line(Styled(f"{summary.config} is valid.", "green"))


def _print_monitor(monitor: MonitorSummary) -> None:
    read = monitor.judgments
    facts = {
        "judgments": f"{', '.join(read.files)} ({read.format})",
        "read": f"{counted(read.queries, 'query', 'queries')}, "
        f"{counted(read.judged, 'judgment')}, {read.relevant:,} relevant",
        "fields": some(read.fields, 20),
        "skipped": read.skipped and f"{some(read.skipped, 10)} (nothing relevant)",
        "depth": ", ".join(f"{stage} {depth}" for stage, depth in monitor.depths.items()),
        "schedule": monitor.schedule,
        "next runs": ", ".join(f"{run:%Y-%m-%d %H:%M:%S}" for run in monitor.next_runs) + " UTC",
    }
    print_line(Styled(monitor.name, "bold"))
    for name, fact in facts.items():
        if fact:
            print_line(Styled(f"  {name:<11}", "dim"), fact)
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
