"""`explain`, `compare` and `sweep` on queries judged by passage, and on queries alone."""

import pytest

from tests.support.chunks import PAGES, PASSAGES, chunks
from tests.support.watched import monitor_section, run_search


def serving(size):
    return lambda query: [{"id": doc, "text": text} for doc, text in chunks(query, size)]


@pytest.fixture
def configure(desk):
    """Sets up `help`, which the desk serves, and `new`, which has chunks of 8 words."""
    with run_search() as search:
        desk.search.ranker, search.ranker = serving(60), serving(8)

        def configure(rules, passages):
            labels = {query: {"passages": [PASSAGES[query]]} if passages else {} for query in PAGES}
            desk.rewrite_judgments([{"id": q, "query": f"about {q}", **labels[q]} for q in PAGES])
            old, new = (
                monitor_section(url, name=name, rules=rules)
                for url, name in ((desk.search.url, "help"), (search.url, "new"))
            )
            for section in (old, new):
                section["retriever"] |= {"id": "id", "text": "text"}
            desk.configure(new, **old)

        yield configure


def test_explain_marks_the_part_of_the_passage_that_smaller_chunks_miss(desk, configure):
    configure(["coverage@3 >= 0.9"], passages=True)
    desk.record(serving(60), serving(8))
    out = desk("explain", "--monitor", "help").out
    assert "The chunks changed for 12 of 12 queries: from 60 words each on average to 8." in out
    assert "Check the splitter's chunk size" in out
    found, missing = " ".join(PAGES["q0"][10:24]), " ".join(PAGES["q0"][24:50])
    assert f"found: {found} [-{missing}-]" in out
    query = desk("explain", "--monitor", "help", "--query", "q0", "--live", "--json").json
    before, after = (query["queries"][0][side] for side in ("before", "after"))
    assert [part["found"] for part in after["passages"][0]["parts"]] == [True, False]
    assert before["passages"][0]["share"] == 1
    # The ids are the same, and the text is not.
    assert [(hit["relevant"], hit["other_rank"]) for hit in after["hits"]] == [
        (False, None),
        (True, None),
        (True, None),
    ]


def test_compare_decides_between_two_chunkings_and_gives_their_cost(desk, configure):
    configure(["coverage@3 >= 0.9"], passages=True)
    done = desk("compare", "help", "new")
    assert done.status == 1
    assert "coverage@3 is significantly worse" in done.out
    assert "hold 180 words a query in the control and 24 in the treatment" in done.out
    # Larger chunks hold the passage in fewer hits, which lowers precision and is no loss.
    larger = desk("compare", "new", "help", "--json")
    assert (larger.status, larger.json["worse"]) == (0, True)


def test_sweep_shows_coverage_against_words(desk, configure):
    configure(["coverage@3 >= 0.9"], passages=True)
    desk.record(serving(30))
    for options in ([], ["--stored"]):
        rows = desk("sweep", "--monitor", "help", "--json", *options).json["cut_offs"]
        assert [row["words"] for row in rows] == [30, 60, 90]
        assert [row["coverage"] for row in rows] == pytest.approx([0.5, 1, 1])
    assert "at k = 2, with 60 words" in desk("sweep", "--monitor", "help").out


def test_with_no_judgments_the_commands_say_what_changed_and_not_that_it_is_worse(desk, configure):
    configure(["no_regression", "results@3 >= 1"], passages=False)
    desk.record(serving(60), serving(30))
    commands = {
        "The chunks changed": desk("explain", "--monitor", "help"),
        "answered in": desk("explain", "--monitor", "help", "--query", "q1", "--live"),
        "lower": desk("compare", "help", "new", "-m", "words@3"),
        "unchanged": desk("compare", "help", "new"),
        "what each k costs": desk("sweep", "--monitor", "help"),
    }
    for expected, done in commands.items():
        assert (done.status, expected in done.out) == (0, True)
        assert "wors" not in done.out.replace("better or for worse", "")
