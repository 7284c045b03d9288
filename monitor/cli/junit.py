"""`check`'s results as JUnit XML, and its words for a rule that did not pass."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from monitor.alerting.messages import breach_details, failure_lines
from monitor.cli.output import printable
from monitor.model.errors import Problem
from monitor.model.rule import Rule, RuleStatus, Verdict
from monitor.model.run import RunResult, inconclusive_reason

_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_report(
    results: Mapping[str, RunResult],
    not_run: Mapping[str, list[Problem]],
    *,
    recorded: bool,
) -> str:
    """A suite per monitor and a case per rule. It is red exactly when the exit status is not 0."""
    root = Element("testsuites", name="retrieval-monitor")
    for name, result in results.items():
        suite = SubElement(root, "testsuite", name=printable(name))
        suite.set("time", f"{result.run.duration:.3f}")
        answering = _add_case(suite, "retriever is available")
        if result.unavailable:
            message = f"{result.counts.failed} queries failed"
            _mark(answering, "error", message, failure_lines(result))
        elif reason := inconclusive_reason(result.counts, all_empty=result.run.all_empty):
            _mark(_add_case(suite, "answers can be judged"), "error", reason, list(result.notes))
        for rule, status in result.rules:
            _add_rule(suite, rule, status, rule_details(rule, status, result), recorded=recorded)
    for name, problems in not_run.items():
        case = _add_case(SubElement(root, "testsuite", name=printable(name)), "monitor can be run")
        _mark(case, "error", "it was not run", list(map(str, problems)))
    for element in (root, *root):
        for total, tag in _TOTALS.items():
            element.set(total, str(sum(1 for _ in element.iter(tag))))
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode") + "\n"


def rule_details(rule: Rule, status: RuleStatus, result: RunResult) -> list[str]:
    """Why a rule did not pass."""
    if status.verdict is Verdict.BREACH:
        return breach_details(rule, status, result)
    return [status.reason] if status.reason and status.verdict is not Verdict.PASS else []


def learning_advice(*, recorded: bool) -> str:
    if recorded:
        return (
            "This run is stored, and the next is compared with it. Learning does not fail --record."
        )
    return (
        "no_regression has too few stored runs to compare with, so check exits 3 instead of 0. "
        "Store runs with `run` or `check --record`, which exits 0 while it learns."
    )


def _add_rule(
    suite: Element, rule: Rule, status: RuleStatus, details: list[str], *, recorded: bool
) -> None:
    case = _add_case(suite, f"{rule.name} ({rule.severity})")
    measured = "" if status.value is None else f", measured {rule.expect.format(status.value)}"
    message = f"{status.verdict}: {rule.expect}{measured}"
    if status.verdict is Verdict.LEARNING:
        advice = learning_advice(recorded=recorded)
        _mark(case, "skipped" if recorded else "error", message, [*details, advice])
    elif status.verdict is not Verdict.PASS:
        _mark(case, "failure" if status.verdict is Verdict.BREACH else "error", message, details)


def _add_case(suite: Element, name: str) -> Element:
    return SubElement(suite, "testcase", classname=suite.attrib["name"], name=printable(name))


def _mark(case: Element, tag: str, message: str, lines: list[str]) -> None:
    SubElement(case, tag, message=printable(message)).text = "\n".join(map(printable, lines))
