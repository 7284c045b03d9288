"""What `check` found, for a CI server: a suite per monitor and a case per rule.

The report is red exactly when the exit status is not 0.
"""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from monitor.cli.check_tables import failure_lines, learning_advice, rule_details
from monitor.cli.output import printable
from monitor.cycle import RunReport
from monitor.model.rule import Verdict
from monitor.model.run import RuleResult

_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_report(reports: Sequence[RunReport], *, recorded: bool) -> str:
    root = Element("testsuites", name="retrieval-monitor")
    for report in reports:
        suite = SubElement(root, "testsuite", name=printable(report.monitor.name))
        suite.set("time", f"{report.duration:.3f}")
        answering = _add_case(suite, "retriever is available")
        if report.unavailable:
            message = f"{report.assessment.counts.failed} queries failed"
            _mark(answering, "error", message, failure_lines(report))
        for result in report.assessment.results:
            _add_rule(suite, result, report, recorded=recorded)
    for element in (root, *root):
        for total, tag in _TOTALS.items():
            element.set(total, str(sum(1 for _ in element.iter(tag))))
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode") + "\n"


def _add_rule(suite: Element, result: RuleResult, report: RunReport, *, recorded: bool) -> None:
    rule = result.rule
    case = _add_case(suite, f"{rule.name} ({rule.severity})")
    measured = "" if result.value is None else f", measured {rule.expect.format(result.value)}"
    message = f"{result.verdict}: {rule.expect}{measured}"
    details = rule_details(result, report)
    if result.verdict is Verdict.LEARNING:
        details.append(learning_advice(recorded=recorded))
        _mark(case, "skipped" if recorded else "error", message, details)
    elif result.verdict is not Verdict.PASS:
        _mark(case, "failure" if result.verdict is Verdict.BREACH else "error", message, details)


def _add_case(suite: Element, name: str) -> Element:
    return SubElement(suite, "testcase", classname=suite.attrib["name"], name=printable(name))


def _mark(case: Element, tag: str, message: str, lines: list[str]) -> None:
    SubElement(case, tag, message=printable(message)).text = "\n".join(map(printable, lines))
