from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.drill.collection import load_collection
from benchmarks.drill.drill import SHORT, play_real, play_simulated
from benchmarks.drill.engine import Engine, Weather
from benchmarks.drill.life_changes import FRESHNESS_FAULTS, LIFE_FAULTS, lose_category
from benchmarks.drill.life_report import life_tables, life_targets
from benchmarks.drill.life_scenarios import (
    EARLY,
    JUDGED,
    LATE,
    UNDER_FAULT,
    UNJUDGED,
    LifeResults,
    Quiet,
    WatchedLife,
)
from benchmarks.drill.lives import DAYS, Life, lexical
from benchmarks.drill.on_call import Message
from benchmarks.drill.scenarios import Trial, lasting
from benchmarks.drill.tables import results_table, targets_report
from benchmarks.drill.targets import Target, real_targets, simulated_targets
from benchmarks.drill.watch import BARE, OURS
from monitor.scoring.evaluator import Evaluator
from tests.support.histories import regression_rule

pytestmark = pytest.mark.xdist_group("drill")  # so that `results` are played once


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


@pytest.fixture
def life(nfcorpus):
    return Life(nfcorpus, lexical, 100, (7,), promotions=True)


def test_a_batch_turns_over_some_stock_and_replaces_a_few_documents(life):
    exists, in_stock, _ = map(np.array, zip(*life.indexes, strict=True))
    left, arrived = exists[:-1] & ~exists[1:], exists[1:] & ~exists[:-1]
    assert len(left) == DAYS
    assert set(left.mean(axis=1)) == set(arrived.mean(axis=1))
    assert 0.001 <= left.mean() <= 0.003
    assert not (left.any(axis=0) & exists[-1]).any()
    assert 0.005 <= (in_stock[:-1] & ~in_stock[1:]).mean(axis=1).max() <= 0.03


def test_answers_change_only_with_a_batch_and_come_to_hold_unjudged_documents(life):
    first = life.answers()
    assert life.answers() == first
    life.day = DAYS
    returned = {(query, doc) for query, answer in life.answers().items() for doc in answer.ids}
    assert life.departed & {doc for answer in first.values() for doc in answer.ids}
    assert life.departed.isdisjoint(doc for _, doc in returned)
    known, full = life.judgments.grades, life.full_judgments.grades
    assert any(doc in full[query] and doc not in known[query] for query, doc in returned)


@pytest.mark.parametrize("name", [*LIFE_FAULTS, *FRESHNESS_FAULTS])
def test_a_fault_changes_the_answers_of_its_branch_alone(nfcorpus, name):
    fault = (LIFE_FAULTS | FRESHNESS_FAULTS)[name]
    life = Life(nfcorpus, fault.retrievers[0], 100, (7,))
    life.day = 40
    broken, untouched = life.fork(), life.fork()
    fault.strike(broken)
    life.day = broken.day = untouched.day = 45
    assert broken.answers() != life.answers() == untouched.answers()


@pytest.mark.parametrize("mode", [JUDGED, UNJUDGED])
def test_on_call_is_told_once_of_a_vanished_category_and_a_branch_leaves_no_trace(life, mode):
    watched = WatchedLife(life, mode)
    watched.play_until(1, 2)
    broken = watched.fork("category")
    lose_category(broken.service)
    assert broken.catch(["documents_gone"]) == Counter(trials=1, told=1, cause=1)
    assert broken.on_call.firing
    assert broken.play(3) == watched.play(3) == []
    assert not watched.on_call.firing


@pytest.mark.parametrize(("noisy", "late", "anew", "met"), [(1, 94, 95, True), (2, 92, 94, False)])
def test_the_targets_of_lives_are_missed_just_past_their_limits(noisy, late, anew, met):
    alert = 9, Message("RetrievalSLOBreach", "no_regression", "documents_gone", "lost", [])
    lives = [LifeResults("a life", JUDGED, Quiet([alert] * (n < noisy), 20)) for n in range(10)]
    told = {EARLY: 95, LATE: late, UNDER_FAULT: anew}
    lives[0].faults = {when: {"any": Counter(trials=100, told=n)} for when, n in told.items()}
    assert [target.met for target in life_targets(lives)][:3] == [met] * 3
    assert "day 9, documents_gone" in next(life_tables(lives))
