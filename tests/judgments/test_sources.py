import gzip

import pytest

from monitor.judgments.load import load_judgments
from monitor.judgments.settings import FileSource
from monitor.judgments.source import JudgmentSource
from monitor.model.errors import InputError
from monitor.model.judgments import Query
from tests.support.judgment_files import by_text, load, notes, refusal, write

QRELS = "# query, docid, rating\n51 0 a 2.0\n51\tQ0\tb\t-1\r\n"
TEAM = "- {id: q1, query: tv, relevant: {a: 3, b: 0}, locale: en}\n- {query: radio, relevant: [r]}"


@pytest.mark.parametrize(
    "topics",
    [
        "051\t R&D tv\n52\tunjudged\n",
        "All topics\n\n51,R&D tv\n52,unjudged\n",
        '"51"\t"R&D tv"\n',
        "qid,query\n51.0,R&D tv\n",
        '{"_id": "51", "text": "R&D tv"}\n{"_id": "52", "text": "unjudged"}\n',
        '{"51": "R&D tv"}',
        "<top>\n<num> Number: 051\n<title> Topic: R&D\n tv\n<desc> Description:\nMore\n</top>",
        '<!DOCTYPE w [<!ELEMENT topic (query)>]><w><topic number="51"><query>R&amp;D tv</query>',
        "<DOC>\n<DOCNO> 51 </DOCNO>\n R&D tv\n</DOC>",
    ],
)
def test_qrels_take_their_text_from_any_kind_of_queries_file(tmp_path, topics):
    qrels, queries = write(tmp_path, "qrels", QRELS), write(tmp_path, "topics", topics)
    loaded = load(qrels, queries=queries)
    assert loaded.judgments.queries == (Query("51", "R&D tv"),)
    assert loaded.judgments.grades == {"51": {"a": 2, "b": -1}}
    assert loaded.files == (qrels, queries)


def test_qrels_need_text_only_for_a_replay(tmp_path):
    qrels = write(tmp_path, "qrels", QRELS)
    assert load(qrels, need_text=False).judgments.queries == (Query("51", ""),)
    assert "queries: ..." in refusal(qrels).message
    assert "t.tsv lacks them" in refusal(qrels, queries=write(tmp_path, "t.tsv", "1\tx")).message


def test_a_broken_qrels_line_is_named(tmp_path):
    problem = refusal(write(tmp_path, "qrels", QRELS + "52 0 a\n"))
    assert (problem.line, "'52 0 a'" in problem.message) == (4, True)


def test_ranklib_takes_text_from_the_comment(tmp_path):
    path = write(tmp_path, "ltr", "3 qid:1 1:0.5 # a red shoes\n0 qid:1 # b red shoes\n")
    assert by_text(load(path)) == {"red shoes": {"a": 3, "b": 0}}


def test_a_beir_folder_gives_its_test_split_unless_told_otherwise(tmp_path):
    write(tmp_path, "queries.jsonl", '{"_id": "1", "text": "tv"}\n{"_id": "2", "text": "radio"}')
    write(tmp_path, "qrels/test.tsv", "query-id\tcorpus-id\tscore\n1\t1\t2\n")
    write(tmp_path, "qrels/dev.tsv.gz", gzip.compress(b"2\tb\t1\n"))
    assert by_text(load(tmp_path)) == {"tv": {"1": 2}}
    assert by_text(load(tmp_path, split="dev")) == {"radio": {"b": 1}}
    assert "'dev', 'test'" in refusal(tmp_path, split="train").message


@pytest.mark.parametrize(
    ("name", "text", "settings"),
    [
        ("queries.txt", "tv\n\nshoes, red\n", {}),
        ("list", "tv\nquery: shoes, red, answer: yes\n", {"format": "queries"}),
        ("j.csv", "Query\ntv\nshoes, red\n", {}),
        ("j.csv", 'query,locale\ntv,en\n"shoes, red",de\n', {"format": "queries"}),
        ("j.yaml", "- tv\n- shoes, red\n", {}),
        ("j.json", {"querySetQueries": [{"queryText": "tv"}, {"queryText": "shoes, red"}]}, {}),
    ],
)
def test_a_first_set_may_hold_only_queries(tmp_path, name, text, settings):
    loaded = load(write(tmp_path, name, text), **settings)
    assert by_text(loaded) == {"tv": {}, "shoes, red": {}}
    assert "no judgments" in notes(loaded)


def test_the_earlier_file_stands_and_queries_join_by_id_or_text(tmp_path):
    team = write(tmp_path, "team.yaml", TEAM)
    by_id = write(tmp_path, "ids.qrels", "q1 0 b 2\nq1 0 c 1\n")
    no_ids = write(tmp_path, "text.csv", "query,docid,rating\ntv,c,3\ntv,d,2\nnew,n,1\n")
    own_id = write(tmp_path, "own.csv", "qid,query,docid\n9,radio,s\n")
    judgments = load(team, by_id, no_ids, own_id).judgments
    assert judgments.grades == {
        "q1": {"a": 3, "b": 0, "c": 1, "d": 2},
        "radio": {"r": 1, "s": 1},
        "new": {"n": 1},
    }
    assert judgments.queries[0] == Query("q1", "tv", {"locale": "en"})


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "by_model",
    [
        "query,docid,rating,query_id,labelled_by\n"
        "tv,b,3,q1,model-labelled: m\ntv,c,2,q1,model-labelled: m\n",
        "labelled_by: model-labelled\nqueries:\n- {id: q1, query: tv, relevant: {b: 3, c: 2}}",
    ],
)
def test_model_labels_never_override_a_persons(tmp_path, by_model, order):
    paths = [write(tmp_path, "model", by_model), write(tmp_path, "team.yaml", TEAM)]
    loaded = load(*paths[::order])
    assert loaded.judgments.grades["q1"] == {"a": 3, "b": 0, "c": 2}
    assert loaded.judgments.query("q1").fields == {"locale": "en"}
    assert "model-labelled" in loaded.format


@pytest.mark.parametrize("later", ["", "query,docid,rating\n", "query,docid,rating\ntv,z,\n"])
def test_a_later_file_may_have_no_grades_yet(tmp_path, later):
    team = write(tmp_path, "team.yaml", TEAM)
    assert by_text(load(team, write(tmp_path, "pool.csv", later))) == by_text(load(team))


def test_two_sets_that_use_one_id_for_unrelated_queries_are_refused(tmp_path):
    other = write(tmp_path, "other.csv", "qid,query,docid\nq1,garden hose,h\n")
    assert "'garden hose'" in refusal(write(tmp_path, "team.yaml", TEAM), other).message


def test_text_that_several_queries_share_cannot_be_joined(tmp_path):
    twins = write(tmp_path, "a.csv", "qid,query,docid\nen,tv,a\nde,tv,b\n")
    assert "say which" in refusal(twins, write(tmp_path, "b.csv", "query,docid\ntv,c")).message


def test_relevant_from_holds_for_the_whole_set(tmp_path):
    path = write(tmp_path, "team.yaml", TEAM)
    strict, bare = (
        JudgmentSource(path=path, relevant_from=2),
        FileSource.model_validate(str(path)).source(),
    )
    assert load_judgments([bare, strict]).judgments.relevant("radio") == []
    assert "above the highest grade, 3" in refusal(path, relevant_from=4).message
    with pytest.raises(InputError, match="set it once"):
        load_judgments([strict, JudgmentSource(path=path, relevant_from=1)])


def test_format_overrides_what_the_content_suggests(tmp_path):
    path = write(tmp_path, "j.json", {"q1": {"a": 0.5}})
    assert "looks like a run" in refusal(path, need_text=False).message
    assert load(path, need_text=False, format="ranx").judgments.grades == {"q1": {"a": 0.5}}
