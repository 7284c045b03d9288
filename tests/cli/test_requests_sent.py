"""How many requests are sent, and what they carry to get past a cache or to be traced."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.commands import command
from tests.support.watched import NOWHERE, QUERIES, monitor_section, run_search, write_config


@pytest.fixture
def search():
    with run_search() as service:
        yield service


def config_with(folder, search, **retriever):
    section = monitor_section(search.url)
    section["retriever"] |= retriever
    return write_config(folder, section)


def test_no_two_requests_have_the_same_nonce(tmp_path, search):
    config = config_with(tmp_path, search, params={"q": "{{query_id}}", "fresh": "{{nonce}}"})
    assert [command("check", config).status for _ in range(2)] == [0, 0]
    sent = {parse_qs(urlsplit(one.path).query)["fresh"][0] for one in search.server.requests}
    assert len(sent) == 2 * QUERIES


def test_a_nonce_does_not_stand_in_for_the_query(tmp_path, search):
    done = command("validate", config_with(tmp_path, search, params={"q": "{{nonce}}"}))
    assert "every query would send the same request" in done.err


def test_explain_prints_the_trace_that_it_sent(tmp_path, search):
    config = config_with(tmp_path, search, headers={"TraceParent": "mine", "X-Team": "search"})
    printed = command("explain", config, "--live", "--query", "q3").out
    as_json = command("explain", config, "--live", "--query", "q3", "--json").json
    first, second = (
        re.fullmatch(r"00-([0-9a-f]{32})-[0-9a-f]{16}-01", one.headers["traceparent"])[1]
        for one in search.server.requests
    )
    assert f"trace id: {first}" in printed
    assert as_json["trace_id"] == second != first
    assert search.server.requests[0].headers["X-Team"] == "search"


@pytest.mark.parametrize(
    ("keys", "per_day"),
    [
        ({"every": "5m"}, 288 * QUERIES),
        ({"every": "1h", "spot_check": {}}, 24 * QUERIES + 264 * 2),
        ({"cron": "@daily", "spot_check": {"every": "1h", "queries": 5}}, QUERIES + 23 * 5),
    ],
)
def test_validate_gives_the_requests_a_month(tmp_path, keys, per_day):
    done = command("validate", write_config(tmp_path, monitor_section(**keys)))
    assert f" {30 * per_day:,} requests a month\n" in done.out


def test_validate_counts_a_batch_of_searches_as_one_request(tmp_path):
    body = {"query": {"match": {"text": "{{query}}"}}}
    retriever = {"type": "opensearch", "url": NOWHERE, "index": "docs", "body": body, "batch": 8}
    config = write_config(tmp_path, monitor_section(every="1d", retriever=retriever))
    assert "90 requests a month, which hold 600 searches" in command("validate", config).out
