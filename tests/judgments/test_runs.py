import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.judgments.runs import read_run
from monitor.model.errors import InputError
from monitor.model.judgments import Judgments, Query
from tests.support.judgment_files import write

RUN = "1 Q0 a 1 2.0 t\n1 Q0 b 2 2.0 t\n2 Q0 x 1 1 t\n1 Q0 c 3 1e1 t\n1 Q0 c 4 -1 t\n"


def judged(grades):
    return Judgments(tuple(Query(query_id, "") for query_id in grades), grades)


@pytest.mark.parametrize(
    "content",
    [
        RUN,
        gzip.compress(RUN.encode()),
        RUN.replace("\n", "\r\n").encode("utf-16"),
        RUN.replace(" ", "\t").strip(),
        RUN.replace(" t\n", " t more words\n\n"),
        RUN.replace(" t\n", "\n").replace("2.0", "2,0"),
        "# Q0 z 1 99 t\n" + RUN,
        "qid Q0 docno rank score tag\n" + RUN,
    ],
)
def test_score_then_falling_id_orders_a_run_and_a_repeat_keeps_its_slot(tmp_path, content):
    assert read_run(write(tmp_path, "run", content)) == {"1": ["c", "b", "a", "c"], "2": ["x"]}


def test_a_ranx_run_is_ordered_the_same_way(tmp_path):
    path = write(tmp_path, "run", {"q": {"a": 1, "b": 1, "c d": 1.5}})
    assert read_run(path) == {"q": ["c d", "b", "a"]}


@given(
    st.lists(st.tuples(st.integers(-2, 2), st.text("aB9é#", min_size=1)), min_size=1), st.booleans()
)
def test_order_is_that_of_sorting_by_score_and_id(tmp_path_factory, rows, presorted):
    rows = sorted(rows, key=lambda row: -row[0]) if presorted else rows
    text = "".join(f"q Q0 {doc} 0 {score} t\n" for score, doc in rows)
    run = read_run(write(tmp_path_factory.getbasetemp(), "run", text))
    assert run == {"q": [doc for _, doc in sorted(rows, reverse=True)]}


def test_padded_query_ids_take_the_judgments_spelling(tmp_path):
    path = write(tmp_path, "run", "".join(f"{q} Q0 d{q} 1 1 t\n" for q in ("051", "07", "7")))
    run = read_run(path, judged({"51": {}, "7": {}}))
    assert run == {"51": ["d051"], "07": ["d07"], "7": ["d7"]}


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        pytest.param(RUN * 2000 + "1 Q0 a 1 nan t\n", 10001, "'nan' is not a number", id="late"),
        ("1 Q0 a 1 true t\n", 1, "not a number"),
        ("1 0 a 1\n", 1, "looks like judgments"),
        ("1 Q0 my doc 1 2.0 t\n", 1, "cannot hold spaces"),
        ("1 Q0 a 1 2 t\n1 Q0 a\n", 2, "expected"),
        ('{"q": ["a"]}', 1, "shape"),
        ("", None, "no results"),
    ],
)
def test_a_bad_run_is_refused_with_line_and_cause(tmp_path, text, line, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read_run(write(tmp_path, "run", text))
    assert caught.value.problems[0].line == line
