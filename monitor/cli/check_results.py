"""What `check` found, for programs: a status, an exit status and JSON."""

from collections.abc import Iterable

from monitor.cli.output import ExitStatus
from monitor.cli.scores import scores_as_json
from monitor.cycle import RunReport
from monitor.model.rule import Verdict
from monitor.model.run import RuleResult

_WORST_FIRST = (Verdict.BREACH, Verdict.UNKNOWN, Verdict.LEARNING)


def status(report: RunReport) -> Verdict:
    verdicts = {result.verdict for result in report.assessment.results}
    if report.unavailable or not (verdicts or report.assessment.counts.scored):
        verdicts.add(Verdict.UNKNOWN)
    return next((verdict for verdict in _WORST_FIRST if verdict in verdicts), Verdict.PASS)


def exit_status(reports: Iterable[RunReport], *, recorded: bool) -> ExitStatus:
    statuses = set(map(status, reports))
    if Verdict.BREACH in statuses:
        return ExitStatus.BREACH
    # A gate with no history to compare with has checked nothing, so it is not green.
    if Verdict.UNKNOWN in statuses or (Verdict.LEARNING in statuses and not recorded):
        return ExitStatus.UNKNOWN
    return ExitStatus.PASS


def as_json(report: RunReport) -> dict[str, object]:
    assessment = report.assessment
    return {
        "name": report.monitor.name,
        "status": status(report),
        "queries": assessment.counts._asdict(),
        **scores_as_json(report.monitor.judgments, assessment.scores, assessment.means),
        "rules": [_rule_as_json(result, report) for result in assessment.results],
        "alerts": [dict(alert.labels) for alert in report.firing],
        "unavailable": report.unavailable,
        "failures": dict(assessment.failures),
        "notes": assessment.notes,
        "run_id": report.run_id,
    }


def _rule_as_json(result: RuleResult, report: RunReport) -> dict[str, object]:
    rule = result.rule
    return {
        "name": rule.name,
        "expect": str(rule.expect),
        "verdict": result.verdict,
        "value": result.value,
        "severity": rule.severity,
        "ceiling": result.ceiling,
        "reason": result.reason,
        "groups": [group._asdict() for group in result.groups],
        "worst": [{"query_id": query_id, "value": value} for query_id, value in result.worst],
        "diagnosis": report.diagnoses.get(rule.key),
    }
