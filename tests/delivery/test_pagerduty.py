import pytest
from pydantic import ValidationError

from tests.support.notifications import (
    LINK,
    ROUTING_KEY,
    RUNBOOK,
    SUMMARY,
    PagerDuty,
    firing,
    resolved,
    send,
    settings,
)


@pytest.fixture
def service(receiver):
    receiver.default = PagerDuty()
    return receiver.default


@pytest.fixture
def pager(receiver, service):
    return settings("pagerduty", routing_key=ROUTING_KEY, url=f"{receiver.url}/v2/enqueue")


async def test_a_trigger_says_what_broke_and_where_to_look(pager, receiver):
    await send(pager, firing(value="0.71"))
    event = receiver.requests[0].json
    payload = event["payload"]
    assert (event["routing_key"], event["dedup_key"]) == (ROUTING_KEY, "page-1")
    assert (payload["summary"], payload["source"]) == (SUMMARY, "help-search")
    assert payload["custom_details"]["value"] == "0.71"
    assert "refund" in payload["custom_details"]["description"]
    assert [link["href"] for link in event["links"]] == [LINK, RUNBOOK]


async def test_a_shared_incident_stays_open_until_its_last_alert_resolves(pager, service):
    first, second = firing(), firing({"rule": "recall@10"})
    await send(pager, first, second, resolved(first, page_stays_open=True))
    assert (service.incidents, service.open) == (1, {"page-1"})
    await send(pager, resolved(second))
    assert (service.incidents, service.open) == (1, set())


async def test_another_page_key_opens_another_incident(pager, service):
    await send(pager, firing(), firing({"rule": "recall@10"}, page_key="page-2"))
    assert service.incidents == 2


async def test_an_enormous_alert_still_pages(pager, service):
    await send(pager, firing(summary="検索" * 2000, description="\x01" * 1_000_000))
    assert service.incidents == 1


def test_the_region_chooses_the_endpoint():
    assert settings("pagerduty", routing_key=ROUTING_KEY).endpoint == (
        "https://events.pagerduty.com/v2/enqueue"
    )
    assert settings("pagerduty", routing_key=f"{ROUTING_KEY}\n", region="eu").endpoint == (
        "https://events.eu.pagerduty.com/v2/enqueue"
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"routing_key": "u+abcdefghijklmnopqr"}, "not a REST API key"),
        ({"routing_key": ROUTING_KEY, "region": "eu", "url": "http://127.0.0.1"}, "not both"),
    ],
)
def test_settings_that_could_never_page_are_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        settings("pagerduty", **keys)
