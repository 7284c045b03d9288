"""`judgments from-log`."""

import gzip
import json
import random
import tracemalloc
from collections import Counter
from pathlib import Path

import pytest

from monitor.judgments.load import load_judgments
from monitor.judgments.source import JudgmentSource
from tests.support.commands import command
from tests.support.needs import need_module


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def from_log(content, *flags, name="log.csv", output="out.csv"):
    Path(name).write_text(content)
    Path(output).unlink(missing_ok=True)
    done = command("judgments", "from-log", name, "-o", output, *flags)
    assert done.status == 0, done.err
    return done.out, load_judgments([JudgmentSource(path=Path(output))]).judgments


def timed(queries):
    return "timestamp,query\n" + "".join(f'2030-01-01,"{query}"\n' for query in queries)


def texts(judgments):
    return [query.text for query in judgments.queries]


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_variants_merge_under_the_commonest_spelling_and_get_a_band():
    queries = ["iPad  Pro", "iPad Pro", " IPAD pro"] * 4 + ["tv"] * 5 + ["Hat", "Hat "] + ["once"]
    out, judgments = from_log(timed(queries))
    bands = [(query.text, query.fields["traffic"]) for query in judgments.queries]
    assert bands == [("iPad Pro", "head"), ("tv", "torso"), ("Hat", "tail")]
    assert "left out 1 query seen only once" in out


def test_the_sample_follows_traffic_and_the_seed_but_not_the_order_of_rows():
    rows = [f"{kind} {n}x,{times}\n" for kind, times in (("a", 9), ("b", 3)) for n in range(2000)]
    first = texts(from_log("query,count\n" + "".join(rows), "--size", 200)[1])
    assert Counter(text[0] for text in first)["a"] == pytest.approx(150, abs=15)
    random.Random(0).shuffle(rows)
    assert texts(from_log("query,count\n" + "".join(rows), "--size", 200)[1]) == first
    assert texts(from_log("query,count\n" + "".join(rows), "--seed", 1)[1]) != first


PERSONAL = [
    *("order for jo.bloggs@example.com", "12 Acacia Avenue", "1600 N 5th St, Springfield"),
    *("Hauptstraße 5 Berlin", "call (202) 555-0142", "+44 20 7946 0958", "020 7946 0958"),
    *("2025550142", "4111 1111 1111 1111", "card 378282246310005", "PO Box 12"),
]
HARMLESS = [
    *("iphone 14 pro 256", "2 tb hard drive", "3 way switch", "9780306406157", "error 0x80070005"),
    *("1920x1080", "tax return 2023-2024", "@angular/core", "B07CVR21VN", "2030-01-31 outage"),
]


def test_personal_data_is_left_out_unless_asked_for():
    log = timed((PERSONAL + HARMLESS) * 2)
    out, judgments = from_log(log)
    assert sorted(texts(judgments)) == sorted(HARMLESS)
    assert f"left out {len(PERSONAL)} queries with what looks like an address" in out
    assert len(from_log(log, "--keep-personal")[1].queries) == len(PERSONAL + HARMLESS)


def test_a_chat_log_is_told_what_to_set():
    log = json_lines({"session_id": n, "ts": n, "message": f"what is {n}x?"} for n in range(40))
    Path("chat.jsonl").write_text(log)
    done = command("judgments", "from-log", "chat.jsonl", "-o", "out.csv")
    assert (done.status, Path("out.csv").exists()) == (2, False)
    assert "left out 40 queries seen only once" in done.err
    assert "set --min-count 1" in done.err
    assert len(from_log(log, "--min-count", 1, name="chat.jsonl")[1].queries) == 40


@pytest.mark.parametrize("header", ["", "query\n"])
def test_a_plain_list_is_taken_whole(header):
    queries = ["refunds, how long", *(f"question {n}" for n in range(300)), "=1+1"]
    _, judgments = from_log(header + "\n".join(queries), name="list.txt")
    assert sorted(texts(judgments)) == sorted(queries)


def test_a_query_per_line_with_many_repeats_is_a_log():
    assert texts(from_log("tv\n" * 5 + "once\n", name="log.txt")[1]) == ["tv"]


def searches():
    """Each search's query, results and clicks. `good` is clicked as often as the first result."""
    for n in range(60):
        yield "hat", ["poor", "other", "good"], ["good"] * (n % 2) + ["poor"] * (n % 30 == 0)
        yield "cap", ["top", "second", "third"], ["top"] * (n % 6 > 0) + ["second"] * (n % 3 == 0)
    yield "seen once", ["a", "b", "c"], ["a", "b"]


def row_per_result(first):
    rows = (
        f"{query};{doc};{position};{doc in clicks}\n"
        for query, results, clicks in searches()
        for position, doc in enumerate(results, first)
    )
    return "Search Term;Product ID;Rank;Clicked\n" + "".join(rows)


def totals():
    shown, clicked = Counter(), Counter()
    for query, results, clicks in searches():
        for position, doc in enumerate(results, 1):
            shown[query, doc, position] += 1
            clicked[query, doc, position] += doc in clicks
    rows = (",".join(map(str, (*key, shown[key], clicked[key]))) + "\n" for key in shown)
    return "query,doc_id,position,impressions,clicks\n" + "".join(rows)


def row_per_search():
    rows = ({"request": {"q": q}, "results": r, "clicks": c} for q, r, c in searches())
    return json_lines(rows)


def ubi(*, impressions):
    """Events come before their queries, have no text, and are logged twice."""
    events, queries = [], []
    for n, (query, results, clicks) in enumerate(searches()):
        hits = {} if impressions else {"query_response_hit_ids": results}
        queries += [{"index": {}}, {"query_id": n, "user_query": query, "query": "{}", **hits}]
        for position, doc in enumerate(results):
            about = {"object": {"object_id": doc}, "position": {"ordinal": position}}
            for action in ["impression"] * impressions + ["click"] * (doc in clicks):
                event = {"action_name": action, "query_id": n, "message": "a remark"}
                events.append(event | {"event_attributes": about})
    return json_lines(events * 2 + queries)


@pytest.mark.parametrize(
    "log",
    [
        lambda: row_per_result(0),
        totals,
        row_per_search,
        lambda: ubi(impressions=True),
        lambda: ubi(impressions=False),
    ],
)
def test_every_shape_of_log_gives_the_same_grades(log):
    _, expected = from_log(row_per_result(1))
    out, judgments = from_log(log())
    assert "2 of 3 queries, sampled by traffic from 121 searches" in out
    assert judgments.grades == expected.grades
    assert (judgments.grades["hat"]["good"], judgments.grades["hat"]["poor"]) == (3, 0)


@pytest.mark.parametrize("output", ["out.csv", "out.yaml", "out.json", "out.jsonl"])
def test_grades_are_marked_and_a_persons_label_wins(output):
    from_log(row_per_result(1), output=output)
    Path("mine.csv").write_text("query,docid,rating\nhat,good,0\n")
    loaded = load_judgments([JudgmentSource(path=Path(name)) for name in (output, "mine.csv")])
    assert "from clicks" in loaded.format
    assert (loaded.judgments.grades["hat"]["good"], loaded.judgments.grades["cap"]["top"]) == (0, 3)


def test_the_public_ubi_sample(data):
    log = gzip.decompress((data / "ubi" / "ubi_queries_events.ndjson.gz").read_bytes()).decode()
    out, judgments = from_log(log, name="ubi.ndjson")
    assert "57 of 172 queries" in out
    assert judgments.query("gold").fields["traffic"] == "head"
    assert judgments.grades["gold"]["B077VQYJQ9"] == 3


def test_memory_does_not_grow_with_distinct_queries():
    def peak(count):
        Path("log.csv").write_text(timed(f"question number {n}x" for n in range(count)))
        tracemalloc.start()
        done = command("judgments", "from-log", "log.csv", "-o", f"{count}.csv", "--min-count", 1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert done.status == 0
        return most

    assert peak(4_000) > peak(20_000) - 300_000


@pytest.mark.parametrize(
    ("log", "flags", "message"),
    [
        ("Zeit,Begriff\n1,hut\n", [], "holds the query; name it with --columns query=NAME"),
        ("query,n\nhat,1\n", ["--columns", "count=m"], "holds the count"),
        ("query,n\nhat,1\n", ["--columns", "qeury=n"], "did you mean `query`?"),
        ("query,count\nhat,many\n", [], "row 1: 'many' is not a number"),
        ("", [], "the file holds no queries"),
        ("hat\n", ["-o", "log.csv"], "exists already"),
        ("hat\n", ["-o", "out.txt"], "end the name in one of .csv"),
    ],
)
def test_what_cannot_be_read_is_named(log, flags, message):
    Path("log.csv").write_text(log)
    done = command("judgments", "from-log", "log.csv", "-o", "out.csv", *flags)
    assert done.status == 2
    assert message in done.err


def test_an_exports_titles_are_passed_over():
    out, _ = from_log("# Report, January\n# ----\n\nSearch term;Searches\nhat;12\ncap;n/a\n")
    assert "2 of 2 queries, sampled by traffic from 13 searches" in out


@pytest.mark.parametrize("count", ["", "n/a", "-"])
def test_a_query_whose_count_is_blank_is_kept_with_a_note(count):
    out, judgments = from_log(f"query,count\nhat,12\ncap,{count}\nscarf,1\n")
    assert texts(judgments) == ["hat", "cap"]
    assert "the count is blank for 1 query" in out
    assert "left out 1 query seen only once" in out


def test_a_parquet_log_may_hold_nanoseconds_bytes_and_maps():
    arrow, parquet = need_module("pyarrow"), need_module("pyarrow.parquet")
    _, expected = from_log(ubi(impressions=True))
    rows = [row for row in map(json.loads, ubi(impressions=True).splitlines()) if "query_id" in row]
    texts_by_key = arrow.map_(arrow.string(), arrow.string())
    attributes = [
        {key: {k: str(v) for k, v in inner.items()} for key, inner in about.items()}
        for about in (row.get("event_attributes", {}) for row in rows)
    ]
    table = {
        "timestamp": arrow.array([1_700_000_000_123_456_789] * len(rows), arrow.timestamp("ns")),
        "user_query": arrow.array([row.get("user_query") for row in rows], arrow.binary()),
        "query_id": [row["query_id"] for row in rows],
        "action_name": [row.get("action_name") for row in rows],
        "event_attributes": arrow.array(attributes, arrow.map_(arrow.string(), texts_by_key)),
    }
    parquet.write_table(arrow.table(table), "log.parquet")
    assert command("judgments", "from-log", "log.parquet", "-o", "p.csv").status == 0
    assert load_judgments([JudgmentSource(Path("p.csv"))]).judgments.grades == expected.grades


def test_columns_can_be_named():
    log = 'Begriff,Anzahl\nhut,"1,200"\nschal,1\n'
    out, judgments = from_log(log, "--columns", "query=Begriff,count=Anzahl")
    assert texts(judgments) == ["hut"]
    assert "1,201 searches" in out


ASKED = ["refunds", "shipping"] * 2
TURNS = [turn for q in ASKED for turn in (("user", q), ("Assistant", "Sure, I can help"))]


@pytest.mark.parametrize(
    "log",
    [
        "sender,message\n" + "".join(f'{who},"{text}"\n' for who, text in TURNS),
        json_lines({"role": who, "content": text} for who, text in TURNS),
        json_lines({"request": {"messages": [{"role": "user", "content": q}]}} for q in ASKED),
        "role,query\n" + "".join(f"agent,{query}\n" for query in ASKED),
        "Search term,Event count\n,50\n(not set),30\nrefunds,12\nshipping,8\nTotal,50\n",
    ],
)
def test_only_what_users_asked_is_sampled(log):
    assert sorted(texts(from_log(log)[1])) == ["refunds", "shipping"]
