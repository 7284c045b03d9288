import json

import pytest

from tests.support.commands import command
from tests.support.receiver import Reply
from tests.support.watched import down, good, monitor_section


def long_with_text(query_id):
    ids = good(query_id) + [f"stray-{n}" for n in range(40)]
    return Reply(body=json.dumps({"hits": [{"id": doc, "body": "x" * 100} for doc in ids]}))


def test_the_live_retriever_is_swept_to_20_and_a_stored_run_to_its_depth(desk):
    desk.configure(retriever=monitor_section(desk.search.url)["retriever"] | {"text": "body"})
    desk.record(long_with_text)
    live, stored = (desk("sweep", *options, "--json").json for options in ([], ["--stored"]))
    assert (len(live["cut_offs"]), live["best_k"]) == (20, 3)
    assert stored["cut_offs"] == live["cut_offs"][:10]
    (at_30,) = desk("sweep", "-k", 30, "--json").json["cut_offs"]
    assert (at_30["useful"], at_30["distractors"], at_30["context_characters"]) == (3, 27, 3000)
    assert "F1 is highest at k = 3." in desk("sweep").out
    assert "deeper than the 10" in desk("sweep", "--stored", "-k", "5,30").err


def test_a_run_file_is_swept_as_score_scores_it(data):
    files = data / "trec-dl19/qrels.dl19-passage.txt", data / "trec-dl19/runs/bm25.top100.txt"
    options = ["--relevant-from", 2, "--json"]
    (row,) = command("sweep", *files, "-k", 100, *options).json["cut_offs"]
    scored = command("score", *files, "-m", "recall@100", *options).json["measures"]
    assert row["recall"] == pytest.approx(scored["recall@100"])


def test_an_outage_exits_3_with_its_reason(desk):
    desk.search.ranker = down
    done = desk("sweep")
    assert (done.status, done.out) == (3, "")
    assert "HTTP 500" in done.err


@pytest.mark.parametrize("options", [["-k", "0"], ["-k", "three"], ["--stage", "first"]])
def test_bad_options_exit_2(desk, options):
    assert desk("sweep", *options).status == 2
