"""One fault is one incident, with one diagnosis and one page."""

import random
from datetime import timedelta

import pytest

from monitor.alerting.worsening import Extent, extend
from monitor.cycle.reconcile import accept
from monitor.model.incident import Deploy
from monitor.model.schedule import Window
from monitor.store import monitors
from monitor.store.events import add_deploy, add_silence, find_incident, incidents_during
from monitor.store.retention import prune_rest, prune_runs
from tests.support.asking import ask, open_desk
from tests.support.watched import NOWHERE, START, bad, down, good, only, write_judgments

PRECISION, RECALL, MRR = "precision@3 >= 0.9", "recall@3 >= 0.9", "mrr@10 >= 0.9"
EVEN = {f"q{n}" for n in range(0, 20, 2)}
SLACK = {"type": "slack", "url": NOWHERE, "remind": "off"}
PAGERDUTY = {"type": "pagerduty", "url": NOWHERE, "routing_key": "key"}
WEBHOOK = {"type": "webhook", "url": NOWHERE}
WHOLE = ["fired", "resolved"]


def rule(expect, severity="critical", **keys):
    return {"expect": expect, "severity": severity, **keys}


def nothing_relevant(_query):
    return ["stray-1", "stray-2", "stray-3"]


def first(count, ranker=bad):
    return only({f"q{n}" for n in range(count)}, ranker)


@pytest.fixture
def watch(sqlite_timeline):
    return sqlite_timeline


def configure(watch, *rules, receivers=(SLACK, PAGERDUTY, WEBHOOK)):
    top = {"alerts": list(receivers), "external_url": "https://monitor.example"}
    watch.configure(top, rules=list(rules))


def reasons(watch, receiver):
    return [message.reason for message in watch.messages(receiver)]


def pager(watch):
    """Each event, as its reason, the number of its key, and its severity."""
    messages = watch.messages("pagerduty")
    keys = list(dict.fromkeys(message.page_key for message in messages))
    return [(m.reason, keys.index(m.page_key), m.alert.labels["severity"]) for m in messages]


def incidents(watch):
    return watch.read(incidents_during, watch.stored.id, START, watch.now)


def deploy(watch, label, minutes=1):
    watch.write(add_deploy, Deploy(watch.now + timedelta(minutes=minutes), label, "help"))


def test_four_rules_make_one_message_one_page_and_an_alert_each(timeline):
    by_template = rule("precision@3 >= 0.8", "warning", by="template")
    configure(timeline, by_template, PRECISION, rule(RECALL, "info"), "no_regression(ndcg@10)")
    timeline.run(*[good] * 11, *[bad] * 6, *[good] * 4)
    assert pager(timeline) == [("fired", 0, "critical"), ("resolved", 0, "critical")]
    assert reasons(timeline, "webhook") == ["fired"] * 4 + ["resolved"] * 4
    fired, resolved = (message.alert.annotations for message in timeline.messages("slack"))
    assert "(and 3 more rules)" in fired["summary"]
    for words in (fired, resolved):
        for part in ("[critical] precision@3", "[warning] the results", "[info] recall"):
            assert part in words["description"]
    (incident,) = incidents(timeline)
    assert {m.alert.link for m in timeline.messages("webhook")} == {incident.alert.link}
    assert {timeline.read(find_incident, f.id).id for f in incident.firings} == {incident.id}


def test_every_rule_and_command_gives_the_same_figures(watch):
    def deep_and_shallow(query):
        """Four queries lose two of their top three, and ten more have one pushed far down."""
        number, (a, b, c) = int(query[1:]), good(query)
        return bad(query) if number < 4 else [b, c, "x", "y", a] if number < 14 else good(query)

    few = rule("share(recall@10 < 0.5) <= 10%")
    configure(watch, few, rule("ndcg@10 >= 0.9", "warning", by="template", fire_after=3))
    result = watch.run(good, *[deep_and_shallow] * 3)
    figures = "of 20 queries, 14 worse and 0 better"
    alerts = [message.alert for message in watch.messages()]
    assert [figures in alert.annotations["description"] for alert in alerts] == [True, True]
    assert len({diagnosis.sentence for diagnosis in result.diagnoses.values()}) == 1
    for options in ([], ["--run", "2"], ["--run", "3"]):
        assert figures in ask(watch, "explain", *options).out


def test_check_gives_the_diagnosis_once_and_as_the_alert_did(tmp_path):
    with open_desk(tmp_path) as desk:
        desk.configure(rules=[PRECISION, RECALL])
        desk.record(good, bad, bad)
        printed = desk("check").out
    assert printed.count(desk.pager.alerts[0]["annotations"]["cause"]) == 1
    assert "The same fault as precision@3." in printed


@pytest.mark.parametrize(
    ("later", "fault"),
    [
        (rule(RECALL, fire_after=4), [bad] * 5),
        (rule("recall@3 >= 0.5"), [first(4), first(10), bad, bad, bad]),
    ],
    ids=["a slower rule", "a rollout"],
)
def test_a_rule_that_fires_a_run_or_two_later_pages_no_one_again(watch, later, fault):
    configure(watch, PRECISION, later)
    watch.run(good, *fault, good, good)
    assert reasons(watch, "slack") == reasons(watch, "pagerduty") == WHOLE
    assert [len(incident.rules) for incident in incidents(watch)] == [2]


def test_a_more_severe_rule_pages_and_takes_the_place_of_the_milder_page(watch):
    configure(watch, rule(RECALL, "warning"), rule(PRECISION, fire_after=4))
    watch.run(good, *[bad] * 5, good, good)
    assert pager(watch) == [
        ("fired", 0, "warning"),
        ("resolved", 0, "warning"),
        ("fired", 1, "critical"),
        ("resolved", 1, "critical"),
    ]
    assert reasons(watch, "slack") == ["fired", "updated", "resolved"]
    assert [incident.alert.labels["severity"] for incident in incidents(watch)] == ["critical"]


def test_a_new_fault_under_an_old_one_is_an_incident_of_its_own(watch):
    configure(watch, PRECISION, MRR)
    watch.run(good, *[bad] * 14, after=timedelta(days=1))
    deploy(watch, "v2")
    watch.run(*[nothing_relevant] * 5, bad, bad)
    assert [(reason, key) for reason, key, _ in pager(watch)] == [
        ("fired", 0),
        ("fired", 1),
        ("resolved", 1),
    ]
    old, new = incidents(watch)
    assert (old.deploy, old.alert.status) == (None, "firing")
    assert (new.deploy.label, new.lead.baseline_run) == ("v2", 15)


def pages(watch):
    return [severity for reason, _, severity in pager(watch) if reason == "fired"]


@pytest.mark.parametrize(
    ("watched", "old", "new"),
    [
        (rule("no_regression(ndcg@10)"), first(8), lambda _: []),
        (rule(PRECISION, by="template"), only(EVEN, bad), bad),
        (rule(PRECISION), first(2, down), down),
    ],
    ids=["half the score", "a further group", "a wider outage"],
)
def test_an_hourly_monitor_tells_of_a_worsening_in_its_next_run_and_recheck(
    watch, watched, old, new
):
    configure(watch, watched)
    watch.run(good, good, old, old)
    watch.run(new, after=timedelta(hours=1))
    assert watch.stored.state.recheck_at
    watch.run(*[new] * 5)
    assert pages(watch) == ["critical"] * 2
    assert watch.messages("webhook")[-1].alert.worsenings == 1


@pytest.mark.parametrize(
    ("told", "now", "is_worse"), [(0.8, 0.4, True), (0.8, 0.5, False), (0.1, 0, False)]
)
def test_a_score_is_worse_if_it_halves_and_falls_far(told, now, is_worse):
    known, seen = Extent(score=told, runs=5, steady=2), Extent(score=now)
    assert extend(known, seen, START, is_firing=True, edited=False, confirm=1)[1] is is_worse


def test_a_milder_rule_does_not_swallow_the_worsening_of_a_critical_one(watch):
    configure(watch, rule(PRECISION), rule("recall@3 >= 0.5", "warning"))
    watch.run(good, *[first(4)] * 6, *[bad] * 4)
    assert sorted(pages(watch)) == ["critical", "critical", "warning"]


def test_one_fault_that_worsens_two_incidents_pages_once(watch):
    configure(watch, rule("no_regression(ndcg@10)"), rule("recall@3 >= 0.7"))
    watch.run(good, good, *[first(8)] * 6, *[first(16)] * 6)
    assert len(pages(watch)) == 2
    watch.run(*[nothing_relevant] * 6)
    assert len(pages(watch)) == 3


@pytest.mark.parametrize(
    ("watched", "old", "new"),
    [
        (rule(PRECISION), first(4), bad),
        (rule(PRECISION, by="template"), only(EVEN, bad), only({*EVEN, "q1", "q3"}, bad)),
    ],
    ids=["a further fall", "a further group"],
)
def test_a_new_fault_pages_though_every_rule_fires_already(watch, watched, old, new):
    configure(watch, watched)
    watch.run(good, *[old] * 6, new, old, old)
    assert reasons(watch, "slack") == ["fired"]
    watch.run(*[new] * 6)
    assert reasons(watch, "slack") == ["fired", "updated"]
    assert [event[:2] for event in pager(watch)] == [("fired", 0), ("resolved", 0), ("fired", 1)]
    assert "got worse" in watch.messages("slack")[1].alert.annotations["description"]


@pytest.mark.parametrize("seed", range(3))
def test_a_bad_pod_is_one_incident_though_a_rule_hovers_at_its_threshold(watch, seed):
    dice = random.Random(seed)
    write_judgments(watch.folder, 60)
    configure(watch, PRECISION, "recall@3 >= 0.72")
    watch.run(*[good] * 4, *[lambda query: (bad if dice.random() < 1 / 3 else good)(query)] * 40)
    assert len(incidents(watch)) == 1


def test_a_rule_that_is_added_or_tightened_joins_the_open_incident(watch):
    configure(watch, PRECISION, "recall@3 >= 0.1")
    watch.run(good, *[bad] * 14)
    configure(watch, PRECISION, RECALL, "ndcg@10 >= 0.9")
    watch.run(bad, bad, bad)
    assert reasons(watch, "pagerduty") == ["fired"]
    assert [len(incident.rules) for incident in incidents(watch)] == [3]


def test_a_receiver_with_a_match_sees_only_its_part(watch):
    warnings = SLACK | {"match": {"severity": "warning"}}
    configure(watch, PRECISION, rule("recall@3 >= 0.5", "warning"), receivers=[warnings])
    watch.run(good, bad, bad, first(4), first(4))
    assert reasons(watch, "slack") == WHOLE
    for message in watch.messages("slack"):
        assert message.alert.labels["severity"] == "warning"
        assert "expected >= 0.9" not in str(message.alert.annotations)
    assert incidents(watch)[0].alert.status == "firing"


def test_a_page_stays_open_until_its_last_rule_ends(watch):
    configure(watch, rule("no_regression(ndcg@10)"), rule(RECALL, "warning"))
    watch.run(*[good] * 11, bad, bad)
    watch.write(accept, watch.config, watch.monitor, watch.monitor.rules[:1], watch.now)
    watch.run(bad)
    assert reasons(watch, "slack") == reasons(watch, "pagerduty") == ["fired"]
    watch.run(good, good)
    closing = watch.messages("slack")[1].alert.annotations["description"]
    assert "Ended earlier: no_regression(ndcg@10) (critical)" in closing


def test_a_silenced_rule_is_left_out_until_its_silence_ends(watch):
    configure(watch, PRECISION, rule(RECALL, "warning"))
    watch.write(add_silence, Window(START, timedelta(minutes=22), {"severity": ("critical",)}))
    watch.run(good, bad, bad, bad)
    assert pager(watch) == [("fired", 0, "warning")]
    watch.run(bad)
    assert pager(watch)[1:] == [("resolved", 0, "warning"), ("fired", 1, "critical")]


@pytest.mark.parametrize("severities", [("warning", "critical"), ("critical", "warning")])
def test_a_severity_edit_pages_anew_within_one_incident(watch, severities):
    for severity in severities:
        configure(watch, rule(PRECISION, severity))
        watch.run(bad, bad, bad)
    assert reasons(watch, "slack") == ["fired", "updated"]
    assert pager(watch)[1:] == [("resolved", 0, severities[0]), ("fired", 1, severities[1])]
    (incident,) = incidents(watch)
    assert (len(incident.firings), len(incident.rules), incident.resolution) == (2, 1, "")
    watch.run(good, good)
    assert "more rule" not in watch.messages("slack")[-1].alert.annotations["summary"]


def test_the_deploy_before_the_fault_began_is_named_everywhere(watch):
    configure(watch, PRECISION)
    watch.run(good)
    deploy(watch, "earlier")
    watch.run(good)
    deploy(watch, "culprit")
    watch.run(bad)
    deploy(watch, "later")
    watch.run(bad)
    line = "Last deploy before it began: culprit, 4m earlier (2030-01-07 12:11:00 UTC)."
    for receiver in ("slack", "pagerduty", "webhook"):
        assert line in watch.messages(receiver)[0].alert.annotations["description"]
    assert line in ask(watch, "explain").out
    remarks = [row.partition("  20  ")[2] for row in ask(watch, "history").out.splitlines()[3:]]
    assert [remark.strip("0 ") for remark in remarks] == [
        "",
        "deploy earlier",
        "incident began, after deploy culprit",
        "deploy later",
    ]


@pytest.mark.parametrize(("good_runs", "blamed"), [(0, "v1"), (6, "v1"), (24, None)])
@pytest.mark.parametrize("fault", [bad, down])
def test_a_deploy_that_worked_for_long_is_not_blamed(watch, good_runs, blamed, fault):
    watch.run(good)
    deploy(watch, "v1")
    if good_runs:
        watch.run(good, after=good_runs * timedelta(minutes=5))
    watch.run(fault, fault, after=timedelta(hours=6))
    (incident,) = incidents(watch)
    assert (incident.deploy and incident.deploy.label) == blamed
    assert ("v1" in incident.alert.annotations["description"]) == bool(blamed)


def test_a_deploy_that_is_marked_late_is_named_too(timeline):
    timeline.run(good, bad, bad)
    deploy(timeline, "backdated", minutes=-7)
    assert incidents(timeline)[0].deploy.label == "backdated"


def test_retention_moves_neither_the_start_nor_the_deploy(timeline):
    configure(timeline, PRECISION, "recall@3 >= 0.5")
    timeline.run(good)
    deploy(timeline, "v1")
    timeline.run(*[bad] * 4, *[first(4)] * 20)
    (before,) = incidents(timeline)
    timeline.write(prune_runs, timeline.read(monitors.find, "help"), timeline.now)
    timeline.write(prune_rest, ["help"], timeline.now)
    configure(timeline, PRECISION, "recall@3 >= 0.5")
    result = timeline.run(first(4))
    assert incidents(timeline) == [before]
    assert before.began_at == START + timedelta(minutes=10)
    assert result.diagnoses["critical:precision@3"].began.started_at == before.began_at
    explained = ask(timeline, "explain").out
    assert "It began in run 2, 2030-01-07 12:10 UTC" in explained
    assert "Last deploy before it began: v1" in explained


def test_a_further_fault_names_its_own_deploy(watch):
    configure(watch, PRECISION)
    watch.run(good)
    deploy(watch, "old")
    watch.run(*[first(4)] * 6)
    deploy(watch, "new")
    watch.run(bad, bad)
    for said in (
        watch.messages("slack")[1].alert.annotations["description"],
        ask(watch, "explain").out,
    ):
        assert "Last deploy before it began: new," in said


def test_a_rule_that_knows_its_cause_gives_it_to_the_rules_of_its_fault(watch):
    def on_day(day):
        """Each night, one more query's third result is a new, relevant document."""
        return lambda query: good(query) if int(query[1:]) < day else [*good(query)[:2], "old"]

    configure(watch, "stays_fresh")
    watch.run(*[on_day(day) for day in range(10, 20) for _ in range(3)])
    configure(watch, PRECISION, "stays_fresh")
    watch.run(on_day(19))
    result = watch.run(on_day(10), on_day(10))
    assert [diagnosis.cause for diagnosis in result.diagnoses.values()] == ["stale_index"] * 2
    (message,) = watch.messages("slack")
    assert message.alert.annotations["description"].count("have gone back") == 1
    assert "have gone back" in ask(watch, "explain").out
