"""Judgments from a URL or from SQL, and retired documents, through the commands."""

import json
import sqlite3
from contextlib import closing
from functools import partial

import pytest
import yaml
from sqlalchemy import create_engine

from monitor.live_sources import UrlSource, size_of
from tests.support.commands import command
from tests.support.processes import fetch
from tests.support.receiver import Reply, run_receiver
from tests.support.watched import good, monitor_section, only, run_search, write_config

KEY = "export-key-0451"
NEWEST = "SELECT title AS query, id AS docid FROM articles ORDER BY published DESC LIMIT 10"


def export(count):
    rows = [f"q{n},about q{n},{doc}" for n in range(count) for doc in good(f"q{n}")]
    return Reply(body="\n".join(["query_id,query,docid", *rows]))


class Watched:
    """A config whose judgments are at a URL. Each command is a new start, as after a restart."""

    def __init__(self, folder, search, source, receiver):
        self.folder, self.search, self.source, self.receiver = folder, search, source, receiver
        self.write()

    def write(self, refresh="1ms", **keys):
        headers = {"Authorization": "Bearer ${EXPORT_KEY}"}
        live = {"url": f"{self.source.url}/ratings", "headers": headers, "refresh": refresh}
        section = monitor_section(self.search.url, **{"judgments": [live | {"retries": 0}]} | keys)
        alerts = [{"type": "webhook", "url": self.receiver.url}]
        self.config = write_config(self.folder, section, alerts=alerts)

    def record(self, times=1):
        done = [command("check", self.config, "--record", "--json") for _ in range(times)]
        return done[-1].json["monitors"][0]

    def heard(self):
        return [(one["status"], one["labels"]["alertname"]) for one in self.receiver.alerts]


@pytest.fixture
def watched(tmp_path, receiver, monkeypatch):
    monkeypatch.setenv("EXPORT_KEY", KEY)
    with run_search() as search, run_receiver(export(20)) as source:
        yield Watched(tmp_path, search, source, receiver)


def test_validate_needs_no_network_and_check_fetches(watched):
    done = command("validate", watched.config)
    assert (done.status, watched.source.requests) == (0, [])
    assert watched.source.url.removeprefix("http://") in done.out
    checked = command("check", watched.config, "--json")
    assert (checked.status, checked.json["monitors"][0]["queries"]["scored"]) == (0, 20)
    assert watched.source.requests[0].headers["Authorization"] == f"Bearer {KEY}"


def test_every_process_uses_the_stored_version_until_it_is_due(watched):
    watched.write(refresh="1h")
    watched.record()
    watched.source.default = export(25)
    assert watched.record()["queries"]["scored"] == 20
    assert command("explain", watched.config, "--query", "about q3", "--live").status == 0
    assert len(watched.source.requests) == 1
    watched.write(refresh="1ms")
    assert watched.record()["queries"]["scored"] == 25


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Reply(401, f"no such key: {KEY}"), "HTTP 401"),
        (Reply(body=""), "it is empty"),
        (Reply(body="query_id,query,docid\n"), "no queries"),
        (export(4), "shrunk to 20%"),
        (Reply(body="<html><body>\n<h1>Please sign in</h1>\n</body></html>"), "No judgments"),
    ],
)
def test_a_bad_source_leaves_the_last_good_set_and_warns(watched, reply, reason):
    watched.record()
    watched.source.default = reply
    run = watched.record(2)
    assert (run["status"], run["queries"]["scored"]) == ("pass", 20)
    assert watched.heard() == [("firing", "RetrievalJudgmentsDegraded")]
    said = watched.receiver.alerts[0]["annotations"]["description"]
    assert reason in said
    assert KEY not in said + json.dumps(run)
    watched.source.default = export(20)
    watched.record(2)
    assert watched.heard()[1:] == [("resolved", "RetrievalJudgmentsDegraded")]


@pytest.mark.parametrize(
    ("before", "after", "warns"), [(8, 6, False), (8, 4, False), (30, 20, True)]
)
def test_a_small_live_set_may_vary_by_a_few_queries(watched, before, after, warns):
    watched.source.default = export(before)
    watched.record()
    watched.source.default = export(after)
    assert watched.record(2)["queries"]["scored"] == after
    assert watched.heard() == [("firing", "RetrievalJudgmentsDegraded")] * warns


def test_a_source_that_shrinks_step_by_step_is_held_to_its_accepted_size(watched):
    for count in (40, 33, 27, 22, 18, 15):
        watched.source.default = export(count)
        run = watched.record(2)
    assert run["queries"]["scored"] == 22
    assert watched.heard() == [("firing", "RetrievalJudgmentsDegraded")]
    assert command("accept", watched.config).status == 0
    watched.record()
    watched.source.default = export(14)
    run = watched.record(2)
    assert (run["queries"]["scored"], run["alerts"]) == (14, [])


def test_a_set_that_shrinks_in_small_steps_warns_until_it_is_accepted(watched):
    for count in (40, 33, 27):
        assert watched.heard() == []
        watched.source.default = export(count)
        watched.record(2)
    assert "from 40 to 27" in watched.receiver.alerts[0]["annotations"]["summary"]
    assert command("accept", watched.config).status == 0
    assert watched.record(2)["alerts"] == []


FRAMES = range(20)
TRACEBACKS = [
    "Traceback (most recent call last):\n"
    + "".join(f'  File "app{n}.py", line {n}, in export\n    step{n}()\n' for n in FRAMES)
    + "KeyError: 'ratings'\n",
    "java.lang.NullPointerException\n"
    + "".join(f"\tat a.Export.step{n}(Export.java)\n" for n in FRAMES),
    "TypeError: rows is not iterable\n"
    + "".join(f"    at step{n} (/app/export.js)\n" for n in FRAMES),
]
QUERY_LIST = Reply(body="".join(f"about q{n}\n" for n in range(10)))


@pytest.mark.parametrize(
    ("first", "then"),
    [
        *((QUERY_LIST, text) for text in TRACEBACKS),
        (export(10), TRACEBACKS[0]),
        (export(10), "".join(f"Warning: no row {n}\n" for n in range(40))),
    ],
    ids=["python", "java", "node", "judged", "judged-flat"],
)
def test_a_traceback_with_status_200_does_not_replace_the_last_good_copy(watched, first, then):
    watched.write(rules=["results@3 >= 1"])
    watched.source.default = first
    watched.record()
    watched.source.default = Reply(body=then)
    assert watched.record(2)["queries"]["scored"] == 10
    assert watched.heard() == [("firing", "RetrievalJudgmentsDegraded")]


@pytest.mark.parametrize("write", [partial(json.dumps, indent=2), yaml.safe_dump])
@pytest.mark.parametrize("entry", [str, lambda text: {"query": text, "lang": "en"}])
def test_indented_json_or_yaml_is_no_traceback(write, entry):
    content = write({"queries": [entry(f"about q{n}") for n in range(10)]})
    assert size_of(UrlSource(url="http://127.0.0.1/all"), content.encode()) == (10, 0)


@pytest.mark.parametrize(
    ("path", "reply"),
    [(f"{KEY}.csv", Reply(404, f"{KEY} is unknown")), (KEY, Reply(body="query,docid\n"))],
)
def test_a_token_in_the_path_of_a_source_is_shown_nowhere(watched, monkeypatch, path, reply):
    monkeypatch.setenv("JUDGMENTS_URL", f"{watched.source.url}/{path}")
    watched.write(judgments={"url": "${JUDGMENTS_URL}"})
    watched.source.default = reply
    shown = [watched.record(2), command("validate", watched.config), watched.receiver.alerts]
    assert ("firing", "RetrievalJudgmentsDegraded") in watched.heard()
    assert KEY not in str(shown)
    assert not any(KEY.encode() in file.read_bytes() for file in watched.folder.glob("monitor.db*"))


def test_a_small_live_set_warns_when_most_of_it_can_no_longer_be_scored(watched):
    for relevant in (8, 3, 3):
        rows = [f"q{n},about q{n},q{n}-a,{int(n < relevant)}" for n in range(8)]
        watched.source.default = Reply(body="\n".join(["query_id,query,docid,grade", *rows]))
        watched.record()
    assert watched.heard()[-1] == ("firing", "RetrievalJudgmentsDegraded")


def test_a_command_asks_only_for_the_judgments_of_the_monitor_that_it_uses(watched):
    sections = [
        monitor_section(watched.search.url, name=n, judgments={"url": f"{watched.source.url}/{n}"})
        for n in "abc"
    ]
    config = write_config(watched.folder, *sections)
    assert command("sweep", config, "--monitor", "b").status == 0
    assert command("sweep", config).status == 2
    assert command("compare", config, "a", "c").status == 0
    assert [request.path for request in watched.source.requests] == ["/b", "/a", "/c"]


@pytest.mark.parametrize("name", ["check", "sweep"])
def test_an_unreadable_database_does_not_let_a_cut_off_source_through(watched, name):
    watched.record()
    watched.source.default = export(4)
    (watched.folder / "monitor.db").write_text("not a database, whatever its name says" * 10)
    done = command(name, watched.config)
    assert done.status == 2
    assert "monitor.db" in done.err


def test_one_accept_takes_a_far_smaller_set(watched):
    watched.record()
    watched.source.default = export(4)
    watched.record(2)
    assert command("accept", watched.config).status == 0
    run = watched.record(3)
    assert (run["queries"]["scored"], run["alerts"]) == (4, [])


def test_a_source_that_never_worked_is_not_green(watched):
    watched.source.default = Reply(503)
    assert command("check", watched.config).status == 3
    assert watched.record(2)["status"] == "unknown"
    assert ("firing", "RetrievalJudgmentsDegraded") in watched.heard()
    watched.source.default = export(20)
    assert watched.record()["status"] == "pass"


def test_a_live_set_that_drops_its_broken_queries_has_not_recovered(watched):
    watched.search.ranker = only({"q17", "q18", "q19"}, lambda _: ["stray"])
    watched.record(2)
    watched.source.default = export(17)
    assert watched.record(3)["rules"][0]["verdict"] == "unknown"
    assert ("resolved", "RetrievalSLOBreach") not in watched.heard()


def test_a_discontinued_document_takes_one_line(watched):
    queries = [{"id": f"q{n}", "query": f"about q{n}", "relevant": [f"q{n}-a"]} for n in range(8)]
    queries[0]["relevant"].append("never-returned")
    (watched.folder / "one.json").write_text(json.dumps(queries))
    keys = {"judgments": "one.json", "rules": ["hit_rate@3 >= 0.9"]}
    watched.write(**keys)
    watched.record()
    watched.search.ranker = only({"q1", "q2"}, lambda query: good(query)[1:])
    watched.record(2)
    assert "`retired`" in watched.receiver.alerts[0]["annotations"]["description"]
    done = command("judgments", "stale", watched.config, "--since", "1ms", "--json")
    assert done.status == 0, done.err
    stale = done.json
    assert [one["doc_id"] for one in stale["documents"]] == ["q1-a", "q2-a"]
    assert all(one["last_returned_at"] for one in stale["documents"])
    assert stale["queries"][0] == {
        "query_id": "q1",
        "query": "about q1",
        "unjudged": 2,
        "results": 2,
    }
    assert "0 relevant documents" in command("judgments", "stale", watched.config).out

    (watched.folder / "retired.txt").write_text("\ufeff# sold out\r\nq1-a\r\n\r\n q2-a \r\n")
    watched.write(retired="retired.txt", **keys)
    watched.record(2)
    assert watched.heard() == [("firing", "RetrievalSLOBreach"), ("resolved", "RetrievalSLOBreach")]
    watched.write(retired=["q1-a", "q2-a"], **keys)
    assert watched.record()["queries"] == {"scored": 6, "failed": 0, "skipped": 2}


def test_files_and_sql_merge_and_a_statement_cannot_write(watched):
    with closing(sqlite3.connect(watched.folder / "shop.db")) as shop, shop:
        shop.execute("CREATE TABLE clicks AS SELECT 'q77' AS id, 'about' AS q, 'q77-a' AS doc")

    def with_statement(statement):
        sql = {"url": "sqlite:///shop.db", "statement": statement}
        watched.write(judgments=["judgments.json", {"sql": sql}])

    with_statement("SELECT id AS query_id, q AS query, doc AS docid FROM clicks")
    assert watched.record()["queries"]["scored"] == 21
    with_statement("DELETE FROM clicks")
    assert "one SELECT" in command("validate", watched.config).err


@pytest.mark.xdist_group("opensearch")
def test_a_stalled_ingest_pages_and_resolves_once_the_rows_are_indexed(
    tmp_path, receiver, postgres_url, opensearch_url
):
    engine, index = create_engine(postgres_url), f"{opensearch_url}/{tmp_path.name.lower()}"

    def publish(numbers):
        with engine.begin() as connection:
            for n in numbers:
                connection.exec_driver_sql(f"INSERT INTO articles VALUES ({n}, 'story n{n}', {n})")

    def ingest(numbers):
        for n in numbers:
            fetch(f"{index}/_doc/{n}", {"title": f"story n{n}"}, method="PUT")
        fetch(f"{index}/_refresh")

    def record():
        return command("check", config, "--record").status

    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE articles (id int, title text, published int)")
    section = {
        "name": "fresh",
        "judgments": {"sql": {"url": postgres_url, "statement": NEWEST}, "refresh": "1ms"},
        "retriever": {
            "type": "opensearch",
            "url": opensearch_url,
            "index": index.rpartition("/")[2],
            "body": {"query": {"match": {"title": "{{query}}"}}},
        },
        "rules": ["hit_rate@10 >= 95%"],
    }
    config = write_config(tmp_path, section, alerts=[{"type": "webhook", "url": receiver.url}])
    publish(range(10))
    ingest(range(10))
    assert [record(), record()] == [0, 0]
    publish(range(10, 13))
    assert [record(), record()] == [1, 1]
    (alert,) = receiver.alerts
    assert alert["annotations"]["cause"].startswith("The newest documents are missing: of the 3 ")
    assert "UTC, 3 never found theirs (12, 11, 10)" in alert["annotations"]["cause"]
    publish(range(13, 30))
    assert record() == 1
    assert "The newest documents are missing" in command("explain", config).out
    publish(range(30, 45))
    ingest(range(10, 45))
    assert [record(), record()] == [0, 0]
    assert [one["status"] for one in receiver.alerts][-1:] == ["resolved"]
    assert {one["labels"]["alertname"] for one in receiver.alerts} == {"RetrievalSLOBreach"}
    engine.dispose()


@pytest.mark.parametrize(
    "body",
    [
        "Service Unavailable",
        '{"message": "Please log in", "status": 401}',
        "<!-- proxy -->\n" + "".join(f"<p>Sign in {n}</p>\n" for n in range(30)),
    ],
    ids=["text", "json", "markup"],
)
def test_an_error_that_comes_with_status_200_is_no_list_of_queries(watched, body):
    watched.write(rules=["results@3 >= 1"])
    watched.source.default = Reply(body=body)
    assert watched.record()["status"] == "unknown"
    watched.source.default = Reply(body="".join(f"about q{n}\n" for n in range(10)))
    assert watched.record()["status"] == "pass"


def test_live_passages_need_text_and_get_their_rules_with_match_text(watched):
    passage = "Refunds go back to the original payment method"
    watched.source.default = Reply(body=json.dumps([{"query": "refund", "passages": [passage]}]))
    watched.search.ranker = lambda _: [{"id": "a", "body": passage}]
    assert "must set `text`" in watched.record()["notes"][-1]
    retriever = monitor_section(watched.search.url)["retriever"] | {"text": "body"}
    live = {"url": watched.source.url, "match": "text"}
    watched.write(judgments=live, retriever=retriever, rules=[], rule_files=["rag"])
    assert {rule["name"]: rule["value"] for rule in watched.record()["rules"]}["rag-coverage"] == 1


def items(start, stop):
    return [
        {"id": f"q{n}", "input": f"about q{n}", "expectedOutput": {"doc_ids": good(f"q{n}")}}
        for n in range(start, stop)
    ]


def page_of(data, **headers):
    return Reply(body=json.dumps(data), headers=headers)


@pytest.mark.parametrize(
    ("more", "last", "headers", "asked"),
    [
        (
            {"meta": {"page": 1, "totalPages": 2}},
            {"meta": {"page": 2, "totalPages": 2}},
            {},
            "page=2",
        ),
        ({"next": "/ratings?offset=12"}, {"next": None}, {}, "offset=12"),
        ({"next_cursor": "abc"}, {}, {}, "cursor=abc"),
        ({"next_page_token": "abc"}, {}, {}, "page_token=abc"),
        ({"meta": {"current_page": 1, "total_pages": 2}}, {}, {}, "page=2"),
        ({"meta": {"pagination": {"page": 1, "pageCount": 2}}}, {}, {}, "page=2"),
        ({"page": 1, "pages": 2, "next_page": "2"}, {"page": 2, "pages": 2}, {}, "page=2"),
        ({"next_page_url": "?p=2"}, {"next_page_url": None}, {}, "p=2"),
        ({"page": 0, "nbPages": 2}, {"page": 1, "nbPages": 2}, {}, "page=1"),
        ({"number": "1", "totalPages": 2}, {}, {}, "page=2"),
        ({"offset": 0, "limit": 12, "total": 20}, {}, {}, "offset=12"),
        ({"next_cursor": "a"}, {"next_cursor": "b", "has_more": False}, {}, "cursor=a"),
        ({"paging": {"next": "?p=2"}}, {}, {}, "p=2"),
        ({"links": {"self": {"href": "?p=1"}, "next": {"href": "?p=2"}}}, {}, {}, "p=2"),
        ({"@odata.nextLink": "?p=2"}, {}, {}, "p=2"),
        ({}, {}, {"Link": '</ratings?p=9>; rel="last", </ratings?p=2>; rel="next"'}, "p=2"),
    ],
)
def test_a_source_is_read_to_its_last_page(watched, more, last, headers, asked):
    first = page_of({"data": items(0, 12)} | more, **headers)
    watched.source.script(first, page_of({"data": items(12, 20)} | last))
    run = watched.record()
    assert (run["queries"]["scored"], run["measures"]["precision@3"]) == (20, 1)
    assert watched.source.requests[1].path == f"/ratings?{asked}"
    assert watched.source.requests[1].headers["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("more", "second", "reason"),
    [
        ({"next": "?page=2"}, Reply(500), "HTTP 500"),
        ({"next": "?page=2"}, page_of({"detail": "slow down"}), "differ in shape"),
        ({"next": "/ratings"}, None, "pages repeat"),
        ({"next": "http://other.invalid/ratings"}, None, "another host"),
        ({"has_more": True}, None, "has more pages"),
        ({"pageInfo": {"hasNextPage": True}}, None, "has more pages"),
        ({"total_pages": 3}, None, "has more pages"),
        ({"next": 2}, None, "has more pages"),
        ({"next_offset": 15}, None, "has more pages"),
        ({"next": "?page=2"}, page_of({"data": [], "error": "slow down"}), "reports an error"),
    ],
)
def test_a_first_page_is_never_taken_for_the_whole_set(watched, more, second, reason):
    watched.record()
    watched.source.script(page_of({"data": items(0, 15)} | more), *filter(None, [second]))
    run = watched.record()
    assert run["queries"]["scored"] == 20
    assert reason in " ".join(run["notes"])


@pytest.mark.parametrize(
    "more",
    [{"metadata": {"pages": 212}}, {"total": 20, "next_offset": 20}, {"number": 4, "pages": 40}],
)
def test_one_page_is_whole_whatever_else_it_counts(watched, more):
    watched.source.script(page_of({"data": items(0, 20)} | more))
    assert (watched.record()["queries"]["scored"], len(watched.source.requests)) == (20, 1)


def test_the_next_page_is_relative_to_where_a_redirect_led(watched):
    first, last = page_of({"data": items(0, 9), "next": "all?p=2"}), page_of({"data": items(9, 20)})
    watched.source.script(Reply(302, headers={"Location": "/v2/all"}), first, last)
    assert watched.record()["queries"]["scored"] == 20
    assert watched.source.requests[2].path == "/v2/all?p=2"


def test_a_redirect_to_another_host_is_followed_without_credentials(watched):
    with run_receiver(export(20)) as elsewhere:
        watched.source.default = Reply(307, headers={"Location": f"{elsewhere.url}/sheet?x=1"})
        assert watched.record()["queries"]["scored"] == 20
    (request,) = elsewhere.requests
    assert (request.path, request.headers.get("Authorization")) == ("/sheet?x=1", None)


def test_one_unreadable_grade_warns_and_the_rest_count(watched):
    def graded(count, slips):
        rows = [f"q{n},about q{n},{doc}," for n in range(count) for doc in good(f"q{n}")]
        rows = [row + ("2?" if at < slips else "2") for at, row in enumerate(rows)]
        return Reply(body="\n".join(["query_id,query,docid,rating", *rows]))

    watched.source.default = graded(25, 1)
    assert watched.record(2)["queries"]["scored"] == 25
    assert watched.heard() == [("firing", "RetrievalJudgmentsDegraded")]
    assert "2?" in watched.receiver.alerts[0]["annotations"]["description"]
    watched.source.default = graded(30, 45)
    assert watched.record()["queries"]["scored"] == 25
    watched.source.default = graded(30, 0)
    assert watched.record(2)["queries"]["scored"] == 30
    assert watched.heard()[-1] == ("resolved", "RetrievalJudgmentsDegraded")
