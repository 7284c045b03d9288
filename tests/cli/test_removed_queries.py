"""Judgments that lose queries during an incident, from the command line."""

import json

import pytest

from tests.support.watched import bad, good, only, write_judgments

REGRESSION = "no_regression(ndcg@10)"
DEGRADED = "RetrievalJudgmentsDegraded"
BROKEN = only({f"q{n}" for n in range(10, 20)}, bad)


def sent(desk, alertname="RetrievalSLOBreach"):
    alerts = (alert for alert in desk.pager.alerts if alert["labels"]["alertname"] == alertname)
    return [(alert["status"], alert["annotations"]["summary"]) for alert in alerts]


def statuses(desk, *alertname):
    return [status for status, _ in sent(desk, *alertname)]


def break_then_remove(desk, rule):
    desk.configure(rules=[rule])
    desk.record(*[good] * (9 if rule == REGRESSION else 1), BROKEN, BROKEN)
    write_judgments(desk.folder, 10)
    assert desk.record(BROKEN, BROKEN, BROKEN)["status"] == "unknown"
    assert statuses(desk) == ["firing"]


RULES = [REGRESSION, {"expect": "precision@3 >= 0.9", "by": "template"}]


@pytest.mark.parametrize("rule", RULES)
def test_losing_the_broken_queries_warns_and_is_no_recovery(desk, rule):
    break_then_remove(desk, rule)
    assert sent(desk, DEGRADED) == [("firing", "help: the judgments shrank from 20 to 10 queries")]
    write_judgments(desk.folder)
    assert desk.record(BROKEN, BROKEN)["status"] == "breach"
    assert (statuses(desk), statuses(desk, DEGRADED)) == (["firing"], ["firing", "resolved"])
    assert desk.record(good, good)["status"] == "pass"
    assert statuses(desk) == ["firing", "resolved"]


@pytest.mark.parametrize("rule", RULES)
def test_a_deliberate_removal_is_accepted_and_the_queries_breach_if_they_return(desk, rule):
    break_then_remove(desk, rule)
    assert desk("accept").status == 0
    for alertname in ("RetrievalSLOBreach", DEGRADED):
        assert sent(desk, alertname)[-1][1].endswith("because the change was accepted")
    assert desk.record(*[BROKEN] * 4)["status"] == "pass"
    assert statuses(desk, DEGRADED) == ["firing", "resolved"]
    write_judgments(desk.folder)
    assert desk.record(BROKEN)["status"] == "breach"


def test_a_smaller_set_of_a_healthy_monitor_is_accepted_too(desk):
    desk.record(good)
    write_judgments(desk.folder, 17)
    desk.record(good, good)
    assert sent(desk, DEGRADED) == []
    write_judgments(desk.folder, 5)
    desk.record(good, good)
    assert "run 5 is the new normal of the judgments" in desk("accept").out
    desk.record(good, good)
    assert statuses(desk, DEGRADED) == ["firing", "resolved"]


def test_a_threshold_that_really_recovers_is_not_held_up_by_removed_queries(desk):
    desk.record(BROKEN, BROKEN)
    write_judgments(desk.folder, 19)
    assert desk.record(good, good)["status"] == "pass"
    assert statuses(desk) == ["firing", "resolved"]


def test_a_regression_closed_by_new_grades_is_not_called_recovered(desk):
    desk.configure(rules=[REGRESSION])
    desk.record(*[good] * 9, bad, bad)
    queries = json.loads((desk.folder / "judgments.json").read_text())
    desk.rewrite_judgments([query | {"relevant": query["relevant"][:1]} for query in queries])
    desk.record(bad, bad)
    assert "no worse than before under the edited judgments" in sent(desk)[-1][1]
    desk.rewrite_judgments(queries)
    assert desk.record(bad)["status"] == "breach"


def test_a_group_does_not_pass_by_losing_its_bad_queries_while_another_breaches(desk):
    def judge(*left_out):
        desk.rewrite_judgments(
            [
                {"id": f"q{n}", "query": f"about q{n}", "relevant": good(f"q{n}")[:3]}
                | {"team": "abc"[n // 7]}
                for n in range(20)
                if n not in left_out
            ]
        )

    def verdicts(*broken):
        (rule,) = desk.record(only({f"q{n}" for n in broken}, bad))["rules"]
        return rule["verdict"], *(group["verdict"] for group in rule["groups"])

    judge()
    desk.configure(rules=[{"expect": "precision@3 >= 0.9", "by": "team"}])
    assert verdicts(0, 1, 7, 8) == ("breach", "breach", "breach", "pass")
    judge(0, 1)
    for _ in range(3):
        assert verdicts(0, 1, 7, 8) == ("breach", "unknown", "breach", "pass")
    assert verdicts(0, 1) == ("unknown", "unknown", "pass", "pass")
    judge()
    assert verdicts() == ("pass", "pass", "pass", "pass")
