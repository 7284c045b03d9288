"""The same judgments, as different programs spell and save them."""

import unicodedata
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.judgments.load import load_judgments
from monitor.judgments.parsed import Origin
from monitor.judgments.runs import read_run
from monitor.judgments.source import Columns, JudgmentSource
from monitor.model.judgments import Query
from tests.support.judgment_files import by_text, load, notes, refusal, write, write_workbook
from tests.support.needs import need_module

HEADER = "query,docid,rating\n"


def docs_in(folder, cell, column="relevant"):
    quoted = cell.replace('"', '""')
    return list(by_text(load(write(folder, "j.csv", f'query,{column}\ntv,"{quoted}"')))["tv"])


@pytest.mark.parametrize(
    "printed",
    [
        np.array([98, 117, 108]),
        np.array([98.0, 117.0, 108.0]),
        np.array(["98", "117", "108"]),
        np.array([[98], [117], [108]]),
        list(np.array([98, 117, 108])),
        [np.array(["98", "117"], dtype=object), np.array(["108"])],
        ("98", "117", "108"),
        [98.0, 117.0, 108.0],
        "{'98', '117', '108'}",
    ],
    ids=str,
)
def test_a_printed_list_gives_its_ids(tmp_path, printed):
    assert docs_in(tmp_path, str(printed)) == ["98", "117", "108"]


def test_a_list_that_was_printed_in_part_is_refused(tmp_path):
    path = write(tmp_path, "j.csv", f"query,relevant\ntv,{np.arange(2000)}")
    assert "cut short" in refusal(path).message


@given(
    st.lists(st.text("a1\\'\"\n,é]\x07", min_size=1).map("d{}d".format), min_size=1, unique=True)
)
def test_pythons_escapes_are_decoded(tmp_path_factory, docs):
    assert docs_in(tmp_path_factory.getbasetemp(), repr(docs), "doc_ids") == docs


@pytest.mark.parametrize("column", ["document", "relevant_docs"])
def test_a_bar_in_a_files_name_separates_nothing(tmp_path, column):
    assert docs_in(tmp_path, "Plans | Acme.html", column) == ["Plans | Acme.html"]
    assert docs_in(tmp_path, "a.html | b.html", column) == ["a.html", "b.html"]


def test_whole_numbers_saved_by_a_data_frame_are_whole(tmp_path):
    path = write(tmp_path, "j.csv", "query,document\ntv,1012.0\ntv,77.0\ntv,1.10")
    assert list(by_text(load(path))["tv"]) == ["1012", "77", "1.10"]


@pytest.mark.parametrize("ranked", ["NFC", "NFD"])
@pytest.mark.parametrize("judged", ["NFC", "NFD"])
def test_a_run_files_ids_match_in_any_unicode_form(tmp_path, judged, ranked):
    qrels = write(tmp_path, "qrels", unicodedata.normalize(judged, "1 0 résumé.pdf 1\n1 0 7.0 1"))
    run = unicodedata.normalize(ranked, "1 Q0 résumé.pdf 1 2 t\n1 Q0 7.0 2 1 t")
    judgments = load(qrels, need_text=False).judgments
    assert read_run(write(tmp_path, "run", run), judgments) == {"1": judgments.relevant("1")}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("odd", ["café\xa0table", "cafe\u0301 table", "café table\u200b"])
def test_spellings_that_look_the_same_are_one_query(tmp_path, odd, order):
    rows = ["café table,a,1\n", f"{odd},b,2\n"][::order]
    together = load(write(tmp_path, "j.csv", HEADER + "".join(rows)))
    assert together.judgments.grades == {"café table": {"a": 1, "b": 2}}
    apart = load(*(write(tmp_path, f"{n}.csv", HEADER + row) for n, row in enumerate(rows)))
    assert list(apart.judgments.grades.values()) == [{"a": 1, "b": 2}]


@pytest.mark.parametrize(
    ("encoding", "query"),
    [
        ("Windows-1251", "холодильник"),
        ("Windows-1252", "café"),
        ("Windows-1252", "„Fuß“ größe"),
        ("Windows-1253", "ψυγείο με κατάψυξη"),
        ("CP932", "冷蔵庫の使い方"),
        ("GB18030", "如何申请退款"),
        ("CP949", "냉장고 사용 방법"),
    ],
)
def test_a_regional_encoding_is_read_and_named_with_a_sample(tmp_path, encoding, query):
    loaded = load(write(tmp_path, "j.csv", f"{HEADER}tv,a,1\n{query},b,1".encode(encoding)))
    assert list(by_text(loaded)) == ["tv", query]
    (note,) = loaded.notes
    assert (encoding in note.message, f"{query},b,1" in note.message, note.line) == (True, True, 3)


def test_fields_that_look_the_same_are_one_group(tmp_path):
    path = write(tmp_path, "j.csv", "query,doc,shop\ntv,a,caf\xe9\nhat,b,cafe\u0301")
    assert [query.fields for query in load(path).judgments.queries] == [{"shop": "caf\xe9"}] * 2


def test_the_encoding_setting_decides(tmp_path):
    path = write(tmp_path, "j.csv", f"{HEADER}łódź,a,1".encode("cp1250"))
    loaded = load(path, encoding="Windows-1250")
    assert (list(by_text(loaded)), loaded.notes) == (["łódź"], ())
    assert refusal(path, encoding="utf-8").line == 2


@pytest.mark.parametrize("strays", [1, 5])
def test_a_stray_byte_in_utf8_is_named_by_its_line(tmp_path, strays):
    content = f"{HEADER}café,a,1\ntv,b,1\n".encode() + "crème,c,1\n".encode("cp1252") * strays
    problem = refusal(write(tmp_path, "j.csv", content))
    assert (problem.line, "0xe8 at column 3" in problem.message) == (4, True)


@pytest.mark.parametrize(
    ("words", "settings", "grades"),
    [
        (["Exact", "Partial", "Irrelevant"], {}, [2, 1, 0]),
        (["E", "S", "C", "I"], {}, [3, 2, 1, 0]),
        (["highly_relevant", "relevant", "irrelevant"], {}, [2, 1, 0]),
        (["Top", "meh", "0"], {"grades": {"top": 4, "Meh": 0.5}}, [4, 0.5, 0]),
        (["E", "S"], {"grades": {"E": 1, "S": 0.1}}, [1, 0.1]),
    ],
)
def test_grades_may_be_words(tmp_path, words, settings, grades):
    given = {f"d{n}": word for n, word in enumerate(words)}
    table = "query,product_id,label\n" + "".join(f"tv,{d},{word}\n" for d, word in given.items())
    for content in (table, [{"query": "tv", "relevant": given}]):
        assert (
            list(by_text(load(write(tmp_path, "j", content), **settings))["tv"].values()) == grades
        )


@pytest.mark.parametrize("header", ["", HEADER, "Begriff,Artikel,Note\n", "0,1,2\n"])
@pytest.mark.parametrize("separator", ",\t;")
def test_columns_may_be_given_by_position(tmp_path, header, separator):
    path = write(tmp_path, "j.txt", f"{header}tv,1,2\nred shoes,b,3\n".replace(",", separator))
    first = 0 if header.startswith("0") else 1
    loaded = load(path, columns={"query": first, "doc": first + 1, "grade": first + 2})
    assert by_text(loaded) == {"tv": {"1": 2}, "red shoes": {"b": 3}}


def test_a_sheet_with_no_header_is_read_by_position(tmp_path):
    need_module("python_calamine")
    path = write_workbook(tmp_path / "j.xlsx", {"S": {"A1": "tv", "B1": 42}})
    assert by_text(load(path, columns={"query": 1, "doc": 2})) == {"tv": {"42": 1}}


@pytest.mark.parametrize("second", ["002", "004"])
def test_cranfields_files_are_read_with_or_without_their_topics(tmp_path, second):
    qrels = write(tmp_path, "rel", "1 184 2 \n1 29 -1\n2 12 3\n")
    topics = write(tmp_path, "qry", f".I 001\n.W\nwing\nflutter .\n.I {second}\n.T\nx\n.W\nheat\n")
    grades = {"1": {"184": 2, "29": -1}, "2": {"12": 3}}
    assert load(qrels, need_text=False).judgments.grades == grades
    assert by_text(load(qrels, queries=topics)) == {
        "wing flutter .": grades["1"],
        "heat": grades["2"],
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("top.txt", "red shoes\nsearch\nsofas, grey\n"),
        ("top.csv", 'Search term,Count\nred shoes,90\nsearch,8\n"sofas, grey",2\n'),
        ("top.csv", 'red shoes\nsearch\n"sofas, grey"\n'),
        ("top.tsv", "q1\tred shoes\nq2\tsearch\nq3\tsofas, grey\n"),
        ("top.json", '["red shoes", "search", "sofas, grey"]'),
        ("top.json", '{"questions": ["red shoes", "search", "sofas, grey"]}'),
        ("top.json", '{"1": "red shoes", "2": "search", "3": "sofas, grey"}'),
        ("top.jsonl", '# top\n{"text": "red shoes"}\n{"text": "search"}\n{"text": "sofas, grey"}'),
        ("top.md", "# Top\n\n- red shoes\n- search\n- sofas, grey\n"),
    ],
)
def test_a_plain_list_of_queries_is_a_source(tmp_path, name, text):
    loaded = load(write(tmp_path, name, text))
    assert by_text(loaded) == {"red shoes": {}, "search": {}, "sofas, grey": {}}
    assert "no judgments" in notes(loaded)


def test_parquet_is_read_with_its_types_and_nesting(tmp_path):
    arrow, parquet = need_module("pyarrow"), need_module("pyarrow.parquet")
    table = {"qid": [1, 2], "query": ["tv", "hat"], "retrieval_gt": [[[7.0], [8.0]], None]}
    parquet.write_table(arrow.table(table), path := tmp_path / "qa.parquet")
    assert load(path).judgments.grades == {"1": {"7": 1, "8": 1}, "2": {}}
    assert "as Parquet" in refusal(write(tmp_path, "cut", path.read_bytes()[:99])).message


def test_bytes_and_rows_are_read_as_files_are():
    rows = [{"query": "tv", "docid": 7, "rating": Decimal("2.50"), "day": date(2030, 1, 2)}]
    sources = [
        JudgmentSource(Path("warehouse"), rows),
        JudgmentSource(Path("export"), b"ask,docid\ntv,8", columns=Columns(query="ask")),
    ]
    loaded = load_judgments(sources)
    assert loaded.judgments.queries == (Query("tv", "tv", {"day": "2030-01-02"}),)
    assert (loaded.judgments.grades, loaded.files) == ({"tv": {"7": 2.5, "8": 1}}, ())


@pytest.mark.parametrize(
    ("mark", "origin"), [("clicks", Origin.CLICKS), ("generated", Origin.GENERATED)]
)
def test_a_persons_grade_wins_over_a_derived_one(tmp_path, mark, origin):
    derived = f"query,docid,rating,labelled_by\ntv,a,3,{mark}\ntv,b,1,{mark}"
    loaded = load(write(tmp_path, "a.csv", derived), write(tmp_path, "b.csv", HEADER + "tv,a,0"))
    assert (by_text(loaded), loaded.origins) == ({"tv": {"a": 0, "b": 1}}, {origin})
    assert origin in loaded.format


@given(
    st.dictionaries(
        st.sampled_from(["a", " a", "b", "7", "7.0", "e\u0301", "\xe9"]),
        st.sampled_from([0, 1, 2.5, "3", "yes", "-", "", None, True]),
    )
)
def test_a_mapping_of_grades_reads_as_a_list_of_the_same_pairs(grades):
    def read(relevant):
        rows = [{"query": "tv", "relevant": relevant}]
        loaded = load_judgments([JudgmentSource(Path("rows"), rows)])
        return loaded.judgments.grades, notes(loaded)

    grades = {"first": 1, **grades}
    assert read(grades) == read([{"id": doc, "grade": grade} for doc, grade in grades.items()])
