import json
import re

import pytest
from markdown_it import MarkdownIt

from tests.support.asking import ask
from tests.support.commands import command
from tests.support.watched import bad, down, good, monitor_section, only, run_search


@pytest.fixture
def treatment(desk):
    with run_search() as search:
        desk.configure(monitor_section(search.url, name="new"))
        yield search


def findings(done):
    return {row["measure"]: row["finding"] for row in done.json["differences"]}


def test_on_dl19_reranking_is_better_on_ndcg_and_leaves_recall_unchanged(data):
    qrels = data / "trec-dl19/qrels.dl19-passage.txt"
    runs = [data / f"trec-dl19/runs/{name}.top100.txt" for name in ("bm25", "bm25-rankvicuna")]
    options = ["-m", "ndcg@10", "recall@100", "--relevant-from", 2]
    done = command("compare", qrels, *runs, *options, "--json")
    assert (done.status, findings(done)) == (0, {"ndcg@10": "better", "recall@100": "unchanged"})
    ndcg = done.json["differences"][0]
    assert (ndcg["control"], ndcg["treatment"]) == pytest.approx((0.5058, 0.6840), abs=5e-5)
    swapped = command("compare", qrels, *reversed(runs), *options)
    assert swapped.status == 1
    assert "lost most on ndcg@10" in swapped.out


def test_a_query_that_a_run_file_lacks_scores_zero(tmp_path):
    (tmp_path / "qrels").write_text("1 0 a 1\n2 0 b 1\n")
    (tmp_path / "both").write_text("1 Q0 a 1 1 x\n2 Q0 b 1 1 x\n")
    (tmp_path / "one").write_text("1 Q0 a 1 1 x\n")
    done = command(
        "compare", *(tmp_path / n for n in ("qrels", "both", "one")), "-m", "rr", "--json"
    )
    assert (done.json["compared"], done.json["differences"][0]["difference"]) == (2, -0.5)
    assert "Treatment: Judged queries that the run lacks score 0: 2." in done.json["notes"]
    assert (
        "gone: no such file" in command("compare", tmp_path / "qrels", tmp_path / "one", "gone").err
    )


def test_two_monitors_are_asked_now_and_a_worse_treatment_exits_1(desk, treatment):
    treatment.ranker = bad
    assert desk("compare", "help", "new").status == 1
    better = desk("compare", "new", "help", "-m", "P@3,mrr", "--json")
    assert (better.status, findings(better)) == (
        0,
        {"precision@3": "better", "mrr@10": "unchanged"},
    )
    assert not (desk.folder / "monitor.db").exists()


def test_a_live_side_is_asked_as_deep_as_the_measures_look(desk, treatment):
    treatment.ranker = lambda q: [f"stray-{n}" for n in range(20)] + good(q)
    done = desk("compare", "help", "new", "-m", "recall@30", "--json")
    assert findings(done) == {"recall@30": "unchanged"}


def test_stored_sides_do_not_call_the_retriever(desk, treatment):
    treatment.ranker = bad
    desk.record(good)
    treatment.ranker = good
    assert desk("compare", "help", "new", "--stored").status == 1
    assert desk("compare", "help", "new").status == 0


def test_runs_are_compared_by_id(timeline):
    timeline.run(good, only({"q1"}, down), bad)
    done = ask(timeline, "compare", 2, 3, "--json")
    assert (done.status, done.json["compared"], done.json["control_failed"]) == (1, 19, 1)
    assert done.json["treatment"] == "help (run 3)"
    assert "deeper than the 10" in ask(timeline, "compare", 1, 3, "-m", "recall@30").err
    assert "no stored run has the id 7" in ask(timeline, "compare", 1, 7).err


@pytest.mark.parametrize("ranker", [down, only({"q1", "q2", "q3"}, down)])
def test_an_outage_does_not_pass_for_no_difference(desk, treatment, ranker):
    treatment.ranker = ranker
    done = desk("compare", "help", "new")
    assert done.status == 3
    assert "of 20 queries: HTTP 500" in done.err


def test_only_queries_with_the_same_id_and_text_are_paired(desk):
    queries = [{"id": "q1", "query": "about q1"}, {"id": "q2", "query": "something else"}]
    (desk.folder / "other.json").write_text(json.dumps([q | {"relevant": ["x"]} for q in queries]))
    desk.configure(monitor_section(desk.search.url, name="new", judgments="other.json"))
    done = desk("compare", "help", "new", "--json")
    assert (done.json["compared"], done.json["differences"][0]["treatment"]) == (1, 1)
    assert "19 of the queries" in done.json["notes"][0]
    assert "no difference could be significant" in desk("compare", "help", "new").out


def test_three_dead_searches_fail_the_gate_unless_the_limit_allows_them(desk, treatment):
    treatment.ranker = only(["q1", "q2", "q3"], lambda _: ["stray-1", "stray-2", "stray-3"])
    done = desk("compare", "help", "new")
    assert done.status == 1
    assert "Fail: Nothing relevant is left in the top 10 for 3 queries that worked" in done.out
    assert desk("compare", "help", "new", "--max-drop", "20%").status == 0
    limited = desk("compare", "help", "new", "--max-drop", "10%", "-m", "mrr", "--json")
    assert limited.status == 1
    assert limited.json["reasons"] == ["mrr@10 fell by 0.15 (15.0%), more than the limit of 10%."]


def test_in_markdown_a_query_is_never_markup_a_link_or_a_mention(desk, treatment):
    texts = ["@all #1 <img src=x> [a](http://b)", "`` | **c** `", "d\n\n# e \\", "`"]
    desk.rewrite_judgments(
        [{"id": f"q{n}", "query": text, "relevant": good(f"q{n}")} for n, text in enumerate(texts)]
    )
    treatment.ranker = lambda _: ["<b>stray</b>"]
    done = desk("compare", "help", "new", "--markdown")
    blocks = MarkdownIt("commonmark").enable("table").parse(done.out)
    parts = [part for block in blocks for part in block.children or ()]
    assert done.status == 1
    assert "table_open" in {block.type for block in blocks}
    assert not {"html_inline", "link_open", "image"} & {part.type for part in parts}
    plain = " ".join(part.content for part in parts if part.type == "text")
    assert not re.search(r"(?<!\w)@|[#<`]", plain)
    code = {part.content for part in parts if part.type == "code_inline"}
    assert {f"q{n}: {text}".replace("\n", " ") for n, text in enumerate(texts)} <= code
