"""Golden sets in the shapes that teams give them, read with no settings."""

import csv
import io
import json

import pytest
import yaml

from monitor.judgments.source import AmbiguityError
from monitor.model.judgments import LONGEST_PASSAGE, Passage, Query
from tests.support import judgment_files
from tests.support.judgment_files import by_text, notes, refusal, write, write_workbook
from tests.support.needs import need_module

ASK = "how do refunds work"
REFUND = "Refunds go back to the original payment method, within five working days."
GIFT = "Gift cards can't be refunded; they don't expire."
ANSWER = "We refund your card in about a week."


def load(path, **settings):
    """Also checks that the choices which `init` would write down read the file the same way."""
    loaded = judgment_files.load(path, **settings)
    again = judgment_files.load(path, **settings | loaded.choices)
    for part in "queries", "grades", "passages":
        assert getattr(again.judgments, part) == getattr(loaded.judgments, part)
    return loaded


def as_csv(rows):
    """As pandas saves it: lists and mappings are printed by Python."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_lines(rows):
    return "\n".join(map(json.dumps, rows))


@pytest.fixture(params=[as_csv, as_lines, yaml.safe_dump])
def saved(request, tmp_path):
    return lambda *rows: write(tmp_path, "golden", request.param(list(rows)))


@pytest.mark.parametrize(
    "row",
    [
        {"question": ASK, "relevant_sections": ["a#1", "b#2"]},
        {"question": ASK, "anchors": ["a#1", "b#2"], "tags": ["v1", "billing"]},
        {"question": ASK, "ground_truth_sources": ["a#1", "b#2"], "expected_chunk_count": 1},
        {"question": ASK, "expectedFilenames": ["a#1", "b#2"], "expected_pages": [3, 4]},
        {"question": ASK, "expected": ["a#1", "b#2"], "answer": ANSWER},
        {"question": ASK, "gold_passages": ["a#1", "b#2"], "reference": ANSWER},
        {"question": ASK, "gold_ids": ["a#1", "b#2"], "negative_ids": ["c"], "retrieved": ["d1"]},
        {"question": ASK, "expected": {"doc_ids": ["a#1", "b#2"], "answer": ANSWER}},
        {"question": ASK, "expected_sources": [{"file": f, "page": 2} for f in ("a#1", "b#2")]},
        {"query": ASK, "relevance": [{"doc_id": d, "gain": 1} for d in ("a#1", "b#2")]},
        {"query": ASK, "gold": [{"doc_code": "a#1"}, {"doc_code": "b#2"}]},
        {"qid": "1", "query": ASK, "retrieval_gt": [["a#1"], ["b#2"]], "generation_gt": [ANSWER]},
        {"inputs": {"question": ASK}, "outputs": {"doc_ids": ["a#1", "b#2"]}},
        {"input_question": ASK, "output_doc_ids": ["a#1", "b#2"]},
        {"text": ASK, "relevant": ["a#1", "b#2"], "original_query": "refund"},
        {"question": ASK, "source_files": ["a#1", "b#2"], "expected_category_name": "billing"},
        {"question": ASK, "source_files": ["a#1", "b#2"], "ground_truth": "X-15"},
        {"pregunta": ASK, "fuentes": ["a#1", "b#2"]},
    ],
    ids=lambda row: ",".join(row),
)
def test_documents_are_found_under_any_name(saved, row):
    loaded = load(saved(row))
    assert by_text(loaded) == {ASK: {"a#1": 1, "b#2": 1}}
    assert not loaded.judgments.passages


@pytest.mark.parametrize(
    "row",
    [
        {"query": ASK, "passages": [REFUND, GIFT, REFUND]},
        {
            "user_input": ASK,
            "reference_contexts": [f"<1-hop>\n\n{REFUND}", f"<2-hop>\n\n{GIFT}"],
            "retrieved_contexts": [ANSWER],
            "reference": ANSWER,
        },
        {"question": ASK, "contexts": [REFUND, GIFT], "ground_truth": ANSWER},
        {
            "input": ASK,
            "expected_output": ANSWER,
            "retrieval_context": [ANSWER],
            "context": [REFUND, GIFT],
            "source_file": "docs/refunds.pdf",
        },
        {"inputs": {"question": ASK}, "outputs": {"answer": ANSWER, "contexts": [REFUND, GIFT]}},
        {
            "question": ASK,
            "references": [{"content": text, "start_index": 7} for text in (REFUND, GIFT)],
            "corpus_id": "help",
        },
        {"question": ASK, "relevant_docs": [REFUND, GIFT]},
        {"question": ASK, "expected_chunks": [{"text": REFUND}, {"text": GIFT}]},
        {"question": ASK, "evidence": [{"quote": text, "page": 1} for text in (REFUND, GIFT)]},
        {"query": ASK, "pos": [REFUND, GIFT], "neg": [ANSWER]},
        {
            "query": ASK,
            "passages": {"is_selected": [1, 0, 1], "passage_text": [REFUND, ANSWER, GIFT]},
        },
    ],
    ids=lambda row: ",".join(row),
)
def test_passages_are_found_and_never_taken_for_ids(saved, row):
    judgments = load(saved(row)).judgments
    assert judgments.passages == {ASK: (Passage(REFUND), Passage(GIFT))}
    assert judgments.grades == {ASK: {}}


@pytest.mark.parametrize(
    "text",
    [
        f'input,expected_output,context\n{ASK},{ANSWER},"{REFUND}|{GIFT}"',
        f'question,supporting_quote\n{ASK},"{REFUND}"\n{ASK},{GIFT}',
        f'query,text,label\n{ASK},"{REFUND}",1\n{ASK},{ANSWER},0\n{ASK},{GIFT},2',
        json.dumps({"question": [ASK], "contexts": [[REFUND, GIFT]]}),
        json.dumps({ASK: [REFUND, GIFT]}),
    ],
)
def test_passages_may_be_laid_out_in_other_ways(tmp_path, text):
    passages = load(write(tmp_path, "golden", text)).judgments.passages
    assert passages == {ASK: (Passage(REFUND), Passage(GIFT))}


@pytest.mark.parametrize(
    "title", ["Smith v. Jones and Others Ltd.", "How do I reset my password?", "Read me first.pdf"]
)
def test_a_title_is_an_id_and_no_passage(saved, title):
    assert by_text(load(saved({"query": ASK, "relevant_docs": [title]}))) == {ASK: {title: 1}}


@pytest.mark.parametrize("text", ["A-10 B-12 C-14", "refunds", "see the file guide.pdf"])
def test_any_text_under_passages_is_a_passage(saved, text):
    judgments = load(saved({"query": ASK, "passages": [text]})).judgments
    assert (judgments.grades, judgments.passages) == ({ASK: {}}, {ASK: (Passage(text),)})


def test_a_stray_passage_among_ids_is_pointed_out(saved):
    assert "move it" in notes(load(saved({"query": ASK, "relevant": ["a1", "b2", "c3", GIFT]})))


def test_a_passage_in_a_script_without_spaces_is_no_id(saved):
    passage = "退款将在五个工作日内退回原支付方式。"
    judgments = load(saved({"问题": "如何退款", "relevant_docs": [passage]})).judgments
    assert judgments.passages == {"如何退款": (Passage(passage),)}


@pytest.mark.parametrize(
    "expected",
    [
        {"contains": ["99.9%", "1,000 hours"]},
        {"expected_keywords": ["99.9%", "1,000 hours"], "forbidden_keywords": ["maybe"]},
        {"must_include": ["99.9%", "1,000 hours"], "must_not_contain": ["maybe"]},
        {"keywords": "99.9%, 1,000 hours"},
        {"expected_terms": "99.9%; 1,000 hours"},
    ],
)
def test_expected_keywords_are_matched_whole(saved, expected):
    passages = load(saved({"question": ASK} | expected)).judgments.passages
    assert passages == {ASK: (Passage("99.9%", whole=True), Passage("1,000 hours", whole=True))}


def test_ids_stay_beside_passages_unless_match_is_text(saved):
    path = saved(
        {"query": ASK, "relevant": ["a"], "context": REFUND},
        {"query": "tv", "relevant": ["b"], "context": ""},
    )
    both, by_passage = load(path).judgments, load(path, match="text").judgments
    assert both.grades == {ASK: {"a": 1}, "tv": {"b": 1}}
    assert by_passage.grades == {ASK: {}, "tv": {"b": 1}}
    assert both.passages == by_passage.passages == {ASK: (Passage(REFUND),)}


def test_the_keywords_of_an_unanswerable_question_judge_nothing(saved):
    path = saved(
        {"query": ASK, "relevant": ["a"], "expected_keywords": ["five"]},
        {"query": "who won", "relevant": [], "expected_keywords": ["sorry"]},
    )
    assert list(load(path).judgments.passages) == [ASK]


@pytest.mark.parametrize(
    ("passage", "cause"), [("...", "no letter"), ("word " * LONGEST_PASSAGE, "over the limit")]
)
def test_a_passage_that_cannot_match_is_refused(tmp_path, passage, cause):
    path = write(tmp_path, "j.jsonl", as_lines([{"q": ASK, "passages": [REFUND, passage]}] * 2))
    assert (cause in refusal(path).message, refusal(path).line) == (True, 1)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"question": ASK, "answer": ANSWER, "category": "billing"}, "reference answers"),
        ({"user_input": ASK, "reference": ANSWER}, "reference answers"),
        ({"inputs": {"question": ASK}, "outputs": {"answer": ANSWER}}, "reference answers"),
        (
            {"question": ASK, "answer": ANSWER, "ground_truth": GIFT, "contexts": [REFUND]},
            "answers",
        ),
        ({"question": ASK, "expected_sources": 1}, "a count"),
        ({"question": ASK, "remark": REFUND}, "`columns: {passage: remark}`"),
    ],
)
def test_a_set_with_nothing_to_judge_by_is_queries_and_says_why(saved, row, cause):
    loaded = load(saved(row))
    assert (by_text(loaded), loaded.judgments.passages) == ({ASK: {}}, {})
    assert cause in notes(loaded)


def test_columns_name_the_keys_inside_a_documents_mapping(saved):
    for docs in {"a": {"stars": 2}}, [{"id": "a", "stars": 2}]:
        path = saved({"query": ASK, "relevant": docs})
        assert by_text(load(path, columns={"grade": "stars"})) == {ASK: {"a": 2}}


def test_columns_take_nested_paths(saved):
    gold = [{"code": "C101", "level": 2, "about": "x1"}, {"code": "C7", "level": 0}]
    path = saved({"inputs": {"ask": ASK, "locale": "en"}, "gold": gold, "extra": {"why": GIFT}})
    columns = {"query": "inputs.ask", "doc": "gold.code", "grade": "gold.level"}
    judgments = load(path, columns=columns | {"passage": "extra.why"}).judgments
    assert judgments.grades == {ASK: {"C101": 2, "C7": 0}}
    assert judgments.passages == {ASK: (Passage(GIFT),)}
    assert judgments.queries[0].fields["inputs.locale"] == "en"
    assert "inputs.ask" not in judgments.queries[0].fields


def test_an_id_that_numbers_the_rows_is_neither_query_nor_document(tmp_path):
    text = (
        "id,product_uid,product_title,search_term,relevance\n"
        "2,100001,Steel angle,bracket,3\n3,100002,Deck paint,bracket,1.5\n9,100001,Steel angle,l,2"
    )
    grades = load(write(tmp_path, "train.csv", text)).judgments.grades
    assert grades == {"bracket": {"100001": 3, "100002": 1.5}, "l": {"100001": 2}}


def test_an_id_that_questions_share_is_their_document(saved):
    rows = [{"id": doc, "question": f"{doc} {n}?"} for doc in ("7", "8") for n in range(5)]
    assert load(saved(*rows)).judgments.grades == {r["question"]: {r["id"]: 1} for r in rows}


@pytest.mark.parametrize(("field", "others"), [("team", 0), ("locale", 9)])
def test_one_question_under_two_values_of_a_field_is_two_queries(saved, field, others):
    rows = [
        (ASK, "sales", "a"),
        (ASK, "support", "b"),
        *((f"q{n}", "sales", "c") for n in range(others)),
    ]
    path = saved(*({"question": q, field: value, "document": doc} for q, value, doc in rows))
    judgments = load(path).judgments
    assert judgments.queries[:2] == tuple(
        Query(f"{ASK} [{field}={value}]", ASK, {field: value}) for value in ("sales", "support")
    )
    assert list(judgments.grades.values()) == [{doc: 1} for _, _, doc in rows]
    assert judgments.query_ids[2:] == tuple(f"q{n}" for n in range(others))


@pytest.mark.parametrize("with_ids", [False, True])
def test_one_empty_question_is_skipped_with_a_warning(saved, with_ids):
    rows = [{"question": f"ask {n}" if n != 7 else "", "relevant": [f"d{n}"]} for n in range(15)]
    loaded = load(saved(*(row | ({"id": n} if with_ids else {}) for n, row in enumerate(rows))))
    assert by_text(loaded) == {f"ask {n}": {f"d{n}": 1} for n in range(15) if n != 7}
    assert "skipped" in notes(loaded)


def test_a_document_may_list_its_questions(saved):
    path = saved({"doc_id": "a", "questions": ["tv", ASK]}, {"doc_id": "b", "questions": ["tv"]})
    assert by_text(load(path)) == {"tv": {"a": 1, "b": 1}, ASK: {"a": 1}}


def test_queries_under_several_headings_are_all_read(tmp_path):
    sets = {"easy": [{"query": "tv", "relevant": ["a"]}], "hard": [{"query": ASK, "relevant": "b"}]}
    for content in (sets, {"version": 1, "dataset": sets}):
        assert by_text(load(write(tmp_path, "j.json", content))) == {"tv": {"a": 1}, ASK: {"b": 1}}


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("query,Old code,new\ntv,a1,b1", [{"a1": 1}, {"b1": 1}, {}]),
        ("query,doc,stars\ntv,a,2\ntv,b,5", [{"a": 2, "b": 5}, {"a": 1, "b": 1}]),
        ("tv,a1,2\ntv,b1,0", [{"a1": 2, "b1": 0}]),
    ],
)
def test_an_ambiguity_gives_each_line_to_add_and_each_one_works(tmp_path, text, readings):
    path = write(tmp_path, "j.csv", text)
    with pytest.raises(AmbiguityError) as caught:
        load(path)
    lines = str(caught.value).partition("add `")[2].rstrip("`").split("` or `")
    assert tuple(map(yaml.safe_load, lines)) == caught.value.candidates
    assert [by_text(load(path, **one)).get("tv") for one in caught.value.candidates] == readings


def test_a_guess_is_reported_with_its_alternatives(saved):
    loaded = load(saved({"question": ASK, "expected_file": "a.pdf", "expected_page": 3}))
    assert by_text(loaded) == {ASK: {"a.pdf": 1}}
    assert loaded.alternatives == ({"columns": {"doc": "expected_page"}},)
    assert "rather than 'expected_page'" in notes(loaded)


CHAT = [
    {"role": "system", "content": GIFT},
    {"role": "user", "content": "hello"},
    {"role": "assistant", "content": REFUND},
    {"role": "user", "content": ASK},
]


@pytest.mark.parametrize(
    "asked",
    [
        {"request_id": "r1", "request": {"messages": CHAT}},
        {"input": CHAT},
        {"inputs": {"messages": [{"type": "human", "content": [{"type": "text", "text": ASK}]}]}},
        {"messages": [*CHAT, {"role": "assistant", "content": ANSWER}]},
        {"question": ASK, "conversation": CHAT[:3]},
        {"request": {"query": ASK, "history": CHAT[:3]}},
    ],
)
def test_the_query_of_a_chat_is_what_the_user_said_last(saved, asked):
    loaded = load(saved(asked | {"expected_retrieved_context": [{"doc_uri": "refunds.pdf"}]}))
    assert (by_text(loaded), loaded.judgments.passages) == ({ASK: {"refunds.pdf": 1}}, {})
    loaded = load(saved(asked | {"topic": "billing"}))
    assert (by_text(loaded), loaded.judgments.passages) == ({ASK: {}}, {})


def test_a_passage_of_part_numbers_is_no_id(saved):
    parts = "BK-2210-A 12.5mm 4x100 M12x1.5"
    loaded = load(saved({"question": ASK, "reference_contexts": [parts]}))
    assert by_text(loaded) == {ASK: {}}
    assert list(loaded.judgments.passages.values()) == [(Passage(parts),)]


@pytest.mark.parametrize(
    ("table", "queries"),
    [
        ("query,count\nred shoes,20\nblue hat,10\nTotal,30", ["red shoes", "blue hat"]),
        ("query,docid,grade\nred shoes,d1,2\nGrand Total,,2", ["red shoes"]),
        ("query,docid\nred shoes,d1\nTotal,d2", ["red shoes", "Total"]),
        ("query,count\nTotal,20\nblue hat,10", ["Total", "blue hat"]),
    ],
)
def test_a_last_row_of_totals_is_no_query(tmp_path, table, queries):
    loaded = load(write(tmp_path, "sheet.csv", table))
    assert list(by_text(loaded)) == queries
    assert ("row of totals" in notes(loaded)) == ("Total" not in queries)


@pytest.mark.parametrize("text", ["{\n", '[\n {query: "a", "relevant": ["d1"}\n]'])
def test_a_broken_json_file_is_not_called_yaml(tmp_path, text):
    assert "not valid JSON" in refusal(write(tmp_path, "golden.json", text)).message


def test_passages_that_look_like_ids_get_the_setting_that_reads_them_as_text(saved):
    path = saved({"query": ASK, "passages": ["BK-2210-A"]})
    assert "add `columns: {passage: passages}`" in notes(load(path))
    loaded = load(path, **load(path).alternatives[-1])
    assert list(loaded.judgments.passages.values()) == [(Passage("BK-2210-A"),)]


def test_a_bar_separates_ids_though_a_question_is_repeated(tmp_path):
    text = "question,expected_work_id\nwhat grows,garden|roses\nwhat grows,trees\nwho,poets"
    assert by_text(load(write(tmp_path, "j.csv", text))) == {
        "what grows": {"garden": 1, "roses": 1, "trees": 1},
        "who": {"poets": 1},
    }


@pytest.mark.parametrize("blank", ["N/A", "none", "-"])
def test_a_cell_that_says_it_is_empty_names_no_document(saved, blank):
    path = saved(
        {"query": ASK, "source_document": "a.pdf"}, {"query": "who", "source_document": blank}
    )
    assert by_text(load(path)) == {ASK: {"a.pdf": 1}, "who": {}}


def test_grades_by_id_may_stand_beside_the_list_of_ids(saved):
    row = {"query": ASK, "relevant_doc_ids": ["a", "b", "c"], "relevance_grades": {"a": 3, "b": 2}}
    assert by_text(load(saved(row))) == {ASK: {"a": 3, "b": 2, "c": 1}}


def test_what_a_path_contains_is_not_text_for_the_hits(saved):
    path = saved({"query": ASK, "expect": {"path_contains": "run-node"}})
    assert load(path).judgments.passages == {}


def test_a_list_of_judgments_with_unknown_keys_is_refused_with_the_choices(saved):
    docs = [{"doc_text_prefix": "Crust House", "grade": 3}, {"doc_text_prefix": "Bun", "grade": 0}]
    path = saved({"query": ASK, "source": "shops", "relevant_docs": docs})
    with pytest.raises(AmbiguityError) as caught:
        load(path)
    as_id, as_text = (load(path, **choice).judgments for choice in caught.value.candidates)
    assert as_id.grades == {ASK: {"Crust House": 3, "Bun": 0}}
    assert as_text.passages == {ASK: (Passage("Crust House", whole=True),)}


def test_a_full_column_holds_the_documents_before_a_sparse_one(saved):
    rows = [
        {"question": f"ask {n}", "expected_section": name, "expected_figure_id": "fig-1" * (n == 0)}
        for n, name in enumerate(["Intro", "Methods", "Results", "Outlook"])
    ]
    assert by_text(load(saved(*rows))) == {r["question"]: {r["expected_section"]: 1} for r in rows}


@pytest.mark.parametrize("order", [1, -1])
def test_an_empty_score_sheet_is_passed_over(tmp_path, order):
    need_module("python_calamine")
    sheets = {
        "Scores": {"A1": "Question", "B1": "Score", "A2": "Q01", "A3": "Q02"},
        "Set": {"A1": "Question", "B1": "Source file", "A2": ASK, "B2": "a.pdf"},
    }
    path = write_workbook(tmp_path / "j.xlsx", dict([*sheets.items()][::order]), merged="C1:D1")
    assert by_text(load(path)) == {ASK: {"a.pdf": 1}}


def test_a_file_name_in_one_row_of_three_is_no_judgment(tmp_path):
    rows = [
        {"query": "a"},
        {"query": "b", "expect": {"photo_search": "photos/shoe.jpg"}},
        {"query": "c"},
    ]
    assert by_text(load(write(tmp_path, "j.json", rows))) == {"a": {}, "b": {}, "c": {}}


def test_the_last_of_several_turns_is_the_query(saved):
    path = saved({"turns": ["Where is the gym?", "Is it open on Sundays?"], "relevant": ["gym"]})
    assert by_text(load(path)) == {"Is it open on Sundays?": {"gym": 1}}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("j.csv", "query,docid\nt\0v,a\nhat,b", "NUL"),
        ("j.jsonl", '{"query": "a"}\n{"query": "b",}\n{"query": "c"}', "trailing comma"),
        ("j.jsonl", '{"query": "a"}\n{"query": "b"},\n{"query": "c"}', "trailing comma"),
    ],
)
def test_a_stray_character_is_named_with_its_line(tmp_path, name, text, cause):
    problem = refusal(write(tmp_path, name, text))
    assert (cause in problem.message, problem.line) == (True, 2)
