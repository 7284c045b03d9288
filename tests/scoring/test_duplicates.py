import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.model.answer import Answer, Outcome
from monitor.model.judgments import Judgments, Query
from monitor.model.measure import Measure
from monitor.scoring.answers import score_stage
from monitor.scoring.evaluator import Evaluator
from monitor.slo.language import parse_expectation

JUDGMENTS = Judgments((Query("q", "q"),), {"q": {}})


def duplicates(answer, k=None):
    measure = Measure("duplicates", k)
    return score_stage(JUDGMENTS, {"q": answer}, [measure])[measure][0]


def of_texts(*texts):
    return duplicates(Answer(tuple(map(str, range(len(texts)))), texts=texts))


@pytest.fixture(scope="module")
def speech(data):
    return (data / "passages" / "state_of_the_union.md").read_text()


@given(st.lists(st.sampled_from("abcd"), max_size=8), st.integers(1, 8))
def test_each_repeat_of_an_id_in_the_top_k_counts(ids, k):
    assert duplicates(Answer(tuple(ids)), k) == len(ids[:k]) - len(set(ids[:k]))


@pytest.mark.parametrize(
    ("texts", "count"),
    [
        (["None"] * 3, 2),
        (["[object Object]", "Something else", "[object Object]"], 1),
        (["Reset your **password** here.", "reset your\npassword here"], 1),
        (["退款将在五个工作日内退回原账户。", "退款将在五个工作日内退回原账户"], 1),
        (["退款将在五个工作日内退回原账户。", "订单将在两个工作日内发货。"], 0),
        (["Trail running shoe, red, size 10", "Trail running shoe, blue, size 10"], 0),
        (["", " ", ""], 0),
    ],
)
def test_the_same_text_under_another_id_counts_and_blank_text_does_not(texts, count):
    assert of_texts(*texts) == count


def test_an_old_version_counts_and_overlapping_chunks_do_not(speech):
    for start in range(0, 40_000, 1000):
        page = speech[start : start + 1000]
        old = f"{page[:400]} Until 2019 this was not so. {page[420:]}"
        assert of_texts(page, speech[start + 3000 : start + 4000], old) == 1
        neighbours = [speech[at : at + 800] for at in range(start, start + 1600, 400)]
        assert of_texts(*neighbours, neighbours[0][:300]) == 0


def test_chunks_of_one_document_count_only_if_their_text_repeats():
    folded = Answer(("a",), texts=("First part.", "Second part."), text_ids=("a", "a"))
    assert duplicates(folded) == 0
    assert duplicates(folded._replace(texts=("First part.",) * 2)) == 1


def test_a_failed_query_has_no_count():
    assert str(duplicates(Answer(outcome=Outcome.FAILED))) == "nan"


def test_it_can_be_named_in_a_rule_and_from_python():
    assert parse_expectation("duplicates@5 <= 0.1").measure == Measure("duplicates", 5)
    with pytest.raises(ValueError, match=r"such as duplicates@5 <= 0\.1"):
        parse_expectation("no_regression(duplicates@5)")
    scores = Evaluator({"q": {"a": 1}}, ["duplicates@3"]).evaluate({"q": ["a", "b", "a"]})
    assert scores.mean["duplicates@3"] == 1
