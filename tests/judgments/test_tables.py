import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.files.csv_file import guard
from tests.support.judgment_files import by_text, load, notes, refusal, write, write_workbook
from tests.support.needs import need_module

GRADES = {"café table": {"0042": 3, "b": 1.5}, "tv": {"c": 0}}
HEADER = "query,docid,rating\n"
ROWS = "café table,0042,3\ncafé table,b,1.5\ntv,c,0\n"
POOL = ["query", "docid", "rating", "query_id", "doc_title", "doc_text", "best_rank", "monitor"]


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROWS,
        (HEADER + ROWS).replace(",", "\t"),
        (HEADER + ROWS).replace(",", " | "),
        "sep=;\n" + (HEADER + ROWS).replace(",", ";").replace(".", ","),
        'Judged: [March] "draft,,\n,,\nSearch Term, Doc ID, Rating (0-3)\n\n' + ROWS + ",,\n",
        "```csv\n" + HEADER + ROWS + "```\n",
        HEADER + "café table,0042,3.000000E+00\n\ufeff" + HEADER + "café table,b,1.5\ntv,c,no",
        "query,thing,rating\n" + ROWS,
        "|query|docid|rating|\n|---|:-:|---|\n|café table|0042|3|\n|café table|b|1.5|\n|tv|c|0|",
        "query,doc,human_label\n" + ROWS,
        ",query,id,grade\n0,café table,0042,3 - Perfect\n1,café table,b,1.5\n2,tv,c,0",
        "id,query,url,relevant\n1,café table,0042,3\n2,café table,b,1.5\n3,tv,c,FALSE",
        'query,doc_ids,grades\ncafé table,"0042, b","3, 1.5"\ntv,c,0',
        "query,relevant\ncafé table,\"{'0042': 3, 'b': 1.5}\"\ntv,{c: 0}",
        "query,docid,Judge A,Judge B\ncafé table,0042,3,\ncafé table,b,0.5,2.5\ntv,c,,0",
    ],
)
def test_a_table_reads_the_same_however_it_was_typed(tmp_path, text):
    loaded = load(write(tmp_path, "j.csv", text))
    assert by_text(loaded) == GRADES
    assert not any(query.fields for query in loaded.judgments.queries)


def test_rows_without_a_judgment_are_queries_with_none(tmp_path):
    loaded = load(write(tmp_path, "j.csv", HEADER + "foo\nbar,,\n -tv,d1,3.0\n -tv,d2,"))
    assert by_text(loaded) == {"foo": {}, "bar": {}, "-tv": {"d1": 3}}


@pytest.mark.parametrize(
    "cell",
    ['["a1", "b2"]', "['a1','b2']", "[a1, b2]", "a1; b2;", "a1|b2", "a1, b2", "a1\nb2", "a1 b2"],
)
def test_a_cell_may_list_ids(tmp_path, cell):
    text = 'question,Expected docs\ntv,"{}"'.format(cell.replace('"', '""'))
    assert by_text(load(write(tmp_path, "j.csv", text))) == {"tv": {"a1": 1, "b2": 1}}


@pytest.mark.parametrize(
    ("header", "doc", "settings"),
    [
        ("query,docid,rating", "a;b,c", {}),
        ("query,document", "Report, final.pdf", {}),
        ("query,relevant", "https://example.com/w/a,b", {}),
        ("query,relevant", "a;b", {"separator": ""}),
    ],
)
def test_an_id_that_holds_a_separator_stays_whole(tmp_path, header, doc, settings):
    text = f'{header}\ntv,"{doc}"' + ",1" * ("rating" in header)
    assert by_text(load(write(tmp_path, "j.csv", text), **settings)) == {"tv": {doc: 1}}


@pytest.mark.parametrize("settings", [{}, {"separator": ";"}])
@pytest.mark.parametrize("cell", ["d1:3;d2:1;d3:0", "d1: 3; d2: 1; d3: 0;", "d1=3;d2;d3=0"])
def test_a_cell_may_list_ids_with_their_grades(tmp_path, cell, settings):
    text = f"query,relevant\ntv,{cell}\nsofa,https://example.com/?id=4:2.5\nbed,"
    loaded = load(write(tmp_path, "j.csv", text), **settings)
    assert by_text(loaded) == {
        "tv": {"d1": 3, "d2": 1, "d3": 0},
        "sofa": {"https://example.com/?id=4": 2.5},
        "bed": {},
    }
    assert 'set `columns: {grade: ""}`' in notes(loaded)


@pytest.mark.parametrize(
    ("column", "cell", "settings"),
    [
        ("relevant", "kb:1;kb:2", {}),
        ("relevant", "faq:3;kb:40", {}),
        ("relevant", "faq:3", {}),
        ("relevant", "a.php?id=3;b.php?id=1", {}),
        ("correct_chunks", "faq:3;kb:1", {}),
        ("relevant", "faq:3;kb:1", {"columns": {"grade": ""}}),
    ],
)
def test_an_id_that_ends_in_a_number_keeps_it(tmp_path, column, cell, settings):
    loaded = load(write(tmp_path, "j.csv", f"query,{column}\ntv,{cell}"), **settings)
    assert by_text(loaded) == {"tv": dict.fromkeys(cell.split(";"), 1)}


def test_quotes_in_a_scripts_tsv_are_text(tmp_path):
    path = write(tmp_path, "j.tsv", 'query\tdocid\n"red" shoes\ta\n"tv\tb\n')
    assert list(by_text(load(path))) == ['"red" shoes', '"tv']


def test_columns_name_the_unusual_ones(tmp_path):
    path = write(tmp_path, "j.csv", "Nr;Anfrage;Artikel;Note\n7;tv;a;2\n")
    columns = {"id": "nr", "query": "Anfrage", "doc": "Artikel", "grade": "Note"}
    assert load(path, columns=columns).judgments.grades == {"7": {"a": 2}}
    assert "'Artikel'" in refusal(path, columns=columns | {"doc": "Artikl"}).message


def test_only_columns_that_hold_for_a_whole_query_are_fields(tmp_path):
    text = (
        "query,docid,rating,locale,tags,brand,doc_title\n"
        'tv,a,1,en,"[x, y]",Acme,A\ntv,b,1,EN,,Other,A\nradio,c,1,,,Acme,C\n'
    )
    loaded = load(write(tmp_path, "j.csv", text))
    assert [q.fields for q in loaded.judgments.queries] == [
        {"locale": "en", "tags": ("x", "y")},
        {},
    ]
    assert "'brand'" in notes(loaded)


@pytest.mark.parametrize(
    ("policy", "grade"), [("first", 1), ("last", 2), ("highest", 3), ("lowest", 1), ("mean", 2)]
)
def test_conflicting_grades_are_noted_until_the_setting_decides(tmp_path, policy, grade):
    path = write(tmp_path, "j.csv", HEADER + "tv,a,1\ntv,a,3\ntv,a,2\n")
    assert "`duplicates`" in notes(load(path))
    loaded = load(path, duplicates=policy)
    assert (by_text(loaded), loaded.notes) == ({"tv": {"a": grade}}, ())


def test_quepid_takes_the_third_highest_of_several_raters(tmp_path):
    path = write(tmp_path, "j.csv", "query,docid,A,B,C,D\ntv,a,3,1,2,0\ntv,b,2,3,,\ntv,c,,,,\n")
    assert by_text(load(path)) == {"tv": {"a": 1, "b": 3}}


def test_quepids_detailed_export_is_read_with_a_warning(tmp_path):
    text = (
        "Team Name,Case Name,Case ID,Query Text,Doc ID,Doc Position,Title,Rating,url\r\n"
        't,c,1,55"" tv,a,1,A,3.0,u\r\nt,c,1,nothing\r\n'
    )
    loaded = load(write(tmp_path, "j.csv", text))
    assert by_text(loaded) == {'55" tv': {"a": 3}, "nothing": {}}
    assert "only the results that were current" in notes(loaded)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (HEADER + 'a,"x\ny",1\ntv,b,good', 4, "'good' is not a number"),
        (HEADER + "tv,b,inf", 2, "not a number"),
        (HEADER + 'tv,b,"1,234"', 2, "two ways"),
        (HEADER + "red, shoes,b,1", 2, "4 cells"),
        (HEADER + 'a,b,1\n"tv,b,1\nc,d,1', 3, "does not close"),
        (HEADER + "tv,a,1\n,b,1", 3, "query is missing"),
        (HEADER + "Total,,12", 2, "no document id"),
        (HEADER + "tv,a,0", None, "no document is relevant"),
        (HEADER, None, "no queries"),
        ("<!DOCTYPE html>\n<title>Sign in</title>", None, "a web page"),
        ("tv,a,1\nradio,b,2", None, "no header"),
        ("query,docid,rating,rating\ntv,a,1,2", 1, "two columns"),
        ("query,thing,other,rating\ntv,a,b,1", 1, "`columns: {doc: other}`"),
        ("query,rating\ntv,1", 1, "no documents"),
        ("query,doc,stars\ntv,a,0\ntv,b,5", 1, "`columns: {grade: stars}`"),
        ("query,doc,label\ntv,a,Great\nradio,b,Poor", 2, "`grades: {Great: 1}`"),
        ("iphone 12\ta\t3\nipad 2\tb\t3", None, "no header"),
        ("query,docid,rank,score\ntv,a,1,9.5", 1, "is a run"),
        ("Run Name,Case ID,Query Text,Doc ID,Doc Position\ns,1,tv,a,1", 1, "is a run"),
        ("Team Name,Case Name,Case ID,Query Text,Score\nt,c,1,tv,0.5", 1, "no judgments"),
        ("qid,query,docid\n1,tv,a\n1,radio,b", 3, "given to both"),
    ],
)
def test_a_bad_table_is_refused_with_line_and_cause(tmp_path, text, line, cause):
    problem = refusal(write(tmp_path, "j.csv", text))
    assert cause in problem.message
    assert problem.line == line


cells = st.text("ab1'=+-@\"#,;|[]{}:é \n\t", min_size=1, max_size=8).filter(
    lambda t: t == t.strip()
)


@given(st.dictionaries(cells, st.dictionaries(cells, st.integers(1, 3), min_size=1), min_size=1))
def test_a_graded_pool_file_reads_back_exactly(tmp_path_factory, grades):
    text = io.StringIO()
    rows = [
        [guard(query), guard(doc), grade, guard(query), guard(doc), "text", 1, "search"]
        for query, docs in grades.items()
        for doc, grade in docs.items()
    ]
    csv.writer(text).writerows([POOL, *rows])
    loaded = load(write(tmp_path_factory.getbasetemp(), "pool.csv", text.getvalue()))
    assert by_text(loaded) == loaded.judgments.grades == grades
    assert not loaded.notes
    assert not any(query.fields for query in loaded.judgments.queries)


def test_a_workbook_is_read_from_the_sheet_with_judgments(tmp_path):
    need_module("python_calamine")
    table = {"B2": "Query", "C2": "Doc ID", "D2": "Rating", "B3": "tv", "C3": 42, "D3": 2}
    sheets = {"About": {"A1": "Read me"}, "Grades": table | {"C4": "007", "D4": 0.5}}
    path = write_workbook(tmp_path / "j.xlsx", sheets, merged="B3:B4")
    assert by_text(load(path)) == {"tv": {"42": 2, "007": 0.5}}
    assert "'Grades'" in refusal(path, sheet="Other").message


def test_a_vast_or_damaged_workbook_is_refused(tmp_path):
    need_module("python_calamine")
    path = write_workbook(tmp_path / "j.xlsx", {"S": {"A1": "query", "XFD1048576": 1}})
    assert "spans more than" in refusal(path).message
    assert "as a workbook" in refusal(write(tmp_path, "k.xlsx", path.read_bytes()[:99])).message


@pytest.mark.parametrize(
    ("text", "queries"),
    [
        ("# Search terms\n\nSearch term,Event count\nhat,9\nred cap,3", ["hat", "red cap"]),
        ("Queries\nquery,owner\nhat,web\nred cap,web", ["hat", "red cap"]),
        ("query\nhat\nsearch, then filter", ["hat", "search, then filter"]),
    ],
)
def test_a_title_that_is_a_usual_name_is_not_the_header(tmp_path, text, queries):
    assert list(by_text(load(write(tmp_path, "export.csv", text)))) == queries
