"""A run that has just been made, as `check --html` and the API's run call show it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from monitor.analysis.lookup import lead_measure
from monitor.analysis.rankings import side_by_side
from monitor.config.models import Config, Monitor
from monitor.model.cause import Cause
from monitor.model.diagnosis import Diagnosis
from monitor.model.errors import Problem
from monitor.model.incident import describe_coverage
from monitor.model.rule import Rule
from monitor.model.run import RunResult
from monitor.web.breakdown import (
    query_table,
    score_breakdown,
)
from monitor.web.context import RequestContext
from monitor.web.render import render_file
from monitor.web.summary import run_summary
from monitor.web.views.evidence import Evidence, gather_evidence

_QUERIES_SHOWN = 5
_ROWS_SHOWN = 100


def check_report(
    config: Config, results: Mapping[str, RunResult], problems: Sequence[Problem], now: datetime
) -> str:
    """The HTML file of `check --html`. `problems` kept other monitors from being run."""
    context = RequestContext(config, now, {"limit": str(_ROWS_SHOWN)})
    sections = [_section(context, config.one(name), result) for name, result in results.items()]
    return render_file("report.html", now, {"monitors": sections, "problems": problems})


def run_outcome(monitor: Monitor, result: RunResult) -> dict[str, object]:
    """What a deploy hook needs to know, in the keys of `check --json`."""
    summary = run_summary(monitor, result).as_json()
    del summary["started_at"]
    return summary | {
        "alerts": [alert.labels for alert in result.firing],
        "cause": next((diagnosis.sentence for _, diagnosis in _diagnosed(result)), None),
    }


def _section(context: RequestContext, monitor: Monitor, result: RunResult) -> dict[str, object]:
    measure = lead_measure(monitor)
    return {
        "standing": run_summary(monitor, result),
        "evidence": _evidence(result),
        "spread": score_breakdown(context, result, measure, monitor.rules),
        "table": query_table(context, result, measure),
    }


def _diagnosed(result: RunResult) -> list[tuple[Rule, Diagnosis]]:
    """One rule for each cause. Those with a good run to compare with know more, and come first."""
    found = [(r, result.diagnoses[r.key]) for r, _ in result.rules if r.key in result.diagnoses]
    by_cause: dict[Cause, tuple[Rule, Diagnosis]] = {}
    for rule, diagnosis in sorted(found, key=lambda pair: pair[1].before is None):
        by_cause.setdefault(diagnosis.cause, (rule, diagnosis))
    return list(by_cause.values())


def _evidence(result: RunResult) -> dict[str, Evidence]:
    run = result.run
    known, found = result.run.documents, {}
    for rule, diagnosis in _diagnosed(result):
        measure = rule.expect.measure
        worst = [query.query_id for query in diagnosis.queries[:_QUERIES_SHOWN]]
        queries = side_by_side(None, run, measure, worst, lambda _: known)
        evidence = gather_evidence(diagnosis, measure.k, None, run, queries, lambda _: known)
        covers = describe_coverage(result.faults[rule.key].covers)
        found[rule.name] = replace(evidence, covers=covers)
    return found
