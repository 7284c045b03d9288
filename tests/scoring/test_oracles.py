"""Our scores against trec_eval's own expected outputs, published figures and other libraries."""

import random

import ir_measures
import pytest
import pytrec_eval
from hypothesis import assume, example, given
from hypothesis import strategies as st

from monitor.judgments.runs import read_run
from monitor.scoring.evaluator import Evaluator
from tests.support.scoring import read_judgments

WHOLE = {
    "map": "map",
    "Rprec": "r_precision",
    "bpref": "bpref",
    "recip_rank": "mrr",
    "ndcg": "ndcg",
    "set_P": "precision",
    "set_recall": "recall",
    "set_F": "f1",
    "set_relative_P": "capped_precision",
}
CUT = {
    "P": "precision",
    "recall": "recall",
    "ndcg_cut": "ndcg",
    "map_cut": "map",
    "relative_P": "capped_precision",
}
OUR_NAME = (
    WHOLE
    | {f"success_{k}": f"hit_rate@{k}" for k in (1, 5, 10)}
    | {
        f"{theirs}_{k}": f"{ours}@{k}"
        for theirs, ours in CUT.items()
        for k in (5, 10, 15, 20, 30, 100, 200, 500, 1000)
    }
)
DOCS = st.sampled_from([f"d{number}" for number in range(25)])
QUERIES = st.lists(
    st.tuples(
        st.dictionaries(DOCS, st.integers(-1, 4), min_size=1),
        st.lists(DOCS, unique=True, min_size=1),
    ),
    min_size=1,
    max_size=6,
)


def _heavily_judged():
    seeded, docs = random.Random(1), [f"d{number}" for number in range(900)]
    return {doc: seeded.randint(0, 3) for doc in docs[:600]}, seeded.sample(docs, 700)


def _split(queries, level=1):
    """Judgments, rankings, and the rankings with falling scores, for the queries we would score."""
    kept = {f"q{n}": pair for n, pair in enumerate(queries) if max(pair[0].values()) >= level}
    assume(kept)
    run = {query: ranking for query, (_, ranking) in kept.items()}
    scored = {q: {doc: -float(rank) for rank, doc in enumerate(ids)} for q, ids in run.items()}
    return {query: grades for query, (grades, _) in kept.items()}, run, scored


@pytest.mark.parametrize(
    ("output", "qrels", "results", "level"),
    [
        ("out.test.aq", "qrels.test", "results.test", None),
        ("out.test.aqc", "qrels.test", "results.trunc", None),
        ("out.test.aql", "qrels.rel_level", "results.test", 2),
    ],
)
def test_trec_evals_expected_outputs_query_by_query(data, output, qrels, results, level):
    folder = data / "trec_eval-10"
    rows = (line.split() for line in (folder / output).read_text().splitlines())
    expected = {(OUR_NAME[name], q): float(value) for name, q, value in rows if name in OUR_NAME}
    evaluator = Evaluator(read_judgments(folder / qrels).grades, OUR_NAME.values(), level)
    scores = evaluator.evaluate(read_run(folder / results))
    ours = {(name, "all"): value for name, value in scores.mean.items()}
    for name, values in scores.per_query.items():
        ours |= {(name, query): v for query, v in zip(scores.query_ids, values, strict=True)}
    assert ours == pytest.approx(expected, abs=5.0001e-5)


@pytest.mark.parametrize(
    ("run", "published"),
    [
        ("bm25.top1000.txt.gz", {"ndcg@10": 0.5058, "map": 0.3013, "recall@1000": 0.7501}),
        ("splade-pp-ed.top100.txt", {"ndcg@10": 0.7308}),
    ],
)
def test_published_dl19_figures(data, run, published):
    grades = read_judgments(data / "trec-dl19/qrels.dl19-passage.txt").grades
    scores = Evaluator(grades, published, 2).evaluate(read_run(data / "trec-dl19/runs" / run))
    assert scores.mean == pytest.approx(published, abs=5e-5)


@given(QUERIES, st.integers(1, 3))
@example([_heavily_judged(), ({"d1": 2}, ["d2", "d1"])], 2)
def test_agrees_with_pytrec_eval(queries, level):
    judgments, run, scored = _split(queries, level)
    oracle = pytrec_eval.RelevanceEvaluator(judgments, {*WHOLE, *CUT, "success"}, level)
    expected = oracle.evaluate(scored)
    scores = Evaluator(judgments, OUR_NAME.values(), level).evaluate(run)
    for theirs, ours in OUR_NAME.items():
        values = [expected[query][theirs] for query in scores.query_ids]
        assert scores.per_query[ours].tolist() == pytest.approx(values, abs=1e-9), ours


@given(QUERIES, st.integers(1, 12))
def test_measures_that_trec_eval_lacks_agree_with_ir_measures(queries, k):
    judgments, run, scored = _split(queries)
    gains = {grade: 2**grade - 1 for grade in range(5)}
    oracles = {
        f"judged@{k}": ir_measures.Judged @ k,
        f"mrr@{k}": ir_measures.RR @ k,
        f"ndcg_exp@{k}": ir_measures.nDCG(gains=gains) @ k,
    }
    scores = Evaluator(judgments, oracles).evaluate(run)
    for ours, theirs in oracles.items():
        found = {m.query_id: m.value for m in ir_measures.iter_calc([theirs], judgments, scored)}
        expected = [found[query] for query in scores.query_ids]
        assert scores.per_query[ours].tolist() == pytest.approx(expected, abs=1e-9), ours
