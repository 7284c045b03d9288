"""A tenant filter that is dropped, as the daemon and its spot checks see it."""

import json
import uuid
from datetime import timedelta

import pytest
import yaml

from monitor.config.load import load_config
from monitor.cycle.commit import Recorder
from monitor.cycle.record import open_database
from monitor.cycle.run import run_monitor
from monitor.replay import Replayer
from tests.support.commands import command
from tests.support.daemon import DaemonProcess
from tests.support.processes import fetch, free_port
from tests.support.tenants import QUERIES, TENANTS, run_knowledge_base
from tests.support.watched import START, write_config

TOPICS = ("refunds", "invoices", "passwords", "shipping", "exports", "billing")


@pytest.fixture
def shared_index(opensearch_url):
    """Each tenant's alias filters one index."""
    name = f"kb-{uuid.uuid4().hex[:6]}"
    url = f"{opensearch_url}/{name}"
    aliases = {f"{name}-{one}": {"filter": {"term": {"tenant": one}}} for one in TENANTS}
    fetch(url, {"aliases": aliases, "settings": {"number_of_replicas": 0}}, method="PUT")
    for tenant in TENANTS:
        for topic in TOPICS:
            document = {"tenant": tenant, "text": f"Confidential terms of {tenant} on {topic}"}
            fetch(f"{url}/_doc/{tenant}-{topic}", document, method="PUT")
    fetch(f"{url}/_refresh", method="POST")
    yield name
    fetch(url, method="DELETE")


@pytest.mark.xdist_group("opensearch")
def test_a_dropped_tenant_filter_pages_once_and_names_the_hit(
    opensearch_url, shared_index, receiver, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    rows = [f"{t}:{topic},{topic},{t},{t}-{topic}" for t in TENANTS for topic in TOPICS]
    (tmp_path / "golden.csv").write_text("\n".join(["id,query,tenant,relevant", *rows]))
    index = shared_index + "-{{fields.tenant}}"
    body = '{"query": {"match": {"text": "{{query}}"}}}'
    done = command(
        "init",
        "golden.csv",
        "--url",
        opensearch_url,
        "--type",
        "opensearch",
        "--index",
        index,
        "--body",
        body,
    )
    assert done.status == 0, done.err

    path, port = tmp_path / "monitor.yaml", free_port()
    config = yaml.safe_load(path.read_text())
    (monitor,) = config["monitors"]
    assert monitor["flags"] == {"other_tenant": "hit._source.tenant != fields.tenant"}
    assert monitor["retriever"]["score"] == "_score"
    assert monitor["retriever"]["total"] == "hits.total.value"
    monitor |= {"every": "300ms", "spot_check": None}
    config |= {"listen": port, "alerts": [{"type": "slack", "url": receiver.url}]}
    path.write_text(yaml.safe_dump(config))

    with DaemonProcess(path, port) as daemon:
        daemon.wait_for_runs(3, monitor["name"])
        assert daemon.metric("retrieval_score", measure="other_tenant") == 0
        assert not receiver.requests
        fetch(f"{opensearch_url}/{shared_index}/_alias/{shared_index}-globex", {}, method="PUT")
        receiver.wait_for(1)
        daemon.wait_for_runs(5, monitor["name"])
        assert daemon.metric("retrieval_score", measure="other_tenant") == 0.5
        assert "Confidential" not in daemon.output
    (page,) = (request.body.decode() for request in receiver.requests)
    assert "critical" in page
    assert '\\"refunds\\" (globex:refunds) returned acme-refunds at rank 1' in page
    assert "Confidential" not in page


async def test_a_spot_check_that_sees_a_flag_starts_the_run_that_pages(tmp_path):
    (tmp_path / "judgments.json").write_text(json.dumps(QUERIES))
    with run_knowledge_base() as base:
        retriever = {"type": "http", "url": base.server.url, "params": {"q": "{{query}}"}}
        section = {
            "name": "kb",
            "judgments": "judgments.json",
            "retriever": retriever | {"hits": "results"},
            "every": "1h",
            "spot_check": {"every": "5m", "queries": 6},
            "flags": {"out_of_stock": "!hit.metadata.in_stock"},
            "rules": ["never(out_of_stock)"],
        }
        config = load_config(write_config(tmp_path, section))
        (monitor,) = config.monitors
        async with (
            open_database(config) as db,
            Replayer(monitor.stages, config.secrets) as replayer,
        ):
            recorder = Recorder(db.database, db.owner, lambda: config, monitor)

            async def at(minute):
                now = START + timedelta(minutes=minute)
                return await run_monitor(db, recorder, replayer, lambda: now)

            await at(0)
            assert not (await at(5)).state.spot_check.reason
            # The ids stay as they were, and only the last hit is flagged.
            sold_out = {"metadata": {"in_stock": False}}
            base.change = lambda _, hits: [*hits[:-1], hits[-1] | sold_out]
            assert (await at(10)).state.spot_check.reason == "never(out_of_stock) may now breach"
            result, _ = await at(10)
    assert [alert.labels["severity"] for alert in result.firing] == ["critical"]
