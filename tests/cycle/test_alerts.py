"""What on-call is told, from answers through to the outbox."""

from datetime import timedelta

import pytest

from monitor.cycle.ownership import mark_removed
from monitor.cycle.reconcile import accept, follow_config, out_of_step
from monitor.cycle.replicas import announce
from monitor.model.schedule import Window
from monitor.store import monitors
from monitor.store.events import add_silence, find_incident
from monitor.store.leases import LeaseOwner
from tests.support.watched import NOWHERE, START, bad, down, good, only, write_judgments

BREACH = "RetrievalSLOBreach"
UNAVAILABLE = "RetrieverUnavailable"
FIRED_AND_RESOLVED = [("fired", BREACH), ("resolved", BREACH)]
EVEN = {f"q{n}" for n in range(0, 20, 2)}


@pytest.fixture
def watch(sqlite_timeline):
    return sqlite_timeline


def test_an_outage_and_a_restart_neither_resolve_nor_repeat_a_breach(timeline):
    timeline.run(bad, bad, down, down)
    timeline.configure()
    timeline.run(bad, bad)
    assert timeline.told() == [("fired", BREACH), ("fired", UNAVAILABLE), ("resolved", UNAVAILABLE)]


def test_a_day_of_flapping_is_one_alert(watch):
    report = watch.run(*[bad, good] * 144)
    assert watch.told() == [("fired", BREACH)]
    assert len(report.firing) == 1


def test_a_fault_that_comes_and_goes_under_its_alert_is_no_news(watch):
    write_judgments(watch.folder, 6)
    watch.configure()
    broken = [0, 0, 0, 1, 6, 6, 6, 4, *[0] * 5, 6, 6, 1, *[0] * 5, 1, 6, 6]
    watch.run(*(only({f"q{n}" for n in range(count)}, bad) for count in broken))
    assert watch.told() == [*FIRED_AND_RESOLVED, ("fired", BREACH)]


def test_a_message_gives_value_threshold_recall_worst_queries_and_a_way_to_look(watch):
    top = {"external_url": "https://monitor.example/", "labels": {"team": "search"}}
    watch.configure(top, runbook="https://wiki.example/search")
    watch.run(good, *[only({"q3", "q4", "q5", "q6"}, bad)] * 2)
    (alert,) = [message.alert for message in watch.messages()]
    assert alert.labels == {
        "alertname": BREACH,
        "monitor": "help",
        "rule": "precision@3",
        "severity": "critical",
        "team": "search",
    }
    words = alert.annotations
    assert words["summary"] == (
        "help: precision@3 is 0.867, expected >= 0.9 (mean recall@3 is 0.867)"
    )
    assert '"about q3": 1.00 -> 0.33' in words["description"]
    assert "First breached 2030-01-07 12:10:00 UTC" in words["description"]
    assert f"explain {watch.config.path} --monitor help --query q3 --live" in words["description"]
    assert words["cause"] in words["description"]
    assert words["runbook_url"] == "https://wiki.example/search"

    incident = watch.read(find_incident, alert.link.split("example/incidents/")[1])
    assert (incident.lead.baseline_run, incident.lead.run_id, incident.lead.measure) == (
        1,
        3,
        "precision@3",
    )


def test_a_near_miss_shows_enough_digits(watch):
    watch.configure(rules=["precision@3 >= 0.967"])
    watch.run(*[only({"q0"}, bad)] * 2)
    assert "is 0.966667, expected >= 0.967" in watch.messages()[0].alert.annotations["summary"]


def test_editing_the_threshold_or_the_labels_keeps_a_firing_alert(watch):
    watch.run(bad, bad)
    watch.configure(rules=["precision@3 >= 0.8"], labels={"team": "new"})
    watch.run(bad, bad, good, good)
    fired, resolved = watch.messages()
    assert fired.alert.labels == resolved.alert.labels
    assert "meets >= 0.8 again" in resolved.alert.annotations["summary"]


def test_queries_that_always_fail_are_named_though_the_rule_passes(watch):
    write_judgments(watch.folder, 100)
    watch.configure()
    four_fail = only({"q1", "q2", "q3", "q4"}, down)
    watch.run(four_fail, four_fail)
    assert watch.told() == []
    assert watch.run(four_fail).rules[0][1].verdict == "pass"
    (alert,) = [message.alert for message in watch.messages()]
    assert (alert.labels["alertname"], alert.labels["severity"]) == (
        "RetrievalQueriesFailing",
        "warning",
    )
    assert '"about q4": HTTP 500' in alert.annotations["description"]


def test_different_queries_failing_now_and_then_tell_no_one(watch):
    watch.run(*(only({f"q{n % 3}"}, down) for n in range(9)))
    assert watch.told() == []


def test_an_outage_mutes_the_warnings_that_it_would_cause(watch):
    watch.run(*[down] * 6)
    assert watch.told() == [("fired", UNAVAILABLE)]
    assert "for 20 queries" in watch.messages()[0].alert.annotations["description"]


def test_a_rule_that_stays_unknown_warns(watch):
    watch.configure(rules=["min(precision@3) >= 0.9"])
    watch.run(only({"q1"}, down), only({"q2"}, down))
    assert watch.told() == [("fired", "RetrievalRuleUndecided")]


def test_a_newly_breached_group_notifies_again_once(watch):
    watch.configure(rules=[{"expect": "precision@3 >= 0.9", "by": "template"}])
    even = only(EVEN, bad)
    watch.run(even, even, bad, even, bad)
    assert watch.told() == [("fired", BREACH), ("updated", BREACH)]
    assert "for template=even" in watch.messages()[0].alert.annotations["summary"]


def test_receivers_get_what_they_match_and_a_new_one_hears_what_fires(watch):
    def receiver(name, **keys):
        return {"type": "webhook", "url": f"{NOWHERE}/{name}", "name": name, **keys}

    warnings = receiver("warnings", match={"severity": "warning"})
    watch.configure({"alerts": [warnings]})
    watch.run(bad, bad)
    watch.configure({"alerts": [warnings, receiver("late")]})
    watch.run(bad, good, good)
    assert watch.told("warnings") == []
    assert watch.told("late") == FIRED_AND_RESOLVED


def test_chat_is_reminded(watch):
    watch.configure({"alerts": [{"type": "slack", "url": NOWHERE, "remind": "1h"}]})
    watch.run(*[bad] * 26)
    assert [reason for reason, _ in watch.told("slack")] == ["fired", "reminder", "reminder"]


def open_window(watch, how):
    if how == "config":
        window = {"start": "2030-01-07T12:00:00Z", "end": "2030-01-07T12:32:00Z"}
        watch.configure({"maintenance": [window]})
    else:
        watch.write(add_silence, Window(START, timedelta(minutes=32), {"monitor": ("help",)}))


@pytest.mark.parametrize("how", ["config", "silence"])
def test_a_breach_that_outlasts_a_window_pages(watch, how):
    open_window(watch, how)
    assert watch.run(*[bad] * 6).firing
    assert watch.told() == []
    watch.run(bad)
    assert watch.told() == [("fired", BREACH)]


@pytest.mark.parametrize("how", ["config", "silence"])
def test_a_breach_that_ends_with_its_window_pages_no_one(watch, how):
    open_window(watch, how)
    assert not watch.run(*[bad] * 6, good, good).firing
    assert watch.told() == []


def test_a_window_does_not_hold_back_a_resolve(watch):
    watch.run(bad, bad)
    open_window(watch, "silence")
    watch.run(good, good)
    assert watch.told() == FIRED_AND_RESOLVED


def test_a_spent_budget_warns(watch):
    rule = {"expect": "precision@3 >= 0.9", "objective": "99%", "window": "1d"}
    watch.configure(rules=[rule])
    watch.run(*[good] * 24, *[bad] * 7)
    assert ("fired", "RetrievalErrorBudgetAtRisk") in watch.told()
    budget = watch.stored.state.latest.rules["critical:precision@3"].budget
    assert budget.compliance == pytest.approx(24 / 30)


def follow_the_config(timeline):
    names = out_of_step(timeline.config, timeline.read(monitors.find_all).values(), timeline.now)
    timeline.write(
        follow_config, timeline.config, LeaseOwner("new", timedelta(0)), names, timeline.now
    )


def test_removing_a_rule_resolves_its_alert_without_a_run(timeline):
    timeline.run(bad, bad)
    timeline.configure(rules=["recall@3 >= 0.1"])
    follow_the_config(timeline)
    assert timeline.told() == FIRED_AND_RESOLVED
    assert "removed from the config" in timeline.messages()[1].alert.annotations["summary"]


@pytest.mark.parametrize("edit", [{"name": "renamed"}, {"rules": []}])
def test_what_was_removed_resolves_only_once_no_replica_has_it(timeline, edit):
    timeline.run(bad, bad)
    old_plan = timeline.config
    timeline.configure(**edit)
    timeline.write(mark_removed, timeline.config, {"help"} - {timeline.monitor.name})
    timeline.write(announce, old_plan, LeaseOwner("old", timedelta(minutes=1)))
    follow_the_config(timeline)
    timeline.run(bad)
    assert timeline.told() == [("fired", BREACH)]
    timeline.write(announce, old_plan, LeaseOwner("old", timedelta(seconds=-1)))
    follow_the_config(timeline)
    assert timeline.told() == FIRED_AND_RESOLVED


def test_a_group_that_recovered_is_news_when_it_breaches_again(watch):
    watch.configure(rules=[{"expect": "precision@3 >= 0.9", "by": "template"}])
    watch.run(bad, bad, *[only(EVEN, bad)] * 6, bad)
    assert watch.told() == [("fired", BREACH), ("updated", BREACH)]


def test_a_run_under_a_clock_far_ahead_does_not_spoil_the_budget(watch):
    watch.configure(rules=[{"expect": "precision@3 >= 0.9", "objective": "99%"}])
    watch.run(good, after=timedelta(days=400))
    watch.run(good, after=timedelta(days=-400))
    watch.run(*[good] * 8, bad, good)
    budget = watch.stored.state.latest.rules["critical:precision@3"].budget
    assert budget.compliance == pytest.approx(0.9)


def test_a_regression_outlasts_restarts_until_it_is_accepted(timeline):
    timeline.configure(rules=["no_regression(ndcg@10)"])
    timeline.run(*[good] * 11, bad, bad)
    timeline.configure(rules=["no_regression(ndcg@10)"])
    timeline.run(*[bad] * 25)
    assert timeline.told() == [("fired", BREACH)]
    timeline.write(accept, timeline.config, timeline.monitor, timeline.monitor.rules, timeline.now)
    assert timeline.run(*[bad] * 12).rules[0][1].verdict == "pass"
    assert timeline.told() == FIRED_AND_RESOLVED


def test_a_rule_that_never_passed_is_still_told_what_just_broke(watch):
    def with_a_stray(query):
        return [*good(query)[:2], "stray", f"{query}-c"]

    steady = watch.run(with_a_stray, with_a_stray).diagnoses["critical:precision@3"]
    fallen = watch.run(lambda query: with_a_stray(query)[1:][:2]).diagnoses["critical:precision@3"]
    assert (steady.before_run, fallen.before_run) == (None, 1)
