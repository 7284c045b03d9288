"""Rules that are edited during an incident, and what on-call is told."""

import json
import random
import re
from datetime import timedelta

import pytest

from monitor.cycle.commit import NoRun
from monitor.cycle.replicas import announce
from monitor.cycle.run import evaluate_and_commit
from monitor.model.rule import SEVERITIES
from monitor.store.leases import LeaseOwner
from tests.support.asking import open_desk
from tests.support.watched import NOWHERE, bad, good, monitor_section, write_judgments

REGRESSION = "no_regression(ndcg@10)"
PRECISION = "precision@3 >= 0.9"
OTHER = LeaseOwner("other", timedelta(minutes=1))


@pytest.fixture
def watch(sqlite_timeline):
    return sqlite_timeline


@pytest.fixture
def desk(tmp_path):
    with open_desk(tmp_path) as desk:
        yield desk


def rule(expect=PRECISION, **keys):
    return {"expect": expect, **keys}


def pages(watch):
    return [(m.alert.status, m.alert.labels["severity"]) for m in watch.messages()]


def words(watch):
    return " ".join(m.alert.annotations["summary"] for m in watch.messages())


def compliance(result):
    return {rule.key: status.budget.compliance for rule, status in result.rules}


@pytest.mark.parametrize("edit", [{"name": "ranking"}, {"by": "template"}, {}])
@pytest.mark.parametrize("severity", ["warning", "critical"])
def test_an_edited_regression_goes_on_breaching_and_pages_only_at_a_new_severity(
    watch, edit, severity
):
    watch.configure(rules=[REGRESSION])
    watch.run(*[good] * 11, *[bad] * 9)
    watch.configure(rules=[rule(REGRESSION, severity=severity, **edit)])
    assert watch.run(*[bad] * 14).verdict == "breach"
    fired = [m.alert.labels["severity"] for m in watch.messages() if m.reason == "fired"]
    assert fired == list(dict.fromkeys(["warning", severity]))
    assert "removed" not in words(watch)
    assert "recovered" not in words(watch)

    assert not watch.run(good, good, good).firing
    assert sorted(s for status, s in pages(watch) if status == "resolved") == sorted(fired)
    assert watch.sql("SELECT id FROM incidents WHERE ended_at IS NULL") == []


def test_a_budget_and_its_warning_follow_a_new_severity_name_and_threshold(timeline):
    timeline.configure(rules=[rule(objective="99%", window="1d")])
    timeline.run(*[good] * 24, *[bad] * 7)
    edited = rule("precision@3 >= 0.8", objective="99%", window="1d", severity="info", name="top")
    timeline.configure(rules=[edited])
    assert compliance(timeline.run(bad)) == {"info:top": pytest.approx(24 / 31)}
    assert [reason for reason, name in timeline.told() if "Budget" in name] == ["fired"]
    assert timeline.sql("SELECT name FROM series WHERE kind = 'rule'") == [("info:top",)]


def test_commands_find_an_edited_rule_before_and_after_its_next_run(desk):
    desk.configure(rules=[PRECISION])
    desk.record(good, bad, bad)
    desk.configure(rules=[rule(name="top", severity="error")])
    for _ in range(2):  # it fires anew at its new severity, in the same incident
        (reported,) = desk("report", "--json").json["monitors"][0]["rules"]
        assert 0 < reported["compliance"] < 1
        assert reported["incidents"] == 1
        assert "top" in desk("explain").out
        desk.record(bad)
    assert sorted(desk.pages) == [
        ("firing", "precision@3"),
        ("firing", "top"),
        ("resolved", "precision@3"),
    ]


def test_check_record_pages_a_raised_regression_and_keeps_its_budget(desk):
    desk.configure(rules=[rule(REGRESSION, objective="1%")])
    desk.record(*[good] * 11, bad, bad)
    desk.configure(rules=[rule(REGRESSION, objective="1%", severity="critical", by="template")])
    (found,) = desk.record(bad)["rules"]
    assert found["verdict"] == "breach"
    assert 0 < desk("report", "--json").json["monitors"][0]["rules"][0]["compliance"] < 1
    heard = [(alert["status"], alert["labels"]["severity"]) for alert in desk.pager.alerts]
    assert sorted(heard) == [("firing", "critical"), ("firing", "warning"), ("resolved", "warning")]


def pair(strict, loose):
    """Two rules on one measure, each as its threshold, severity and name."""
    return [
        rule(f"precision@3 >= {threshold}", severity=severity, name=name, objective="50%")
        for threshold, severity, name in (strict, loose)
    ]


@pytest.mark.parametrize(
    ("strict", "loose"),
    [
        ((0.9, "error", "a"), (0.3, "warning", "b")),
        ((0.9, "error", "a"), (0.3, "critical", "b")),
        ((0.9, "warning", "a"), (0.3, "critical", "x")),
        ((0.95, "warning", "a"), (0.9, "error", "b")),
        ((0.95, "warning", "x"), (0.9, "error", "x")),
    ],
)
def test_two_rules_on_one_measure_each_keep_their_own_history(watch, strict, loose):
    watch.configure(rules=pair((0.9, "warning", "a"), (0.3, "error", "b")))
    watch.run(good, bad, bad, bad)
    watch.configure(rules=pair(strict, loose))
    assert list(compliance(watch.run(bad)).values()) == [0.25, 1]
    assert "removed" not in words(watch)


def test_a_rule_raised_to_the_severity_of_its_removed_twin_keeps_its_own_incident(watch):
    watch.configure(rules=pair((0.9, "warning", "x"), (0.3, "critical", "x")))
    watch.run(good, bad)
    watch.configure(rules=[rule(name="x", severity="warning", objective="50%")])
    watch.run(bad, bad)
    watch.configure(rules=[rule(name="x", severity="critical", objective="50%")])
    assert compliance(watch.run(bad)) == {"critical:x": 0.25}
    assert pages(watch)[-1] == ("firing", "critical")
    assert "removed" not in words(watch)


def test_rules_on_two_measures_may_swap_names(watch):
    def rules(first, second):
        return [
            rule(name=first, objective="1%"),
            rule("mrr@10 >= 0.9", name=second, objective="1%"),
        ]

    watch.configure(rules=rules("a", "b"))
    watch.run(good, bad, bad, bad)
    watch.configure(rules=rules("b", "a"))
    assert compliance(watch.run(bad)) == {"critical:b": 0.25, "critical:a": 1}
    assert pages(watch) == [("firing", "critical")]


def test_a_name_that_is_kept_for_another_measure_is_another_rule(watch):
    first = rule(name="quality", objective="1%")
    watch.configure(rules=[first])
    watch.run(good, bad, bad, bad)
    watch.configure(rules=[rule("mrr@10 >= 0.9", name="quality", objective="1%")])
    assert compliance(watch.run(bad, bad)) == {"critical:quality": 1}
    assert pages(watch) == [("firing", "critical"), ("resolved", "critical")]
    assert "removed" in words(watch)
    watch.configure(rules=[first])
    assert compliance(watch.run(bad))["critical:quality"] < 0.25


@pytest.mark.parametrize("meanwhile", [[], [REGRESSION]])
def test_a_rule_that_comes_back_or_joins_in_an_incident_does_not_learn_from_it(watch, meanwhile):
    watch.configure(rules=[REGRESSION])
    watch.run(*[good] * 11, bad, bad)
    watch.configure(rules=meanwhile)
    watch.run(*[bad] * 14)
    watch.configure(rules=[*meanwhile, rule(REGRESSION, severity="critical")])
    assert watch.run(bad, bad).statuses[f"critical:{REGRESSION}"].verdict == "breach"
    assert pages(watch)[-1] == ("firing", "critical")


@pytest.mark.parametrize("seed", range(3))
def test_no_run_of_edits_loses_history_or_leaves_an_alert_open(watch, seed):
    pick = random.Random(seed)
    measures = ["precision@3", "recall@3", "ndcg@10"]
    for turn in range(12):
        rules = [
            rule(
                f"{measure} >= {pick.choice([0.7, 0.8, 0.9])}",
                name=name,
                severity=pick.choice(SEVERITIES),
                objective="50%",
                **pick.choice([{}, {"by": "template"}]),
            )
            for measure, name in zip(measures, pick.sample("abcd", 3), strict=True)
        ]
        watch.configure(rules=pick.sample(rules, 3))
        result = watch.run(bad if turn else good)
    assert list(compliance(result).values()) == pytest.approx([1 / 11] * 3)
    assert "removed" not in words(watch)
    watch.configure(rules=[])
    watch.run(good)
    last = {json.dumps(m.alert.labels, sort_keys=True): m.alert.status for m in watch.messages()}
    assert set(last.values()) == {"resolved"}


def test_in_a_rollout_only_the_newer_config_runs_and_changes_an_alert(watch):
    watch.configure(rules=[rule(severity="warning")])
    watch.run(bad, bad)
    old, old_config = watch.recorder, watch.config
    watch.configure(rules=[rule(severity="critical")])
    new = watch.new_recorder(OTHER)
    watch.write(announce, old_config, watch.owner)
    watch.write(announce, watch.config, OTHER)
    assert old.claim(watch.now) is NoRun.BUSY
    for watch.recorder in (new, old, new, old, new):  # manual runs, which the API can ask for
        watch.run(bad)
    assert sorted(pages(watch)) == [
        ("firing", "critical"),
        ("firing", "warning"),
        ("resolved", "warning"),
    ]
    watch.write(announce, watch.config, OTHER._replace(term=timedelta(seconds=-1)))
    assert not isinstance(old.claim(watch.now), NoRun)


def retriever(**keys):
    return {"retriever": monitor_section()["retriever"] | keys}


@pytest.mark.parametrize(
    ("edit", "is_due"),
    [
        ({}, False),
        ({"runbook": "https://wiki.example/search"}, False),
        (retriever(url=NOWHERE.replace("//", "//me:hunter2@")), False),
        (retriever(auth={"username": "me", "password": "hunter2"}), False),
        (retriever(url=f"{NOWHERE}/v2"), True),
        ({"rules": ["precision@3 >= 0.5"]}, True),
        ({"max_failed": "50%"}, True),
        ("judgments", True),
    ],
)
def test_an_edit_that_can_change_a_verdict_makes_the_monitor_due(watch, edit, is_due):
    evaluate_and_commit(
        watch.recorder, watch.recorder.claim(watch.now), watch.replay(good), watch.now
    )
    if edit == "judgments":
        write_judgments(watch.folder, 21)
    watch.configure(**{} if edit == "judgments" else edit)
    assert (watch.recorder.claim(watch.now) is not NoRun.NOT_DUE) == is_due


@pytest.mark.parametrize("measure", ["ndcg@5", "recall@10", "precision@3"])
def test_another_measure_does_not_make_an_open_fault_the_baseline(sqlite_timeline, measure):
    sqlite_timeline.configure(rules=[REGRESSION])
    sqlite_timeline.run(*[good] * 3, *[bad] * 15)
    sqlite_timeline.configure(rules=[f"no_regression({measure})"])
    assert sqlite_timeline.run(bad, bad).verdict == "breach"
    assert sqlite_timeline.run(good, good).verdict == "pass"


def renamed(ranker):
    return lambda query: [f"v2/{doc}" for doc in ranker(query)]


@pytest.mark.parametrize("clean_runs", [0, 1, 5])
def test_new_ids_in_the_index_and_the_judgments_hide_no_fault(watch, clean_runs):
    watch.configure(rules=[REGRESSION])
    watch.run(good, good, good)
    path = watch.folder / "judgments.json"
    path.write_text(re.sub(r'"(q\d+-[abc])"', r'"v2/\1"', path.read_text()))
    watch.configure(rules=[REGRESSION])
    for _ in range(clean_runs):
        assert watch.run(renamed(good)).verdict == "pass"
    assert [watch.run(renamed(bad)).verdict for _ in range(3)] == ["breach"] * 3


@pytest.mark.parametrize(("kept", "rename"), [(1, lambda ranker: ranker), (20, renamed)])
def test_more_relevant_documents_alert_nobody_whatever_else_is_edited(watch, kept, rename):
    rules = ["no_regression(recall@3)"]
    watch.configure(rules=rules)
    watch.run(good, good, good)
    ids = [f"q{n}" if n < kept else f"new{n}" for n in range(20)]
    rows = [{"id": q, "query": f"about {q}", "relevant": [*rename(good)(q), "x", "y"]} for q in ids]
    (watch.folder / "judgments.json").write_text(json.dumps(rows))
    watch.configure(rules=rules)
    assert "breach" not in {watch.run(rename(good)).verdict for _ in range(4)}


def test_a_fault_after_an_improvement_is_not_repaired_by_being_better_than_before(watch):
    watch.configure(rules=[REGRESSION])
    watch.run(*[lambda query: [f"{query}-{n}" for n in range(3)]] * 3, good, good)
    assert [watch.run(bad).verdict for _ in range(3)] == ["breach"] * 3
