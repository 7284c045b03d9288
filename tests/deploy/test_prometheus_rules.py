import re
from pathlib import Path

import pytest

from monitor.exporter.names import FAMILIES
from monitor.model.alert import AlertName
from tests.support.deploy import DEPLOY, prometheus_alerts, read_yaml, succeed
from tests.support.processes import PROJECT, find_program

HERE = Path(__file__).parent
each_file = pytest.mark.parametrize("name", sorted(set(prometheus_alerts().values())))


@each_file
def test_promtool_accepts_the_rules_and_their_cases(name):
    promtool = find_program("promtool")
    succeed(promtool, "check", "rules", "--lint-fatal", DEPLOY / "prometheus" / f"{name}.yaml")
    succeed(promtool, "test", "rules", HERE / f"{name}_cases.yaml")


@pytest.mark.parametrize(("alert", "name"), sorted(prometheus_alerts().items()))
def test_each_alert_has_a_firing_and_a_quiet_case(alert, name):
    tests = read_yaml(HERE / f"{name}_cases.yaml")["tests"]
    cases = [case for test in tests for case in test["alert_rule_test"]]
    assert {"exp_alerts" in case for case in cases if case["alertname"] == alert} == {True, False}


@each_file
def test_the_rules_read_only_metrics_that_are_exported(name):
    text = (DEPLOY / "prometheus" / f"{name}.yaml").read_text()
    used = set(re.findall(r"(?<![:\w])retrieval_\w+", text))
    assert used
    assert used <= {family.name for family in FAMILIES}


def test_prometheus_can_raise_each_of_the_daemons_alerts():
    assert set(AlertName) - prometheus_alerts().keys() == {AlertName.TEST}


def test_the_runbook_has_a_section_for_every_alert():
    headings = re.findall(r"^### (\w+)$", (PROJECT / "docs" / "runbook.md").read_text(), re.M)
    assert {*AlertName, *prometheus_alerts()} - set(headings) == set()


@each_file
def test_each_alert_links_to_its_section_of_the_runbook_by_the_documented_placeholder(name):
    (placeholder,) = re.findall(r"s#(https:.*?)#", (PROJECT / "docs" / "metrics.md").read_text())
    (group,) = read_yaml(f"prometheus/{name}.yaml")["groups"]
    for rule in (rule for rule in group["rules"] if "alert" in rule):
        link = f"{placeholder}/docs/runbook.md#{rule['alert'].lower()}"
        assert rule["annotations"]["runbook_url"] == link
