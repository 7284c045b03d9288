import html
import re
from dataclasses import replace

from hypothesis import example, given
from hypothesis import strategies as st

from monitor.delivery.senders.slack import message
from monitor.model.alert import Reason
from tests.support.notifications import LINK, firing, resolved, send, settings


def sections(body):
    return [block["text"]["text"] for block in body["blocks"]]


async def test_a_message_has_a_headline_the_details_and_links(receiver):
    await send(settings("slack", url=receiver.url), firing())
    body = receiver.requests[0].json
    assert body["text"] == "Firing (critical): help-search: precision@3 is 0.71, expected &gt;= 0.9"
    assert sections(body) == [
        ":red_circle: *Firing (critical)*: help-search: precision@3 is 0.71, expected &gt;= 0.9",
        '```Worst: "refund" (0).```',
        f"<{LINK}|Details> <https://wiki.example/search?page=1&amp;view=all|Runbook>",
    ]


def test_reminders_and_recoveries_do_not_read_as_new_alerts():
    assert message(replace(firing(), reason=Reason.REMINDER))["text"].startswith("Still firing")
    assert message(resolved(firing()))["text"].startswith("Resolved after 12m")


def test_a_query_can_neither_ping_nor_style():
    query = "<!channel> @here *bold* _slant_ ``` hit_rate"
    body = message(firing(summary=query, description=query))
    headline, details, _ = sections(body)
    assert all(block["text"]["verbatim"] for block in body["blocks"])
    assert "<" not in body["text"] + headline + details
    assert not re.search(r"\*bold|_slant", headline)
    assert "hit_rate" in headline
    assert details.count("```") == 2
    assert html.unescape(details[3:-3]).replace("\u200b", "") == query


def test_a_link_too_long_for_slack_is_left_out_and_a_bar_ends_none():
    body = message(
        firing(link="https://a.example/" + "x" * 4000, runbook_url="https://b.example/a|b")
    )
    assert sections(body)[-1] == "<https://b.example/a%7Cb|Runbook>"


@given(st.text("&<>`*a😀", min_size=1, max_size=8), st.integers(1, 3000))
@example("&", 3000)
@example("a&", 3000)
def test_any_text_fits_the_limits_with_its_entities_whole(piece, times):
    body = message(firing(summary=piece * times, description=piece * times))
    for text in (body["text"], *sections(body)[:2]):
        assert len(text.encode("utf-16-le")) // 2 <= 3000
        assert not re.search("[<>]|&(?!amp;|lt;|gt;)", text)
