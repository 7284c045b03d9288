import pytest

from tests.support.commands import command, process

TREC_EVAL_NAMES = {
    "map": "map",
    "Rprec": "r_precision",
    "bpref": "bpref",
    "recip_rank": "mrr",
    "P_5": "precision@5",
    "P_1000": "precision@1000",
    "recall_100": "recall@100",
    "ndcg": "ndcg",
    "ndcg_cut_10": "ndcg@10",
    "map_cut_20": "map@20",
    "success_5": "hit_rate@5",
    "relative_P_30": "capped_precision@30",
}


@pytest.mark.parametrize(
    ("expected", "qrels", "run", "flags"),
    [
        ("out.test.aq", "qrels.test", "results.test", []),
        ("out.test.aqc", "qrels.test", "results.trunc", []),
        ("out.test.aql", "qrels.rel_level", "results.test", ["--relevant-from", 2]),
    ],
)
def test_scores_match_trec_eval_query_by_query(data, expected, qrels, run, flags):
    folder = data / "trec_eval-10"
    measures = TREC_EVAL_NAMES.values()
    scored = command("score", folder / qrels, folder / run, "-m", *measures, *flags, "--json").json
    ours = scored["per_query"] | {"all": scored["measures"]}
    rows = [line.split() for line in (folder / expected).read_text().splitlines()]
    theirs = {(r[1], TREC_EVAL_NAMES[r[0]]): r[2] for r in rows if r[0] in TREC_EVAL_NAMES}
    assert len(theirs) >= 3 * len(TREC_EVAL_NAMES)
    assert {(query, name): f"{ours[query][name]:.4f}" for query, name in theirs} == theirs


@pytest.mark.parametrize(
    ("run", "published"),
    [
        ("bm25.top1000.txt.gz", {"ndcg@10": 0.5058, "map": 0.3013, "recall@1000": 0.7501}),
        ("splade-pp-ed.top100.txt", {"ndcg@10": 0.7308}),
    ],
)
def test_dl19_gives_the_published_figures(data, run, published):
    files = data / "trec-dl19" / "qrels.dl19-passage.txt", data / "trec-dl19" / "runs" / run
    scored = process("score", *files, "--relevant-from", 2, "--json", "-m", *published).json
    assert scored["queries"] == {"scored": 43, "failed": 0, "skipped": 0}
    assert {name: round(value, 4) for name, value in scored["measures"].items()} == published


@pytest.fixture
def files(tmp_path):
    (tmp_path / "qrels").write_text("1 0 a 1\n2 0 b 1\n3 0 c 0\n")
    (tmp_path / "run").write_text("1 Q0 a 1 2.0 x\n9 Q0 b 1 2.0 x\n")
    return tmp_path / "qrels", tmp_path / "run"


def test_an_absent_query_scores_0_and_one_with_nothing_relevant_is_skipped(files):
    scored = command("score", *files, "-m", "P@1", "--json").json
    assert scored["queries"] == {"scored": 2, "failed": 0, "skipped": 1}
    assert scored["per_query"] == {"1": {"precision@1": 1}, "2": {"precision@1": 0}}
    shown = command("score", *files, "-m", "P@1").out
    assert "precision@1  0.5000" in shown
    assert "the run lacks score 0: 2" in shown
    assert "no judgments are left out: 9" in shown


@pytest.mark.parametrize("typed", [["-m", "RR", "-m", "AP"], ["-m", "RR", "AP"], ["-m", "RR,AP"]])
def test_measures_may_be_listed_in_any_usual_way(files, typed):
    assert list(command("score", *files, *typed, "--json").json["measures"]) == ["mrr", "map"]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (["-m", "ndgc@10"], "did you mean ndcg@10?"),
        (["-m", "first.recall@5"], "a run file has no stages; write recall@5"),
        (["--relevant-from", "nan"], "must be a number"),
        (["--relevant-from", "7"], "relevant"),
    ],
)
def test_a_wrong_option_exits_2(files, typed, message):
    done = command("score", *files, *typed)
    assert done.status == 2
    assert message in done.err


def test_a_run_for_other_queries_is_refused(files):
    files[1].write_text("q7 Q0 a 1 2.0 x\n")
    done = command("score", *files)
    assert done.status == 2
    assert "none of its queries (q7) is among the judged ones (1, 2, 3)" in done.err
