"""Which scrapes get the values of the queries' fields, as a real Prometheus sees it."""

import asyncio
from contextlib import AsyncExitStack

from tests.support.deploy import read_yaml
from tests.support.processes import eventually
from tests.support.prometheus import run_prometheus
from tests.support.watched import bad
from tests.web.conftest import Site

SHIPPED = {"compose", "systemd"}
RULES = [
    {"expect": "precision@3 >= 0.9", "by": "template"},
    {"expect": "precision@3 >= 0.9", "where": {"template": "odd"}},
]


def job(name, site, password):
    """A shipped job, with its target and its password's file moved here."""
    [shipped] = read_yaml(f"{name}/prometheus.yaml")["scrape_configs"]
    file = site.folder / f"{name}-password"
    file.write_text(f"{password}\n")
    assert shipped["authorization"]["credentials_file"]
    shipped["authorization"]["credentials_file"] = str(file)
    return shipped | {"job_name": name, "static_configs": [{"targets": [f"127.0.0.1:{site.port}"]}]}


async def test_only_a_scrape_with_the_password_gets_field_values_but_all_get_the_alerts(tmp_path):
    async with AsyncExitStack() as stack:
        site = Site(tmp_path, stack)
        await site.start(site.monitor(rules=RULES, fire_after=1), password="right")
        await site.run(bad)
        wrong = await site.ask("/metrics", headers={"Authorization": "Bearer wrong"})
        assert (wrong.status, "odd" in wrong.body) == (200, False)

        jobs = [job(name, site, "right") for name in SHIPPED]
        server = run_prometheus([site.url], job="anonymous", more_jobs=jobs)
        prometheus = await asyncio.to_thread(stack.enter_context, server)

        def jobs_of(query):
            return {series["metric"]["job"] for series in prometheus.query(query)}

        everyone = SHIPPED | {"anonymous"}
        await eventually(lambda: jobs_of("retrieval_alert_info") == everyone, "the scrapes")
        assert jobs_of('{group="odd"}') == jobs_of('{rule=~".*odd.*"}') == SHIPPED
        assert len(prometheus.query('retrieval_alert_info{job="anonymous"}')) == len(RULES)
