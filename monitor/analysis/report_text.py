"""A report's sentences and tables, which the terminal, Markdown and HTML all show."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from monitor.analysis.report import (
    LEAST_COVERAGE,
    IncidentReport,
    MonitorReport,
    RuleReport,
    ScoreReport,
    is_fault,
)
from monitor.analysis.table import NOTHING, Styled, Table, number
from monitor.model.incident import Deploy
from monitor.text import counted, format_duration, format_time

_STYLES = {"met": "green", "unknown": "yellow", "missed": "bold red"}
_INCIDENTS_SHOWN, _DEPLOYS_SHOWN = 50, 20
# A trend is drawn over at least this share of its top, so that noise looks flat.
_LEAST_RANGE = 0.1
_BARS = "▁▂▃▄▅▆▇█"


def period_line(start: datetime, end: datetime) -> str:
    span = f"From {_when(start)} to {_when(end)}"
    return f"{span}, compared with the {format_duration(end - start)} before"


def summary(report: MonitorReport, end: datetime) -> str:
    """The period in a few sentences."""
    return " ".join(_sentences(report, end))


def _sentences(report: MonitorReport, end: datetime) -> Iterator[str]:
    incidents = _faults(report)
    if not report.scores:
        yield "Nothing was scored in this period."
    else:
        lead = report.scores[0]
        yield f"{lead.measure} averaged {lead.mean:.3f}{_compared(lead)}."
    if incidents or report.runs:
        count = counted(len(incidents), "incident") if incidents else "No incidents"
        before = report.previous_incidents
        still = sum(one.ended_at is None or one.ended_at > end for one in incidents)
        yield (
            f"{count}{'' if before is None else f' ({before:,} in the period before)'}"
            f"{f', {still:,} still open' if still else ''}."
        )
    statuses = [rule.objective.status for rule in report.rules if rule.objective]
    if statuses:
        tally = (f"{statuses.count(status)} {status}" for status in dict.fromkeys(statuses))
        yield f"Objectives: {', '.join(tally)}."


def _faults(report: MonitorReport) -> list[IncidentReport]:
    return [incident for incident in report.incidents if is_fault(incident.alertname)]


def _compared(score: ScoreReport) -> str:
    if score.change is None:
        return ""
    if not round(score.change, 3):
        return ", as in the period before"
    return f", {'up' if score.change > 0 else 'down'} {abs(score.change):.3f} on the period before"


def score_table(report: MonitorReport) -> Table:
    headers = ["measure", "average", "before", "change", "lowest", "latest", "trend"]
    rows = [
        [
            score.measure,
            *(number(value, 3) for value in (score.mean, score.previous)),
            NOTHING if score.change is None else f"{round(score.change, 3) + 0.0:+.3f}",
            *(number(value, 3) for value in (score.lowest, score.latest)),
            "".join(" " if at is None else _BARS[round(at * 7)] for at in heights(score.trend)),
        ]
        for score in report.scores
    ]
    since = report.first_run_at
    note = f"From {counted(report.runs, 'run')}, since {_when(since)}." if since else ""
    if report.judgments_changed:
        note += " The judgments changed meanwhile, which moves scores too."
    return Table(headers, rows, (0, 6), "Scores", note)


def trend_range(trend: Sequence[float | None]) -> tuple[float, float]:
    known = [value for value in trend if value is not None]
    top = max(known) or 1.0
    return min(*known, top * (1 - _LEAST_RANGE)), top


def heights(trend: Sequence[float | None]) -> list[float | None]:
    """Each value's place in `trend_range`, from 0 to 1."""
    bottom, top = trend_range(trend)
    return [None if value is None else (value - bottom) / (top - bottom) for value in trend]


def other_tables(report: MonitorReport) -> list[Table]:
    """Those after the scores, leaving out any that has no rows."""
    tables = (
        _objectives(report),
        _incidents(report),
        _accepted(report),
        _deploys(report),
        _rules(report),
    )
    return [table for table in tables if table.rows]


def _objectives(report: MonitorReport) -> Table:
    rows = [
        [
            rule.title,
            f"{aim.target * 100:g}%",
            Styled(aim.status, _STYLES[aim.status]),
            *map(_percent, (rule.compliance, rule.coverage, aim.budget_left)),
        ]
        for rule in report.rules
        if (aim := rule.objective)
    ]
    headers = ["rule", "objective", "status", "compliance", "coverage", "budget left"]
    note = f"It takes {LEAST_COVERAGE:.0%} coverage of the period to meet an objective."
    return Table(headers, rows, (0, 2), "Objectives", note)


def _incidents(report: MonitorReport) -> Table:
    incidents = _faults(report)
    shown = incidents[-_INCIDENTS_SHOWN:]
    headers = ["began", "lasted", "severity", "after deploy", "what happened"]
    rows = [_incident_row(incident, report.name) for incident in shown]
    return Table(headers, rows, (0, 2, 3, 4), "Incidents", _earlier(incidents, shown))


def _incident_row(incident: IncidentReport, monitor: str) -> list[object]:
    ended_at, began_at = incident.recovered_at, incident.began_at
    story = incident.summary.removeprefix(f"{monitor}: ")
    if incident.rules[1:]:
        story += f", and {counted(len(incident.rules) - 1, 'more rule')}"
    return [
        Styled(_when(began_at), link=incident.link),
        _lasted((ended_at - began_at).total_seconds()) if ended_at else Styled("ongoing", "red"),
        incident.severity,
        incident.deploy.label if incident.deploy else NOTHING,
        f"{story}. {incident.cause}".rstrip(),
    ]


def _accepted(report: MonitorReport) -> Table:
    rows = [
        [_when(one.accepted_at), one.run_id, ", ".join(one.subjects), one.reason or NOTHING]
        for one in report.accepted
    ]
    return Table(
        ["accepted", "run", "new normal of", "reason"], rows, (0, 2, 3), "Accepted changes"
    )


def _deploys(report: MonitorReport) -> Table:
    def identity(deploy: Deploy) -> tuple[datetime, str]:
        return deploy.deployed_at, deploy.label

    blamed = {identity(incident.deploy) for incident in _faults(report) if incident.deploy}
    shown = report.deploys[-_DEPLOYS_SHOWN:]
    rows = [
        [_when(one.deployed_at), one.label, "an incident" if identity(one) in blamed else NOTHING]
        for one in shown
    ]
    headers = ["deployed", "label", "followed by"]
    return Table(headers, rows, (0, 1, 2), "Deploys", _earlier(report.deploys, shown))


def _rules(report: MonitorReport) -> Table:
    headers = ["rule", "severity", "compliance", "before", "coverage", "breached", "incidents"]
    note = "Compliance is the passing share of the measured time, and coverage the share measured."
    return Table([*headers, "firing"], list(map(_rule_row, report.rules)), (0, 1), "Rules", note)


def _rule_row(rule: RuleReport) -> list[str]:
    return [
        rule.title,
        rule.severity,
        *map(_percent, (rule.compliance, rule.previous_compliance, rule.coverage)),
        _lasted(rule.breached_seconds),
        f"{rule.incidents:,}",
        _lasted(rule.firing_seconds),
    ]


def _earlier(everything: Sequence[object], shown: Sequence[object]) -> str:
    left_out = len(everything) - len(shown)
    return f"And {left_out:,} before these; --json lists all." if left_out else ""


def _percent(share: float | None) -> str:
    """Rounded down, so that a near miss never reads as 100% or as the objective itself."""
    return NOTHING if share is None else f"{math.floor(round(share * 10_000, 6)) / 100:.2f}%"


def _lasted(seconds: float) -> str:
    return format_duration(timedelta(seconds=seconds)) if seconds else "0s"


def _when(moment: datetime) -> str:
    return format_time(moment, seconds=False)
