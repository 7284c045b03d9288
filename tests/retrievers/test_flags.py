from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.model.answer import FlagResult, Outcome
from monitor.model.judgments import Query
from monitor.model.measure import FINAL, SCORES, Measure
from monitor.replay import Stage
from monitor.retrievers.flags import Flag
from monitor.scoring.answers import score_measures
from monitor.scoring.measures import KINDS
from tests.support.retrieving import answer, plain, replay, serving

FIELDS = {
    "tenant": "7",
    "most": "19.5",
    "groups": ("a", "b"),
    "paid": "TRUE",
    "key": str(UUID(int=1)),
}


def marked(expression, *hits):
    flag = Flag("flag", expression)
    flag.check()
    found = flag.test(hits, Query("q", "red shoes", FIELDS), lambda at: (at + 1, ""))
    return [rank for rank, _ in found.hits], flag.unmatched or found.problem


@pytest.mark.parametrize(
    ("expression", "values", "ranks"),
    [
        ("hit.v != fields.tenant", [7, "7", ["7"], [7], 8, "07", None, ["7", "8"]], [5, 6, 7, 8]),
        ("hit.v > fields.most", [19.5, 100, None], [2]),
        ("hit.v > fields.most", ["120.00", "9.00", ["20"]], [1, 3]),
        ("hit.v > fields.most", ["0900", "1e1"], [1]),
        ("hit.v == `false`", [0, "0", "false", 1, 2, ""], [1, 2, 3]),
        ("hit.v != `true`", [1, "1", 0], [3]),
        ("hit.v < '2030-02'", ["2030-01-31", "2030-03-01"], [1]),
        ("!contains(hit.v, fields.tenant)", [[7, 8], ["7"], [8], ["07"]], [3, 4]),
        ("!hit.v", [[False], "false", "False", "0", [0], [True], "true", "no"], [1, 2, 3]),
        ("hit.v && hit.v != fields.tenant", ["0", "7", None], [1]),
        ("hit.v", [[False], "false", [True], "[" * 5000], [3, 4]),
        ("hit.v != fields.paid", [True, False], [2]),
        ("hit.v != fields.key", [UUID(int=1), UUID(int=2)], [2]),
        ("!hit.v", [True, 1, False, 0, None], [3, 4, 5]),
        ("!hit.v.a[0] || !!hit.v.b", [{"a": [1]}, {"a": [0]}, {"a": [1], "b": 1}], [2, 3]),
        ("!hit.v[?@ == 'a']", [["a", "b"], ["b"]], [2]),
        ("hit.v && query == 'red shoes'", [0, 1], [2]),
        ("!contains(fields.groups, hit.v)", ["a", "c"], [2]),
        ("from_json(hit.v).old", ['{"old": false}', '{"old": true}'], [2]),
        ("hit.v", [None, None], []),
        ("hit.absent || hit.v", [False, True], [2]),
        ("hit.absent || `false`", [1], []),
    ],
)
def test_what_a_flag_marks(expression, values, ranks):
    assert marked(expression, *({"v": value} for value in values)) == (ranks, "")


@pytest.mark.parametrize(
    "expression", ["!hit.w", "hit.v && hit.w.x", "from_json(hit.v).w", "hit.v != fields.absent"]
)
def test_a_path_that_matches_nothing_is_noticed(expression):
    assert "never matched" in marked(expression, {"v": '{"x": 1}'})[1]


@pytest.mark.parametrize("price", ["1,299.00", "$900", [900, 950]])
def test_a_price_that_is_no_number_is_not_taken_for_a_low_one(price):
    assert "wrong type" in marked("hit.v > fields.most", {"v": price})[1]


def test_a_hit_that_cannot_be_tested_hides_no_other():
    ranks, problem = marked("!contains(hit.v, 'a')", {"v": ["a"]}, {}, {"v": ["b"]})
    assert (ranks, "wrong type" in problem) == ([3], True)


@given(st.lists(st.integers(), min_size=1), st.integers())
def test_a_number_equals_itself_as_a_field(values, tenant):
    hits, query = [{"v": value} for value in [*values, tenant]], Query("q", "", {"t": str(tenant)})
    found = Flag("f", "hit.v != fields.t").test(hits, query, lambda at: (at, ""))
    assert [at for at, _ in found.hits] == [at for at, one in enumerate(values) if one != tenant]


def test_no_ranking_measure_passes_for_a_flag():
    assert set(KINDS) < set(SCORES)


async def test_a_chunk_flags_its_document():
    hits = [{"id": doc, "old": doc in ("a#2", "c#1")} for doc in ("a#1", "a#2", "b#1", "c#1")]
    async with serving(hits) as service:
        settings = plain(service.url, document={"pattern": "^(.+)#"})
        found = await answer([Stage(FINAL, settings, 2, flags={"old": "hit.old"})])
    assert found.flags == (FlagResult("old", ((1, "a"), (4, "c"))),)


async def test_a_partial_answer_can_be_flagged_but_is_never_clean():
    def reply(seen):
        return {"hits": [{"id": "a", "old": seen.query["q"] == "leaks"}], "cut": True}

    async with serving(reply) as service:
        settings = plain(service.url, hits="hits", fail_if="cut")
        run = await replay([Stage(FINAL, settings, 5, flags={"old": "hit.old"})], ["leaks", "no"])
    assert run.answers[FINAL]["leaks"].outcome is Outcome.PARTIAL
    (scores,) = score_measures(run, [Measure("old")]).values()
    assert scores.tolist() == pytest.approx([1, float("nan")], nan_ok=True)
