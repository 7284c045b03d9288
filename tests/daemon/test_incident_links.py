"""The demo's fault at every kind of receiver, and the link in each message."""

import json
import re
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import yaml
from aiohttp import ClientSession, encode_basic_auth, web
from aiohttp.test_utils import TestServer

from monitor.daemon.service import running
from monitor.demo.environment import open_environment
from tests.support.alertmanager import run_alertmanager
from tests.support.commands import command
from tests.support.notifications import ROUTING_KEY, PagerDuty
from tests.support.pages import Clock, Demo
from tests.support.processes import eventually
from tests.support.receiver import run_receiver

PREFIX, PASSWORD = "/tools/retrieval", "correct-horse-battery"


def proxy_to(daemon_url):
    """Serves the daemon under the prefix, which it strips, and nothing else."""

    async def forward(request):
        headers = {name: value for name, value in request.headers.items() if name != "Host"}
        url = f"{daemon_url}{request.raw_path.removeprefix(PREFIX)}"
        async with ClientSession() as client, client.get(url, headers=headers) as reply:
            return web.Response(status=reply.status, text=await reply.text())

    app = web.Application()
    app.add_routes([web.get(f"{PREFIX}/{{rest:.*}}", forward)])
    return TestServer(app, host="127.0.0.1")


async def test_the_demo_s_fault_is_one_incident_that_every_message_links_to(tmp_path):
    with ExitStack() as stack:
        incidents = PagerDuty()
        pagerduty = stack.enter_context(run_receiver(incidents))
        slack, apprise, webhook = (stack.enter_context(run_receiver()) for _ in range(3))
        alertmanager = stack.enter_context(run_alertmanager())
        async with (
            open_environment(tmp_path, every="5m") as environment,
            proxy_to(environment.daemon_url) as proxy,
            ClientSession() as browser,
        ):
            base = str(proxy.make_url(PREFIX))
            config = yaml.safe_load(environment.config.read_text())
            config |= {"external_url": base, "password": PASSWORD}
            # Runs are five minutes apart here, so a day's budget would raise its own warning.
            config["monitors"][0]["rules"][0]["window"] = "30d"
            config["alerts"] = [
                {"type": "slack", "url": slack.url},
                {"type": "apprise", "url": apprise.url.replace("http://", "json://")},
                {"type": "pagerduty", "url": pagerduty.url, "routing_key": ROUTING_KEY},
                {"type": "webhook", "url": webhook.url},
                {"type": "alertmanager", "urls": [alertmanager.url]},
            ]
            environment.config.write_text(json.dumps(config))
            clock = Clock(
                datetime.now(UTC) - timedelta(minutes=5)
            )  # Alertmanager has the real time
            async with running(environment.config, clock) as daemon:
                demo = Demo(environment, daemon, clock)
                await demo.wait_for_run()
                await demo.learn()
                environment.centre.lose_sections()
                await demo.run(3)
                await eventually(lambda: len(alertmanager.alerts()) == 4, "Alertmanager's alerts")
                held = alertmanager.alerts()
                environment.centre.rebuild()
                await demo.run(3)
                due = {slack: 2, apprise: 2, pagerduty: 3, webhook: 8}.items()
                await eventually(lambda: all(len(s.requests) >= n for s, n in due), "the resolves")

                _stale_resolve, trigger, _ = pagerduty.requests
                sent = [
                    *slack.requests,
                    *apprise.requests,
                    trigger,
                    *webhook.requests,
                ]
                texts = [*(json.dumps(request.json) for request in sent), *map(json.dumps, held)]
                (link,) = {re.search(rf"{base}/incidents/\w+", text)[0] for text in texts}
                assert (await browser.get(link)).status == 401
                login = {"Authorization": encode_basic_auth("on-call", PASSWORD)}
                page = await (await browser.get(link, headers=login)).text()
                onward = re.search(rf'href="({PREFIX}/monitors/[^"?#]+)', page)[1]
                assert (await browser.get(proxy.make_url(onward), headers=login)).status == 200

    assert [len(server.requests) for server, _ in due] == [count for _, count in due]
    assert (incidents.incidents, incidents.open) == (1, set())
    assert trigger.json["payload"]["severity"] == "critical"
    (cause,) = {alert["annotations"]["cause"] for alert in held}
    assert re.search(r"\d+ documents", cause)[0] in page
    assert "few-bad-queries" in page
    assert len(command("history", environment.config).out.split("incident began")) == 2
