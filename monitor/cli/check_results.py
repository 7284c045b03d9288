"""What `check` found, for programs: a status, an exit status and JSON."""

from collections.abc import Iterable

from monitor.cli.output import ExitStatus
from monitor.cli.scores import scores_as_json
from monitor.model.rule import Rule, RuleStatus, Verdict
from monitor.model.run import RunResult


def exit_status(results: Iterable[RunResult], *, recorded: bool) -> ExitStatus:
    statuses = {result.verdict for result in results}
    if Verdict.BREACH in statuses:
        return ExitStatus.BREACH
    # A gate with no history to compare with has checked nothing, so it is not green.
    if Verdict.UNKNOWN in statuses or (Verdict.LEARNING in statuses and not recorded):
        return ExitStatus.UNKNOWN
    return ExitStatus.PASS


def as_json(name: str, result: RunResult) -> dict[str, object]:
    return {
        "name": name,
        "status": result.verdict,
        "queries": result.counts._asdict(),
        **scores_as_json(result.run.judgments, result.scores, result.means),
        "rules": [_rule_as_json(rule, status, result) for rule, status in result.rules],
        "alerts": [dict(alert.labels) for alert in result.firing],
        "unavailable": result.unavailable,
        "failures": dict(result.failures),
        "notes": result.notes,
        "run_id": result.run.run_id or None,
    }


def _rule_as_json(rule: Rule, status: RuleStatus, result: RunResult) -> dict[str, object]:
    return {
        "name": rule.name,
        "expect": str(rule.expect),
        "verdict": status.verdict,
        "value": status.value,
        "severity": rule.severity,
        "ceiling": status.ceiling,
        "reason": status.reason,
        "groups": [group._asdict() for group in status.groups],
        "worst": [{"query_id": query_id, "value": value} for query_id, value in status.worst],
        "diagnosis": result.diagnoses.get(rule.key),
    }
