from datetime import datetime

from tests.support.notifications import firing, resolved, send, settings
from tests.support.receiver import run_receiver


def shape(value):
    if isinstance(value, dict):
        return {key: shape(item) for key, item in value.items()}
    return [shape(item) for item in value] if isinstance(value, list) else type(value)


async def test_the_body_is_what_a_real_alertmanager_would_send(alertmanager, receiver):
    fired = firing()
    await send(settings("alertmanager", urls=alertmanager.url), fired)
    theirs = receiver.wait_for(1)[0].json
    theirs.pop("notification_reason", None)  # only in newer versions
    with run_receiver() as hook:
        await send(settings("webhook", url=hook.url), fired)
    ours = hook.requests[0].json
    assert shape(ours) == shape(theirs)
    for key in ("version", "status", "groupLabels", "commonLabels", "commonAnnotations"):
        assert ours[key] == theirs[key]
    for key in ("status", "labels", "annotations", "endsAt", "generatorURL"):
        assert ours["alerts"][0][key] == theirs["alerts"][0][key]


async def test_a_resolve_has_the_identity_of_its_firing_and_an_end(receiver):
    fired = firing()
    ended = resolved(fired, page_stays_open=True)
    await send(settings("webhook", url=receiver.url), fired, ended)
    first, last = receiver.alerts
    assert [request.json["status"] for request in receiver.requests] == ["firing", "resolved"]
    assert (first["fingerprint"], first["startsAt"]) == (last["fingerprint"], last["startsAt"])
    assert datetime.fromisoformat(last["endsAt"]) == ended.alert.ends_at


async def test_headers_and_the_whole_url_are_sent(receiver):
    hook = settings("webhook", url=f"{receiver.url}/in?team=a", headers={"X-Key": "k"})
    await send(hook, firing())
    [request] = receiver.requests
    assert (request.method, request.path, request.headers["X-Key"]) == ("POST", "/in?team=a", "k")
    assert request.headers["Content-Type"] == "application/json"
