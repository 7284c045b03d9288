"""`retired` from a URL or from SQL, through the commands."""

import json
import sqlite3
from contextlib import closing

import pytest

from monitor.live_sources import RetiredUrl
from monitor.model.errors import InputError
from tests.support.commands import command
from tests.support.receiver import Reply, run_receiver
from tests.support.watched import good, monitor_section, only, run_search, write_config

SOLD_OUT = ["q1-a", "q2-a", *(f"unjudged-{n}" for n in range(10))]
BREACH, DEGRADED = "RetrievalSLOBreach", "RetrievalJudgmentsDegraded"


class Shop:
    """Eight queries with one relevant document each, of which two are no longer returned."""

    def __init__(self, folder, search, feed, receiver):
        self.folder, self.search, self.feed, self.receiver = folder, search, feed, receiver
        rows = [{"id": f"q{n}", "query": f"about q{n}", "relevant": [f"q{n}-a"]} for n in range(8)]
        (folder / "one.json").write_text(json.dumps(rows))
        search.ranker = only({"q1", "q2"}, lambda query: good(query)[1:])
        self.write({"url": feed.url, "refresh": "1ms", "retries": 0})

    def write(self, retired, rule="hit_rate@3 >= 0.9"):
        keys = {"judgments": "one.json", "rules": [rule], "retired": retired}
        alerts = [{"type": "webhook", "url": self.receiver.url}]
        section = monitor_section(self.search.url, **keys)
        self.config = write_config(self.folder, section, alerts=alerts)

    def record(self, times=1):
        """The last run's status, and how many queries it scored."""
        done = [command("check", self.config, "--record", "--json") for _ in range(times)]
        run = done[-1].json["monitors"][0]
        return run["status"], run["queries"]["scored"]

    def heard(self):
        return [(one["status"], one["labels"]["alertname"]) for one in self.receiver.alerts]


@pytest.fixture
def shop(tmp_path, receiver):
    with run_search() as search, run_receiver(Reply(body="\n".join(SOLD_OUT))) as feed:
        yield Shop(tmp_path, search, feed, receiver)


def test_a_document_counts_only_while_the_feed_does_not_list_it(shop):
    assert shop.record() == ("pass", 6)
    shop.feed.default = Reply(body="q1-a")
    assert shop.record(2) == ("breach", 7)
    shop.feed.default = Reply(body=json.dumps(SOLD_OUT))
    assert shop.record(2) == ("pass", 6)
    assert shop.heard() == [("firing", BREACH), ("resolved", BREACH)]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Reply(503, "busy"), "HTTP 503"),
        (Reply(body="Please sign in"), "neither JSON nor one id on each line"),
        (Reply(body="Unauthorized"), "one unknown word"),
        (Reply(body="[]"), "it has become empty"),
        (Reply(body=json.dumps([f"q{n}-a" for n in range(7)])), "7 of the 8 relevant"),
    ],
)
def test_a_failing_feed_keeps_its_last_good_copy_and_warns(shop, reply, reason):
    shop.record()
    shop.feed.default = reply
    assert shop.record(2) == ("pass", 6)
    assert shop.heard() == [("firing", DEGRADED)]
    assert reason in shop.receiver.alerts[0]["annotations"]["description"]


def test_a_feed_whose_new_address_fails_keeps_what_was_retired(shop):
    shop.record()
    shop.feed.default = Reply(401)
    shop.write({"url": f"{shop.feed.url}/new-token", "retries": 0})
    assert shop.record(3) == ("pass", 6)
    assert shop.heard() == [("firing", DEGRADED)]


def test_an_empty_feed_can_be_accepted(shop):
    shop.record()
    shop.feed.default, shop.search.ranker = Reply(body=""), good
    assert shop.record(2) == ("pass", 6)
    assert command("accept", shop.config).status == 0
    assert shop.record(3) == ("pass", 8)
    assert shop.heard() == [("firing", DEGRADED), ("resolved", DEGRADED)]


def test_a_feed_that_has_never_worked_retires_nothing(shop):
    shop.feed.default = Reply(404, "no such page")
    assert shop.record(2) == ("breach", 8)
    assert set(shop.heard()) == {("firing", DEGRADED), ("firing", BREACH)}


def test_validate_asks_no_feed_and_still_checks_the_rules_against_the_files(shop):
    shop.write(shop.feed.url)
    assert (command("validate", shop.config).status, shop.feed.requests) == (0, [])
    shop.write(shop.feed.url, {"expect": "hit_rate@3 >= 0.9", "where": {"colour": "red"}})
    assert "colour" in command("validate", shop.config).err


def test_a_statement_gives_the_ids_in_its_one_column(shop):
    with closing(sqlite3.connect(shop.folder / "shop.db")) as stock, stock:
        stock.execute("CREATE TABLE gone (sku, since)")
        stock.executemany("INSERT INTO gone VALUES (?, 1)", [["q1-a"], ["q2-a"], [None], [7]])
    shop.write({"sql": {"url": "sqlite:///shop.db", "statement": "SELECT sku FROM gone"}})
    assert shop.record() == ("pass", 6)
    shop.write({"sql": {"url": "sqlite:///shop.db", "statement": "SELECT * FROM gone"}})
    assert "select the id alone" in command("check", shop.config, "--json").out


STOCK = b'{"items": [{"sku": "a b", "in_stock": false}, {"sku": "c", "in_stock": true}]}'


@pytest.mark.parametrize(
    ("content", "path", "ids"),
    [
        ('# sold out\r\n"a"\r\n\r\n 77.0 \r\n'.encode("utf-16"), None, {"a", "77"}),
        (b'\xef\xbb\xbf["a", 77, 78.0, null]', None, {"a", "77", "78"}),
        (STOCK, "items[?!in_stock].sku", {"a b"}),
    ],
)
def test_a_feed_is_lines_or_json(content, path, ids):
    assert RetiredUrl(url="http://127.0.0.1/", ids=path).read_ids(content) == ids


@pytest.mark.parametrize(
    ("content", "path", "reason"),
    [
        (b"sku,stock\na,0\n", None, "one id on each line"),
        (b"<html></html>", None, "one id on each line"),
        (b'["a", ', None, "not valid JSON"),
        (STOCK, None, "point `ids` at them"),
        (STOCK, "products[].sku", "point `ids` at them"),
        (STOCK, "items[].in_stock", "point `ids` at them"),
    ],
)
def test_anything_else_is_refused(content, path, reason):
    with pytest.raises(InputError, match=reason):
        RetiredUrl(url="http://127.0.0.1/", ids=path).read_ids(content)
