"""Monitors that are judged by text, or measured without judgments, from the command line."""

import csv
import json
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.commands import command
from tests.support.receiver import Reply, run_receiver
from tests.support.watched import monitor_section, write_config

FIRST, SECOND = "Refunds go back to the original method.", "They arrive within five working days."
OTHER = "Orders over fifty dollars ship free to any address."
GOLDEN = [
    {"id": "refunds", "query": "refunds", "passages": [f"{FIRST} {SECOND}"], "topic": "billing"},
    {"id": "uptime", "query": "uptime", "contains": ["99.9%"], "topic": "service"},
]


def chunk(number, doc, text):
    return {"id": f"c{number}", "doc": doc, "body": text}


class Rag:
    """A service whose `hits` a test can change, and a config that watches it."""

    def __init__(self, folder):
        self.folder, self.url = folder, None
        self.hits = {
            "refunds": [chunk(1, "a", FIRST), chunk(2, "a", SECOND), chunk(3, "b", OTHER)],
            "uptime": [chunk(3, "b", OTHER), chunk(4, "c", "We promise 99.9% uptime.")],
        }

    def __call__(self, request):
        (query,) = parse_qs(urlsplit(request.path).query)["q"]
        return Reply(body=json.dumps({"hits": self.hits.get(query, [])}))

    def change(self, change):
        self.hits = {query: list(map(change, hits)) for query, hits in self.hits.items()}

    def config(self, golden=GOLDEN, paths=None, **keys):
        (self.folder / "judgments.json").write_text(json.dumps(golden))
        monitor = monitor_section(self.url, **{"rules": ["coverage@5 >= 0.9"]} | keys)
        monitor["retriever"] |= {"text": "body"} if paths is None else paths
        return write_config(self.folder, monitor, alerts=[])

    def check(self, *arguments, **keys):
        done = command("check", self.config(*arguments, **keys), "--json")
        return done.status, done.json["monitors"][0]


@pytest.fixture
def rag(tmp_path):
    rag = Rag(tmp_path)
    with run_receiver(rag) as server:
        rag.url = server.url
        yield rag


def test_rules_work_on_passages_by_group_and_no_ceiling_refuses_them(rag):
    rules = ["precision@2 >= 0.75", {"expect": "coverage@1 >= 0.4", "by": "topic"}]
    status, found = rag.check(rules=rules)
    assert status == 1
    assert [rule["verdict"] for rule in found["rules"]] == ["pass", "breach"]
    assert found["measures"]["coverage@5"] == 1
    assert found["measures"]["mrr@10"] == 0.75


def test_chunks_of_one_document_keep_their_text_and_their_ranks(rag):
    golden = [GOLDEN[0] | {"relevant": ["b"]}]
    keys = {"paths": {"text": "body", "document": "doc"}, "measures": ["mrr@5", "coverage@1"]}
    _, found = rag.check(golden, **keys)
    expected = {"mrr@5": 0.5, "coverage@1": 0.5, "coverage@5": 1}
    assert found["measures"] == pytest.approx(expected, abs=0.02)

    _, found = rag.check(golden, **keys, judgments={"path": "judgments.json", "match": "text"})
    assert found["measures"]["mrr@5"] == 1


@pytest.mark.parametrize(
    ("change", "path"),
    [(lambda hit: {"body": hit["body"]}, "body"), (lambda hit: hit["body"], "@")],
)
def test_hits_need_no_id(rag, change, path):
    rag.change(change)
    assert rag.check(paths={"text": path})[0] == 0


def test_each_stage_is_matched_by_its_own_text(rag):
    stages = {
        "found": monitor_section(rag.url)["retriever"] | {"text": "body"},
        "kept": {"from": "found", "hits": "hits[:1]"},
    }
    monitor = {"name": "m", "judgments": "judgments.json", "stages": stages}
    monitor["measures"] = ["found.recall@5", "hit_rate@5"]
    rag.config()
    done = command("check", write_config(rag.folder, monitor), "--json")
    assert done.json["monitors"][0]["measures"] == {"found.recall@5": 1, "hit_rate@5": 0.5}


@pytest.mark.parametrize(
    ("golden", "rule"),
    [(GOLDEN, "coverage@5 >= 0.9"), ([{"query": "x", "id": "uptime"}], "words@5 >= 5")],
)
def test_a_text_path_that_matches_nothing_is_an_error_and_no_score(rag, golden, rule):
    config = rag.config(golden, {"text": "content"}, rules=[rule])
    done = command("check", config)
    assert done.status == 3
    assert "no hit has text at `content`; the hit has the keys body, doc, id" in done.out + done.err
    assert command("check", config, "--json").json["monitors"][0]["measures"] == {}


def test_a_text_field_that_vanishes_breaches_but_a_path_edited_wrongly_is_an_error(rag):
    config, hits = rag.config(), rag.hits
    command("check", config, "--record")
    rag.change(lambda hit: {"id": hit["id"]})
    for options in ([], ["--record"], ["--record"]):
        done = command("check", config, *options)
        assert done.status == 1
        assert "The text is missing from 5 of 5 results" in done.out

    rag.hits, config = hits, rag.config(paths={"text": "content"})
    for _ in range(2):
        done = command("check", config, "--record")
        assert done.status == 3
        assert "no hit has text at `content`" in done.out


def test_lost_chunks_are_named_by_their_text_and_nobody_is_told_to_retire_them(rag):
    config = rag.config()
    command("check", config, "--record")
    rag.hits["refunds"], rag.hits["uptime"] = rag.hits["refunds"][2:], rag.hits["uptime"][:1]
    lines = command("check", config, "--record").out + command("explain", config).out
    named = [line for line in lines.splitlines() if "Gone:" in line or "No query returns:" in line]
    assert named
    assert all(f'"{FIRST}"' in line and "c1" not in line for line in named)
    assert "retired" not in lines


@pytest.mark.parametrize("blank", ["", None])
def test_blank_text_breaches(rag, blank):
    rag.change(lambda hit: hit | {"body": blank})
    status, found = rag.check()
    assert (status, found["measures"]["coverage@5"]) == (1, 0)
    assert "No hit has any text" in found["notes"][0]


def test_a_hit_over_the_limit_fails_its_query(rag):
    rag.hits["uptime"] = [chunk(1, "a", "word " * 20_001)]
    done = command("check", rag.config())
    assert done.status == 3
    assert "over the limit of 100,000 characters" in done.out + done.err


@pytest.mark.parametrize(
    ("golden", "keys", "message"),
    [
        (GOLDEN, {"paths": {}}, "set `text`"),
        ([{"query": "x", "relevant": ["a"]}], {}, "coverage needs `passages` or `contains`"),
        ([{"query": "x"}], {"paths": {}, "rules": ["words@5 >= 100"]}, "words@5 is measured on"),
        (GOLDEN, {"rules": ["results@5 >= 6"]}, "the ceiling is 5"),
        (GOLDEN, {"rules": ["words@5 >= 50%"]}, "are counts"),
    ],
)
def test_validate_names_what_cannot_be_measured(rag, golden, keys, message):
    done = command("validate", rag.config(golden, **keys))
    assert done.status == 2
    assert message in done.err


def test_counts_are_measured_without_judgments(rag):
    queries = [{"id": name, "query": name} for name in ("refunds", "uptime", "empty", "void")]
    rules = ["share(results@10 < 1) <= 50%", "max(words@2) <= 1,000"]
    status, found = rag.check(queries, rules=rules, measures=["results@2"])
    assert status == 0
    assert found["measures"] == {"results@2": 1, "results@10": 1.25, "words@2": 6.5}
    assert found["queries"] == {"scored": 4, "failed": 0, "skipped": 0}


@pytest.mark.parametrize(
    ("golden", "paths", "measures"),
    [
        (GOLDEN, None, {"coverage"}),
        ([{"query": "x", "relevant": ["a"]}], None, {"capped_precision"}),
        ([GOLDEN[0] | {"relevant": ["a"]}], None, {"coverage", "capped_precision"}),
        ([GOLDEN[0] | {"relevant": ["a"]}], {}, {"capped_precision"}),
    ],
)
def test_the_rag_pack_uses_coverage_where_there_are_passages(rag, golden, paths, measures):
    done = command("validate", rag.config(golden, paths, rules=[], rule_files=["rag"]), "--json")
    used = {rule["expect"].partition("@")[0] for rule in done.json["monitors"][0]["rules"]}
    assert used & {"coverage", "capped_precision"} == measures


def test_stored_text_is_back_tested_with_a_new_rule(rag):
    config = rag.config()
    command("check", config, "--record")
    rag.change(lambda hit: hit | {"body": hit["body"][:10]})
    command("check", config, "--record")
    done = command("backtest", config, "--rule", "coverage@2 >= 0.9", "--json")
    (rule,) = done.json["rules"]
    assert (rule["verdicts"]["pass"], rule["verdicts"]["breach"]) == (1, 1)


def test_commands_that_work_on_ids_say_so(rag):
    rag.config()
    run = rag.folder / "run.json"
    run.write_text(json.dumps({"refunds": {"a": 1}}))
    assert "a run file has no text" in command("score", rag.folder / "judgments.json", run).err


def test_a_relevant_row_of_a_pool_becomes_a_passage_and_outlives_its_id(rag):
    rag.hits["uptime"].append(chunk(5, "d", "long " * 8000))
    path = rag.folder / "pool.csv"
    assert command("pool", rag.config(), "-o", path).status == 0
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert max(len(cell) for row in rows for cell in row.values()) < 32_767
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        for row in rows:
            writer.writerow(row | {"rating": int((row["query"], row["docid"]) == ("uptime", "c3"))})
    both = {"judgments": ["judgments.json", "pool.csv"]}
    assert (len(rows), command("pool", rag.config(**both), "--json").json["total"]) == (3, 0)
    rag.change(lambda hit: hit | {"id": f"new-{hit['id']}"})
    measures = rag.check(**both)[1]["measures"]
    assert (measures["mrr@10"], measures["precision@3"]) == (1, pytest.approx(2 / 3))


@pytest.mark.parametrize("layout", ["{text} {footer}", "{footer}\n{text}"])
def test_a_hit_that_is_only_the_footer_of_two_passages_is_not_relevant(rag, layout):
    footer = "This page is the property of Example Corporation. It may not be copied or sold."
    texts = {"refunds": FIRST, "shipping": OTHER}
    golden = [
        {"id": query, "query": query, "passages": [layout.format(text=text, footer=footer)]}
        for query, text in texts.items()
    ]
    rag.hits = {query: [chunk(1, "a", footer), chunk(2, "b", texts[query])] for query in texts}
    status, found = rag.check(golden, rules=["precision@1 >= 0.9", "coverage@2 >= 0.9"])
    assert (status, found["measures"]["precision@1"], found["measures"]["coverage@2"]) == (1, 0, 1)
