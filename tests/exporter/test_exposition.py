import subprocess
from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prometheus_client.openmetrics.parser import text_string_to_metric_families as parse_openmetrics
from prometheus_client.parser import text_string_to_metric_families as parse_text

from monitor.exporter.collector import StatusCollector
from monitor.exporter.names import FAMILIES
from monitor.exporter.samples import MAX_GROUPS
from monitor.model.answer import QueryCounts
from monitor.model.measure import Distribution
from monitor.model.rule import Bound, Budget, GroupResult, RuleStatus, Verdict
from monitor.model.schedule import EPOCH
from monitor.model.status import Status
from tests.support.processes import PROJECT, find_program
from tests.support.statuses import BREACH, NOW, RULE, alert, full_status, latest_run, monitor_status

OPENMETRICS = "application/openmetrics-text;version=1.0.0,text/plain;version=0.0.4;q=0.5"
THE_RULE = {"monitor": "help", "rule": "precision@3", "severity": "critical"}


def body(status, **options):
    return StatusCollector(lambda: status, lambda: NOW).render("", **options)[0].decode()


class Samples(list):
    def __init__(self, text, parse=parse_text):
        super().__init__(sample for family in parse(text) for sample in family.samples)

    @property
    def names(self):
        return {sample.name for sample in self}

    def of(self, name):
        return [(sample.labels, sample.value) for sample in self if sample.name == name]

    def by(self, name, label):
        return {labels[label]: value for labels, value in self.of(name)}


def export(**changes):
    return Samples(body(Status(monitors=(monitor_status(**changes),))))


def export_rule(status, rule=RULE):
    return export(rules=(rule,), latest=latest_run(rules={rule.key: status}))


def test_a_run_gives_its_scores_counts_and_latencies():
    samples = export()
    measure = {"monitor": "help", "measure": "precision@3"}
    assert samples.of("retrieval_score") == [(measure, 0.75)]
    assert samples.by("retrieval_score_percentile", "percentile") == {"10": 0.25, "50": 1}
    assert samples.by("retrieval_score_under_floor_ratio", "floor") == {"0.5": 0.2}
    assert samples.by("retrieval_queries", "outcome") == {"scored": 37, "failed": 3, "skipped": 1}
    assert samples.by("retrieval_partial_queries", "monitor") == {"help": 2}
    assert samples.by("retrieval_latency_seconds", "stage") == {"(last)": 0.04, "first": 0.03}
    assert samples.of("retrieval_last_success_timestamp_seconds") == [
        ({"monitor": "help"}, NOW.timestamp() - 360)
    ]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("retrieval_rule_value", 0.5),
        ("retrieval_rule_threshold", 0.9),
        ("retrieval_rule_breached", 1),
        ("retrieval_alert_firing", 1),
        ("retrieval_budget_objective_ratio", 0.99),
        ("retrieval_budget_window_seconds", 30 * 86400),
        ("retrieval_budget_compliance_ratio", 0.98),
        ("retrieval_budget_left_ratio", -1),
        ("retrieval_budget_coverage_ratio", 0.75),
        ("retrieval_budget_burn_rate", 2),
        ("retrieval_budget_at_risk", 1),
    ],
)
def test_a_rule_is_known_by_monitor_name_and_severity(name, value):
    assert export().of(name) == [(THE_RULE, value)]


@pytest.mark.parametrize("verdict", [Verdict.UNKNOWN, Verdict.LEARNING])
def test_an_undecided_rule_or_group_does_not_read_as_passing(verdict):
    samples = export_rule(RuleStatus(verdict, None, (GroupResult("billing", verdict, None),)))
    assert samples.by("retrieval_rule_verdict", "verdict") == {verdict: 1}
    assert not samples.names & {
        "retrieval_rule_breached",
        "retrieval_rule_value",
        "retrieval_group_breached",
        "retrieval_group_value",
    }


def test_a_pass_is_exported_as_zero():
    samples = export_rule(RuleStatus(Verdict.PASS, 1.0))
    assert samples.of("retrieval_rule_breached") == [(THE_RULE, 0)]


def test_an_unmeasured_budget_gives_only_its_objective_and_coverage():
    samples = export_rule(
        RuleStatus(Verdict.UNKNOWN, None, budget=Budget(None, None, 0, None, False))
    )
    assert {name for name in samples.names if "budget" in name} == {
        "retrieval_budget_objective_ratio",
        "retrieval_budget_window_seconds",
        "retrieval_budget_coverage_ratio",
    }


def test_nan_is_left_out():
    nothing = Distribution(float("nan"), {0.5: float("nan")})
    run = latest_run(scores={"precision@3": nothing}, counts=QueryCounts(0, 40, 0))
    assert not export(latest=run).names & {"retrieval_score", "retrieval_score_percentile"}


def test_a_stale_monitor_keeps_only_its_definition_timestamps_and_alerts():
    samples = export(stale_at=NOW - timedelta(seconds=1))
    assert {sample.name for sample in samples if "monitor" in sample.labels} == {
        "retrieval_monitor_info",
        "retrieval_monitor_status",
        "retrieval_judgments_info",
        "retrieval_rule_info",
        "retrieval_rule_threshold",
        "retrieval_budget_objective_ratio",
        "retrieval_budget_window_seconds",
        "retrieval_last_run_timestamp_seconds",
        "retrieval_last_success_timestamp_seconds",
        "retrieval_stale_timestamp_seconds",
        "retrieval_alert_firing",
        "retrieval_alert_info",
        "retrieval_alert_held",
        "retrieval_incident_info",
        "retrieval_runs_total",
        "retrieval_requests_total",
        "retrieval_judge_agreement_ratio",
        "retrieval_last_spot_check_timestamp_seconds",
    }


def test_a_monitor_that_never_ran_has_a_deadline_and_no_measurement():
    samples = export(latest=None, firing=())
    assert samples.by("retrieval_stale_timestamp_seconds", "monitor") == {
        "help": NOW.timestamp() + 600
    }
    assert not samples.names & {
        "retrieval_score",
        "retrieval_last_run_timestamp_seconds",
        "retrieval_alert_firing",
    }


@pytest.mark.parametrize("changes", [{"latest": None}, {"edited": True}, {"stale_at": EPOCH}])
def test_without_a_run_that_speaks_for_the_present_the_status_is_unknown(changes):
    assert export().by("retrieval_monitor_status", "status") == {"breach": 1}
    assert export(**changes).by("retrieval_monitor_status", "status") == {"unknown": 1}


def test_a_rule_added_since_the_last_run_has_no_verdict():
    samples = export(rules=(replace(RULE, name="new"),))
    assert samples.by("retrieval_rule_threshold", "rule") == {"new": 0.9}
    assert "retrieval_rule_verdict" not in samples.names


def test_scores_vanish_when_an_unchanged_status_goes_stale():
    status = Status(monitors=(monitor_status(stale_at=NOW),))
    times = iter([NOW, NOW + timedelta(microseconds=1)])
    collector = StatusCollector(lambda: status, lambda: next(times))
    assert b"retrieval_score{" in collector.render("")[0]
    assert b"retrieval_score{" not in collector.render("")[0]


@given(st.lists(st.dictionaries(st.sampled_from("abc"), st.integers(0, 2)), max_size=4), st.data())
def test_a_scrape_does_not_depend_on_those_before_it(steps, data):
    shapes = [{}, {"latest": latest_run(duration=9)}, {"latest": None, "firing": ()}]
    monitors = {name: [monitor_status(name, **shape) for shape in shapes] for name in "abc"}
    seen = []
    collector = StatusCollector(lambda: seen[-1], lambda: NOW)
    for step in steps:
        seen.append(Status(tuple(monitors[name][shape] for name, shape in step.items())))
        public = data.draw(st.booleans())
        assert collector.render("", public=public)[0].decode() == body(seen[-1], public=public)


def test_public_metrics_name_no_value_of_a_field_but_still_page():
    rules = [replace(RULE, name=f"precision@3 where user={who}") for who in ("ann@x", "bo@x")]
    run = latest_run(rules={rule.key: BREACH for rule in rules})
    firing = (alert("RetrievalSLOBreach", rule=rules[0].name),)
    status = Status((monitor_status(rules=tuple(rules), latest=run, firing=firing),))
    private, public = body(status), body(status, public=True)
    for value in ("ann@x", "bo@x", "billing"):
        assert value in private
        assert value not in public
    by_rule = Samples(public).by("retrieval_alert_firing", "rule")
    assert list(by_rule.values()) == [1, 0]
    assert list(Samples(public).by("retrieval_alert_info", "rule")) == list(by_rule)[:1]


@pytest.mark.parametrize(("operator", "worst"), [(">=", range(20)), ("<=", range(980, 1000))])
def test_only_the_worst_groups_are_exported_but_all_are_counted(operator, worst):
    rule = replace(RULE, expect=replace(RULE.expect, threshold=Bound(operator, 0.5)))
    groups = [GroupResult(f"g{n}", Verdict.BREACH, n / 1000) for n in range(1000)]
    groups += [GroupResult("silent", Verdict.UNKNOWN, None)]
    samples = export_rule(RuleStatus(Verdict.BREACH, 0, tuple(groups)), rule)
    assert len(worst) == MAX_GROUPS
    assert samples.by("retrieval_group_value", "group") == {f"g{n}": n / 1000 for n in worst}
    assert samples.by("retrieval_rule_groups", "verdict") == {
        "breach": 1000,
        "unknown": 1,
        "learning": 0,
        "pass": 0,
    }


def test_every_firing_alert_is_exported_with_whether_it_is_held():
    held = alert("RetrieverUnavailable", team="search")
    undecided = alert("RetrievalRuleUndecided", rule=RULE.name)
    samples = export(firing=(held, undecided), held=frozenset({held.fingerprint}))
    assert samples.of("retrieval_alert_info") == [(held.labels, 1), (undecided.labels, 1)]
    assert samples.of("retrieval_alert_held") == [(held.labels, 1), (undecided.labels, 0)]
    assert samples.of("retrieval_alert_firing") == [(THE_RULE, 0)]


def test_rules_that_share_a_name_fire_apart():
    samples = export(rules=(RULE, replace(RULE, severity="warning")))
    assert samples.by("retrieval_alert_firing", "severity") == {"critical": 1, "warning": 0}


def test_users_labels_are_on_the_info_series_and_cannot_replace_ours():
    rule = replace(RULE, labels={"team": "ranking", "expect": "mine"})
    samples = export(rules=(rule,))
    assert samples.of("retrieval_monitor_info") == [({"monitor": "help", "team": "search"}, 1)]
    assert samples.of("retrieval_rule_info") == [
        ({**THE_RULE, "team": "ranking", "expect": "precision@3 >= 0.9"}, 1)
    ]


def test_counters_start_at_zero_and_an_empty_backlog_has_no_age():
    samples = Samples(body(full_status()))
    assert [value for _, value in samples.of("retrieval_runs_total")] == [4, 0, 0, 0, 0, 1]
    assert samples.by("retrieval_delivery_failures_total", "receiver") == {"pager": 3, "chat": 0}
    assert samples.by("retrieval_delivery_oldest_pending_timestamp_seconds", "receiver") == {
        "pager": NOW.timestamp() - 1200
    }


def test_the_daemons_faults_show_without_any_monitor():
    samples = Samples(body(Status(database_ok=False, database_errors=3, reload_ok=False)))
    assert samples.of("retrieval_database_up") == [({}, 0)]
    assert samples.of("retrieval_database_errors_total") == [({}, 3)]
    assert samples.of("retrieval_config_last_reload_successful") == [({}, 0)]


@given(st.text(min_size=1) | st.text('\\"\n{},= n#', min_size=1))
def test_any_text_stays_one_label_value(text):
    groups = (GroupResult(text, Verdict.PASS, 1.0),)
    run = latest_run(rules={RULE.key: RuleStatus(Verdict.PASS, 1.0, groups)})
    status = Status(monitors=(monitor_status(text, latest=run, labels={"team": text}),))
    samples = Samples(body(status))
    assert samples.by("retrieval_group_value", "group") == {text: 1}
    assert samples.of("retrieval_monitor_info") == [({"monitor": text, "team": text}, 1)]


def test_openmetrics_is_served_on_request_with_the_same_samples():
    status = full_status()
    text, content_type = StatusCollector(lambda: status, lambda: NOW).render(OPENMETRICS)
    assert content_type.startswith("application/openmetrics-text")
    assert Samples(text.decode(), parse_openmetrics) == Samples(body(status))


def test_promtool_finds_no_fault_in_any_family():
    text = body(full_status())
    assert Samples(text).names == {family.name for family in FAMILIES}
    command = [find_program("promtool"), "check", "metrics"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_every_family_is_documented():
    page = (PROJECT / "docs" / "metrics.md").read_text()
    assert [family.name for family in FAMILIES if f"`{family.name}`" not in page] == []


def test_a_deploys_label_is_given_once_with_its_latest_time_and_never_in_public():
    name = "retrieval_deploy_timestamp_seconds"
    latest = ({"monitor": "help", "label": "v2"}, NOW.timestamp())
    assert Samples(body(full_status())).of(name) == [latest]
    assert name not in body(full_status(), public=True)
