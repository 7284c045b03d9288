import gc
import random

import pytest

from monitor.analysis.archive import Archive, Period
from monitor.analysis.backtest import backtest
from monitor.cycle.reconcile import accept
from monitor.model.run import Run
from monitor.slo.regression import RECENT_RUNS
from tests.support.asking import ask
from tests.support.watched import bad, down, good, only

REGRESSION = "no_regression(ndcg@10)"
SLIGHTLY = only({"q1", "q3"}, bad)  # precision@3 is 0.933, and 0.867 for the odd template


def alerts(done):
    return [
        [(alert["run_id"], alert["resolved_run"]) for alert in rule["alerts"]]
        for rule in done.json["rules"]
    ]


def test_the_configs_rules_fire_and_resolve_exactly_where_they_really_did(timeline):
    rules = ["precision@3 >= 0.95", {"expect": "mrr >= 0.9", "by": "template"}, REGRESSION]
    timeline.configure(rules=rules)
    rankers = [good, good, SLIGHTLY, bad, down, lambda query_id: []]
    choose = random.Random(4).choice
    timeline.run(*[good] * 10)
    really = {rule.name: [] for rule in timeline.monitor.rules}
    for ranker in (r for _ in range(14) for r in [choose(rankers)] * choose([1, 2, 3, 7])):
        report = timeline.run(ranker)
        firing = {a.labels["rule"] for a in report.firing if "Breach" in a.labels["alertname"]}
        for name, spans in really.items():
            is_open = bool(spans) and spans[-1][1] is None
            if name in firing and not is_open:
                spans.append((report.run.run_id, None))
            elif is_open and name not in firing:
                spans[-1] = spans[-1][0], report.run.run_id
    assert all(really.values())
    assert alerts(ask(timeline, "backtest", "--json")) == list(really.values())


def test_other_thresholds_counts_and_groups_can_be_tried(sqlite_timeline):
    sqlite_timeline.run(good, SLIGHTLY, good, good, good, SLIGHTLY, SLIGHTLY, good, good)

    def tried(*options):
        return alerts(ask(sqlite_timeline, "backtest", *options, "--json"))

    assert tried("--rule", "P@3 >= 0.9", "--rule", "P@3 >= 95%") == [[], [(7, 9)]]
    assert tried("P@3 >= 95%", "--fire-after", 1, "--clear-after", 1) == [[(2, 3), (6, None)]]
    assert tried("--rule", "precision@3", "--by", "template") == [[(7, 9)]]
    assert tried("P@3 >= 95%", "--where", "template=even") == [[]]
    assert tried("p95(latency) <= 10ms", "p95(latency) <= 30ms") == [[(2, None)], []]
    table = ask(sqlite_timeline, "backtest", "P@3 >= 95%").out
    assert "2030-01-07 12:35:00 UTC    7  0.9333     10m  resolved in run 9" in table


def test_a_period_starts_with_what_a_regression_rule_had_learnt_before_it(sqlite_timeline):
    sqlite_timeline.run(*[good] * 12, bad, bad, good, good)
    period = ["--since", "2030-01-07 13:05", "--until", "2030-01-07 13:15"]
    done = ask(sqlite_timeline, "backtest", REGRESSION, *period, "--json")
    assert (done.json["runs"], alerts(done)) == (3, [[(14, None)]])
    assert done.json["rules"][0]["verdicts"]["learning"] == 0


@pytest.mark.parametrize("edit", [{}, {"name": "drift", "severity": "error"}])
def test_an_accepted_change_ends_its_alert_and_hides_no_later_one(sqlite_timeline, edit):
    timeline = sqlite_timeline
    timeline.configure(rules=[REGRESSION, "precision@3 >= 0.9"])
    timeline.run(*[good] * 10, bad, bad)
    timeline.write(accept, timeline.config, timeline.monitor, timeline.monitor.rules, timeline.now)
    timeline.run(bad, bad, *[lambda query_id: []] * 2)
    timeline.configure(rules=[{"expect": REGRESSION, **edit}])
    first, second = ask(timeline, "backtest", "--json").json["rules"][0]["alerts"]
    assert (first["run_id"], first["accepted"], second["run_id"]) == (12, True, 16)


def test_the_runs_held_in_memory_do_not_grow_with_the_period(sqlite_timeline):
    timeline = sqlite_timeline
    timeline.run(*[good, SLIGHTLY] * 40)
    timeline.configure(rules=[REGRESSION])
    held, ticks = [], iter(range(1, 81))

    def count_snapshots(*_):
        if next(ticks) in (1, 80):
            gc.collect()
            held.append(sum(type(found) is Run for found in gc.get_objects()))

    with timeline.database.read() as connection:
        archive = Archive(connection, timeline.monitor)
        backtest(archive, timeline.monitor.rules, archive.range(Period(), 80), count_snapshots)
    assert held[1] - held[0] <= 3 * RECENT_RUNS


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["precision@5 >= 0.9"], "0.6"),
        (["recall@50 >= 0.5"], "deeper than the 10"),
        (["--rule", "few-bad"], "no rule is named 'few-bad'"),
        (["precision@3 => 0.9"], "did you mean >=?"),
        (["--by", "locale"], "locale"),
        (["--where", "odd"], "a field and a value"),
        (["--since", "2031-01-01"], "no run in that period"),
        (["--since", "1d", "--until", "2d"], "must come before"),
        (["--since", "last week"], "such as 7d"),
    ],
)
def test_what_cannot_be_tried_is_refused(sqlite_timeline, options, message):
    sqlite_timeline.run(good)
    done = ask(sqlite_timeline, "backtest", *options)
    assert done.status == 2
    assert message in done.err
