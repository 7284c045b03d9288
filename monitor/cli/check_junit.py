"""What `check` found, for a CI server: a suite per monitor and a case per rule.

The report is red exactly when the exit status is not 0.
"""

from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from monitor.cli.check_tables import failure_lines, learning_advice, rule_details
from monitor.cli.output import printable
from monitor.model.rule import Rule, RuleStatus, Verdict
from monitor.model.run import RunResult

_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_report(results: Mapping[str, RunResult], *, recorded: bool) -> str:
    root = Element("testsuites", name="retrieval-monitor")
    for name, result in results.items():
        suite = SubElement(root, "testsuite", name=printable(name))
        suite.set("time", f"{result.run.duration:.3f}")
        answering = _add_case(suite, "retriever is available")
        if result.unavailable:
            message = f"{result.counts.failed} queries failed"
            _mark(answering, "error", message, failure_lines(result))
        for rule, status in result.rules:
            _add_rule(suite, rule, status, result, recorded=recorded)
    for element in (root, *root):
        for total, tag in _TOTALS.items():
            element.set(total, str(sum(1 for _ in element.iter(tag))))
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode") + "\n"


def _add_rule(
    suite: Element, rule: Rule, status: RuleStatus, result: RunResult, *, recorded: bool
) -> None:
    case = _add_case(suite, f"{rule.name} ({rule.severity})")
    measured = "" if status.value is None else f", measured {rule.expect.format(status.value)}"
    message = f"{status.verdict}: {rule.expect}{measured}"
    details = rule_details(rule, status, result)
    if status.verdict is Verdict.LEARNING:
        details.append(learning_advice(recorded=recorded))
        _mark(case, "skipped" if recorded else "error", message, details)
    elif status.verdict is not Verdict.PASS:
        _mark(case, "failure" if status.verdict is Verdict.BREACH else "error", message, details)


def _add_case(suite: Element, name: str) -> Element:
    return SubElement(suite, "testcase", classname=suite.attrib["name"], name=printable(name))


def _mark(case: Element, tag: str, message: str, lines: list[str]) -> None:
    SubElement(case, tag, message=printable(message)).text = "\n".join(map(printable, lines))
