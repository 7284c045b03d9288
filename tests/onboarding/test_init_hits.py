import json
from pathlib import Path

import pytest
import yaml

from tests.support.commands import command
from tests.support.tenants import QUERIES, run_knowledge_base


@pytest.fixture
def base(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with run_knowledge_base() as base:
        yield base


def init(base, queries=QUERIES):
    """What `init` printed and wrote, and the verdict of each rule in the first run."""
    Path("queries.json").write_text(json.dumps(queries))
    done = command("init", "queries.json", "--url", base.server.url)
    checked = command("check", "monitor.yaml", "--record", "--json")
    assert (done.status, checked.status) == (0, 0)
    rules = {rule["name"]: rule["severity"] for rule in checked.json["monitors"][0]["rules"]}
    return done.out, yaml.safe_load(Path("monitor.yaml").read_text())["monitors"][0], rules


def test_init_reads_what_the_reply_offers_and_guards_the_tenant(base):
    _, monitor, rules = init(base, [QUERIES[0] | {"forbidden": ["old-1"]}, *QUERIES[1:]])
    paths = {key: monitor["retriever"][key] for key in ("score", "total", "show")}
    assert paths == {"score": "similarity", "total": "total", "show": {"link": "url"}}
    assert monitor["flags"] == {"other_tenant": "hit.metadata.tenant != fields.tenant"}
    assert rules["never(other_tenant)"] == rules["never(forbidden)"] == "critical"
    assert rules["share(retries > 0)"] == "warning"


def test_a_leak_that_is_there_already_is_pointed_out(base):
    base.leak("q11")
    printed, monitor, rules = init(base)
    assert "marks 1 hit" in " ".join(printed.split())
    assert "flags" not in monitor
    assert "never(other_tenant)" not in rules


def test_a_field_that_is_the_same_everywhere_is_no_tenant(base):
    base.change = lambda _, hits: [hit | {"lang": "en"} for hit in hits]
    _, monitor, _ = init(base, [query | {"lang": "en"} for query in QUERIES])
    assert list(monitor["flags"]) == ["other_tenant"]
