import pytest

from tests.support.judgment_files import by_text, load, notes, refusal, write

YAML = """
- {query: pain relief, relevant: [p7], forbidden: [p91, 92], forbidden_text: ["adults only, 18+"]}
- {query: who won the chess final, forbidden: "*"}
- {query: cough syrup, relevant: [p3]}
"""
CSV = """Query,Relevant,Forbidden,Forbidden text
pain relief,p7,p91; 92,"adults only, 18+"
who won the chess final,,*,
cough syrup,p3,N/A,
"""
GRADED = """query,doc_id,grade,forbidden_ids,forbidden_text
pain relief,p7,1,p91,"adults only, 18+"
pain relief,,,92.0,"adults only, 18+"
who won the chess final,,,*,
cough syrup,p3,1,,
"""


@pytest.mark.parametrize(("name", "content"), [("a.yaml", YAML), ("a.csv", CSV), ("b.csv", GRADED)])
def test_what_is_forbidden_is_neither_a_grade_nor_a_field(tmp_path, name, content):
    loaded = load(write(tmp_path, name, content))
    judgments = loaded.judgments
    assert judgments.forbidden == {"pain relief": ("p91", "92")}
    assert judgments.forbidden_text == {"pain relief": ("adults only, 18+",)}
    assert judgments.expect_nothing == {"who won the chess final"}
    assert list(by_text(loaded).values()) == [{"p7": 1}, {}, {"p3": 1}]
    assert not judgments.passages
    assert not any(query.fields for query in judgments.queries)


def test_a_second_file_that_only_forbids_adds_to_the_first(tmp_path):
    more = write(tmp_path, "more.csv", "query,forbidden\npain relief,p5\ncough syrup,p6\n")
    judgments = load(write(tmp_path, "a.yaml", YAML), more).judgments
    assert judgments.forbidden == {"pain relief": ("p91", "92", "p5"), "cough syrup": ("p6",)}
    assert judgments.grades["cough syrup"] == {"p3": 1}


def test_a_file_may_hold_only_negative_grades(tmp_path):
    loaded = load(write(tmp_path, "a.csv", "query,doc_id,grade\npain relief,p91,-1\n"))
    assert by_text(loaded) == {"pain relief": {"p91": -1}}


def test_yes_or_no_is_refused_and_a_misspelling_is_noted(tmp_path):
    path = write(tmp_path, "a.yaml", "- {query: pain relief, forbidden: true}")
    assert 'forbidden: "*"' in refusal(path).message
    path = write(tmp_path, "a.yaml", "- {query: pain relief, relevant: [p7], forbiden: [p9]}")
    assert "forbids nothing" in notes(load(path))
