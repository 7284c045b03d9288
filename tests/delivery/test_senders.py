"""What holds for every sender."""

from datetime import timedelta

import pytest
from pydantic import ValidationError

from monitor.delivery.heartbeat import HeartbeatSettings, ping
from monitor.model.secrets import Secrets
from monitor.net.errors import RequestError
from tests.support.notifications import ROUTING_KEY, firing, send, settings
from tests.support.receiver import Reply

TOKEN = "Xq7TzLmWpRkVnYsHdGfJcBaE"
HEADER = "s3cret-header"
SLACK = {"url": "http://127.0.0.1/hook"}


@pytest.fixture(params=["alertmanager", "webhook", "pagerduty", "slack"])
def build(request, receiver):
    keys = {
        "alertmanager": {"urls": [f"{receiver.url}?token={TOKEN}"]},
        "pagerduty": {"url": f"{receiver.url}?token={TOKEN}", "routing_key": ROUTING_KEY},
    }.get(request.param, {"url": f"{receiver.url}/services/{TOKEN}"})
    return lambda **more: settings(request.param, headers={"X-Key": HEADER}, **keys, **more)


@pytest.mark.parametrize(
    ("reply", "retryable", "retry_after"),
    [
        (Reply(429, retry_after=30), True, 30),
        (Reply(503), True, None),
        (Reply(400, "invalid_payload"), False, None),
        (Reply(302, headers={"Location": "http://127.0.0.1:1/login"}), False, None),
    ],
)
async def test_one_attempt_is_made_and_says_whether_another_could_help(
    build, receiver, reply, retryable, retry_after
):
    receiver.script(reply)
    with pytest.raises(RequestError) as caught:
        await send(build(), firing())
    assert (caught.value.retryable, caught.value.retry_after) == (retryable, retry_after)
    assert len(receiver.requests) == 1


async def test_a_receiver_that_hangs_is_worth_another_attempt(build, receiver):
    receiver.default = Reply(hang=True)
    with pytest.raises(RequestError, match="no answer") as caught:
        await send(build(timeout="50ms"), firing())
    assert caught.value.retryable


async def test_secrets_that_a_receiver_echoes_are_not_repeated(build, receiver):
    receiver.default = Reply(403, f"refused {TOKEN} and {HEADER}")
    with pytest.raises(RequestError, match="refused") as caught:
        await send(build(), firing())
    shown = str(caught.value) + repr(build())
    assert [secret for secret in (TOKEN, HEADER, ROUTING_KEY) if secret in shown] == []


def test_typed_secrets_are_listed(build):
    assert {TOKEN, HEADER} <= build().secret_values()


def test_routing_keys_and_passwords_are_secrets():
    assert ROUTING_KEY in settings("pagerduty", routing_key=ROUTING_KEY).secret_values()
    assert "p@ssword" in settings("alertmanager", urls="http://u:p%40ssword@am").secret_values()
    basic = {"username": "u", "password": "letmein"}
    assert "letmein" in settings("slack", **SLACK, auth=basic).secret_values()


def test_the_plain_words_of_a_url_are_not_hidden_elsewhere():
    hidden = Secrets(settings("webhook", url=f"http://search/alerts/{TOKEN}").secret_values())
    assert hidden.redact(f"search alerts {TOKEN}") == "search alerts ***"


@pytest.mark.parametrize(
    ("keys", "reminder"),
    [
        ({}, timedelta(hours=4)),
        ({"remind": "30m"}, timedelta(minutes=30)),
        ({"remind": "off"}, None),
        ({"remind": "False"}, None),
    ],
)
def test_chat_is_reminded_unless_that_is_turned_off(keys, reminder):
    assert settings("slack", **SLACK, **keys).route("chat", "").remind == reminder


@pytest.mark.parametrize(
    ("kind", "keys", "mend"),
    [
        ("slack", {**SLACK, "remind": "sometimes"}, "or write off"),
        ("alertmanager", {"urls": []}, "at least one"),
        ("alertmanager", {"urls": ["localhost:9093"]}, "with http://"),
    ],
)
def test_one_mistake_gets_one_message_with_its_mend(kind, keys, mend):
    with pytest.raises(ValidationError, match=mend) as caught:
        settings(kind, **keys)
    assert caught.value.error_count() == 1


def test_a_pager_is_never_reminded():
    assert settings("pagerduty", routing_key=ROUTING_KEY).route("pager", "").remind is None


def test_retrying_is_no_setting_of_a_receiver():
    with pytest.raises(ValidationError, match="retries"):
        settings("slack", **SLACK, retries=3)


async def test_a_heartbeat_from_a_bare_url_is_retried(receiver):
    receiver.script(Reply(503))
    heartbeat = HeartbeatSettings.model_validate(f"{receiver.url}/{TOKEN}")
    await ping(heartbeat)
    assert [(r.method, r.path) for r in receiver.accepted] == [("GET", f"/{TOKEN}")]
    assert TOKEN in heartbeat.secret_values()


async def test_a_heartbeat_that_is_refused_fails(receiver):
    receiver.default = Reply(404)
    with pytest.raises(RequestError, match="404"):
        await ping(HeartbeatSettings(url=receiver.url, method="POST"))
    assert [request.method for request in receiver.requests] == ["POST"]
