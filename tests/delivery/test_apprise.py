import asyncio
import io
import json
import logging
import sys
from dataclasses import replace

import pytest
from pydantic import ValidationError

from monitor.net.errors import RequestError
from tests.support.commands import command
from tests.support.needs import need_module
from tests.support.notifications import LINK, SUMMARY, firing, resolved, send, settings
from tests.support.processes import eventually, free_port
from tests.support.receiver import Reply
from tests.support.watched import bad, good, monitor_section, run_search, write_config

TOKEN = "hunter2-token"


@pytest.fixture(autouse=True)
def _apprise():
    need_module("apprise")


@pytest.fixture
def posted(monkeypatch):
    """Bodies meant for services whose host cannot be chosen. Nothing leaves the process."""
    requests, bodies = need_module("requests"), []

    def answer(_adapter, request, **_):
        bodies.append(request.body)
        response = requests.Response()
        response.status_code, response._content, response.request = 200, b"ok", request
        return response

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", answer)
    return bodies


@pytest.fixture
def log(caplog):
    """What reaches the root logger, as in the daemon. `caplog` also listens below it."""
    caplog.set_level(logging.DEBUG, "apprise")
    handler = logging.StreamHandler(io.StringIO())
    logging.getLogger().addHandler(handler)
    yield handler.stream
    logging.getLogger().removeHandler(handler)


def to(url, **keys):
    address = url.removeprefix("http://")
    return settings("apprise", url=f"json://bot:{TOKEN}@{address}/path-{TOKEN}", **keys)


async def test_a_firing_and_its_recovery_arrive_as_failure_and_success(receiver):
    fired = firing()
    await send(to(receiver.url), fired, resolved(fired))
    first, last = (request.json for request in receiver.requests)
    assert (first["type"], last["type"]) == ("failure", "success")
    assert first["title"] == f"Firing (critical): {SUMMARY}"
    assert '"refund"' in first["message"]
    assert f"Details: {LINK}" in first["message"]


@pytest.mark.parametrize(
    "url",
    ["slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ", f"discord://{'1' * 18}/{'t' * 64}"],
)
async def test_a_query_pings_nobody(posted, url):
    query = "<!channel> <@U123> x@everyone @here"
    await send(settings("apprise", url=url), firing(summary=query, description=query))
    [body] = posted
    live = ["<@U123>", "@everyone", "@here", *(["<!channel>"] if "slack" in url else [])]
    assert "channel" in body
    assert [mention for mention in live if mention in body] == []


@pytest.mark.parametrize("listening", [True, False])
async def test_a_failure_has_a_reason_and_no_log_or_error_has_the_token(receiver, log, listening):
    receiver.default = Reply(500, f"bad token {TOKEN}")
    url = receiver.url if listening else f"127.0.0.1:{free_port()}"
    with pytest.raises(RequestError, match="500" if listening else "onnection") as caught:
        await send(to(url), firing())
    assert caught.value.retryable
    assert TOKEN not in str(caught.value) + log.getvalue()


async def test_a_service_that_hangs_leaves_the_event_loop_free(receiver):
    receiver.default = Reply(hang=True)
    sending = asyncio.create_task(send(to(receiver.url), firing()))
    await eventually(lambda: receiver.requests)
    assert not sending.done()
    receiver.release()
    with pytest.raises(RequestError):
        await sending


@pytest.mark.parametrize(
    ("url", "message"),
    [
        (f"nonesuch://{TOKEN}", "cannot use this URL"),
        (TOKEN, "cannot use this URL"),
        (f"pagerduty://{TOKEN}@{TOKEN}", "type: pagerduty"),
        (f"opsgenie://{TOKEN}", "never closes; use `type: alertmanager`"),
        (f"jira://{TOKEN}", "never closes; use `type: alertmanager`"),
        (f"json://127.0.0.1/{TOKEN}, json://127.0.0.1/b", "receiver of its own"),
    ],
)
def test_a_url_that_would_not_work_is_refused_without_being_shown(url, message, log):
    with pytest.raises(ValidationError, match=message) as caught:
        settings("apprise", url=url)
    assert TOKEN not in str(caught.value) + log.getvalue()


def test_without_the_extra_the_config_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    with pytest.raises(ValidationError, match=r"retrieval-monitor\[apprise\]"):
        settings("apprise", url="json://127.0.0.1")


@pytest.mark.parametrize(
    ("url", "closing"),
    [
        ("victorops://route@apikey", "RECOVERY"),
        ("splunk://route@apikey/one-entity", "RECOVERY"),
        ("https://alert.victorops.com/integrations/generic/20131114/alert/key/route", "RECOVERY"),
        ("pagertree://int_abcdefghijk", "resolve"),
        ("signl4://teamsecret", "resolved"),
        ("incidentio://source/token", "resolved"),
        ("ilert://integrationkey", "RESOLVE"),
        ("goalert://127.0.0.1/11111111-2222-3333-4444-555555555555?dedup=fixed", "close"),
        ("squadcast://token", "resolve"),
    ],
)
async def test_a_recovery_closes_its_own_incident_and_no_other(posted, url, closing):
    one = firing()
    other = replace(one, alert=replace(one.alert, labels={**one.alert.labels, "rule": "other"}))
    await send(settings("apprise", url=url), one, other, resolved(one))
    keys = one.alert.fingerprint, other.alert.fingerprint
    seen = [
        ([key for key in keys if key in str(body)], f'"{closing}"' in str(body)) for body in posted
    ]
    assert seen == [([keys[0]], False), ([keys[1]], False), ([keys[0]], True)]


async def test_a_service_with_no_key_gets_no_recovery_which_would_open_an_incident(posted):
    fired = firing()
    url = "betterstack://token?from=on-call@example.com"
    await send(settings("apprise", url=url), fired, resolved(fired))
    assert ["Firing" in str(body) for body in posted] == [True]


@pytest.mark.parametrize(("keys", "messages"), [({}, 1), ({"follow_up": True}, 2)])
async def test_a_service_that_is_new_gets_recoveries_only_when_asked(keys, messages):
    titles, fired = [], firing()

    @need_module("apprise.decorators").notify(on=f"newservice{messages}")
    def take(body, title, *_args, **_keywords):
        titles.append(title)

    url = f"newservice{messages}://"
    await send(settings("apprise", url=url, **keys), fired, resolved(fired))
    assert len(titles) == messages


def test_recorded_runs_open_and_close_a_victorops_incident_for_each_monitor(posted, tmp_path):
    with run_search() as search:
        sections = [monitor_section(search.url, name=name, fire_after=1) for name in "ab"]
        alerts = [{"type": "apprise", "url": "victorops://route@apikey"}]
        config = write_config(tmp_path, *sections, alerts=alerts)
        for search.ranker, name in ((bad, "a"), (bad, "b"), (good, "a"), (good, "a")):
            command("check", config, "--record", "--monitor", name)
    first, second, closing = (json.loads(body) for body in posted)
    assert first["entity_id"] == closing["entity_id"] != second["entity_id"]
    assert closing["message_type"] == "RECOVERY"
    write_config(tmp_path, alerts=[{"type": "apprise", "url": f"opsgenie://{TOKEN}"}])
    assert "use `type: alertmanager`" in command("validate", config).err
