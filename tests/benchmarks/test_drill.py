from collections import Counter
from dataclasses import replace

import pytest

from benchmarks.drill.collection import load_collection
from benchmarks.drill.drill import SHORT, play_real, play_simulated
from benchmarks.drill.engine import Engine, Weather
from benchmarks.drill.scenarios import Trial, lasting
from benchmarks.drill.tables import results_table, targets_report
from benchmarks.drill.targets import Target, real_targets, simulated_targets
from benchmarks.drill.watch import BARE, OURS
from monitor.scoring.evaluator import Evaluator
from tests.support.histories import regression_rule


@pytest.fixture(scope="module")
def nfcorpus(data):
    return load_collection(data / "nfcorpus")


@pytest.fixture(scope="module")
def results(nfcorpus):
    return play_simulated(nfcorpus, 100, regression_rule(), SHORT, seed=7)


def test_the_simulated_bm25_scores_about_as_published(nfcorpus):
    rankings = {
        query: nfcorpus.doc_ids[docs[scores > 0]].tolist()
        for query, docs, scores in zip(nfcorpus.judgments.query_ids, *nfcorpus.bm25, strict=True)
    }
    scores = Evaluator(nfcorpus.judgments.grades, ["ndcg@10"]).evaluate(rankings)
    assert scores.mean["ndcg@10"] == pytest.approx(0.3218, abs=0.01)


def test_the_short_drill_catches_more_than_its_rivals_without_a_false_alert(results):
    faults = results.all_faults
    assert faults[OURS] >= 0.9 * faults["trials"] > max(faults["threshold"], faults["t-test"])
    assert faults[f"{OURS} cause"] >= 0.9 * faults[OURS]
    assert results.slides[OURS] >= 0.9 * results.slides["trials"]
    assert results.all_healthy[OURS] == results.improvements[OURS] == 0
    assert "Caught: changed ids" in results_table(results)


def test_a_lasting_loss_in_a_churning_corpus_ends_with_its_repair_and_no_sooner(nfcorpus):
    engine = Engine(nfcorpus, 100, Weather(jitter=0.03, churn=0.005), (7,))
    tally = lasting(Trial(engine, regression_rule()))
    assert (tally[OURS], tally[f"{OURS} early"], tally[f"{OURS} stuck"]) == (1, 0, 0)


def test_a_target_is_missed_by_a_false_alert_and_not_met_by_too_few_runs(results):
    def false_alerts(healthy):
        found = simulated_targets([replace(results, healthy={"any": Counter(healthy)})])
        return next(target.met for target in found if "false alert" in target.name)

    assert false_alerts({"trials": 20_000, OURS: 2}) is True
    assert false_alerts({"trials": 20_000, OURS: 3}) is False
    assert false_alerts({"trials": 300}) is None


def test_real_faults_are_caught_and_real_harmless_changes_are_events(
    nfcorpus, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    results = play_real(nfcorpus, 100, regression_rule(), SHORT._replace(real=1), seed=7)
    faults, harmless = results.all_faults, results.all_healthy
    assert faults[OURS] == faults["trials"] > max(faults["threshold"], faults["t-test"])
    assert faults[BARE] >= 0.9 * faults["trials"]
    assert (harmless[OURS], harmless[BARE]) == (0, 1)
    assert harmless[f"{OURS} event"] >= 6

    def met(changed):
        return {target.name: target.met for target in real_targets([changed])}

    assert met(results)["No kind caught less than by a rival"]
    behind = {"any": Counter({"trials": 2, OURS: 1, "t-test": 2})}
    assert not met(replace(results, faults=behind))["No kind caught less than by a rival"]


def test_the_report_ends_with_the_missed_targets_and_a_count():
    targets = [Target("Quiet", "3 of 9", False), Target("Sharp", "9 of 9", True)]
    met, missed, count = targets_report({"scifact": targets}).split("\n\n")
    assert ("Sharp" in met, "Quiet" in met, "Quiet" in missed) == (True, False, True)
    assert count == "Targets: 1 met, 0 with too few runs to tell, 1 missed."
