"""Slack's incoming webhooks."""

import html
import re
from typing import Literal

from pydantic import Field
from yarl import URL

from monitor.delivery.senders.base import (
    ELLIPSIS,
    ChatSettings,
    HttpSenderSettings,
    JsonSender,
    Sender,
    clip,
    description,
    links,
    opening,
    secret_url,
    summary,
)
from monitor.model.alert import Notification
from monitor.net.client import HttpClient
from monitor.net.settings import Url

_LONGEST_TEXT = 3000
_LONGEST_SUMMARY = 1000
_FENCE = "```"
_CUT_ENTITY = re.compile(f"&[a-z]*(?={ELLIPSIS}$)")
_SIGNS = {"warning": ":warning:", "info": ":information_source:"}
# Slack has no escape for its marks of style. A zero-width space on each side disarms one.
_STYLE_MARK = re.compile(r"[*~`]|(?<![^\W_])_|_(?![^\W_])")


class SlackSettings(ChatSettings, HttpSenderSettings):
    type: Literal["slack"] = "slack"
    url: Url = Field(repr=False)
    """The URL of a channel's incoming webhook."""

    def sender(self, client: HttpClient) -> Sender:
        return JsonSender(client, self.url, message)

    def addresses(self) -> list[str]:
        return [self.url]

    def url_secrets(self) -> set[str]:
        return secret_url(self.url)


def message(notification: Notification) -> dict[str, object]:
    alert = notification.alert
    firing_sign = _SIGNS.get(alert.labels["severity"], ":red_circle:")
    sign = ":white_check_mark:" if alert.ends_at else firing_sign
    start = _escaped(opening(notification), _LONGEST_SUMMARY)
    about = _escaped(_STYLE_MARK.sub("\u200b\\g<0>\u200b", summary(alert)), _LONGEST_SUMMARY)
    sections = [f"{sign} *{start}*: {about}"]
    if details := description(alert).replace("`", "\u200b`\u200b"):
        sections.append(_FENCE + _escaped(details, _LONGEST_TEXT - 2 * len(_FENCE)) + _FENCE)
    anchors = [f"<{_escaped(str(URL(url)))}|{title}>" for title, url in links(alert).items()]
    # A link that was cut would be no link, and a block that is too long loses the whole message.
    if usable := [anchor for anchor in anchors if len(anchor) < _LONGEST_TEXT // len(anchors)]:
        sections.append(" ".join(usable))
    return {
        "text": f"{start}: {about}",
        "unfurl_links": False,
        "blocks": [
            {"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}}
            for text in sections
        ],
    }


def _escaped(text: str, limit: int = _LONGEST_TEXT) -> str:
    """Text that can hold no mention or link. Limits count the entities, so it is cut afterwards."""
    return _CUT_ENTITY.sub("", clip(html.escape(text, quote=False), limit))
