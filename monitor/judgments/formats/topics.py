"""Files of topics: TREC's, classic or in XML, and SMART's."""

import html
import re

from monitor.judgments.formats.trec import SMART_TOPICS, TOPIC
from monitor.judgments.parsed import ParsedFile
from monitor.judgments.values import UnreadableError

_SMART_TOPIC = re.compile(r"^\.I +(\S+) *$", re.MULTILINE)
_SMART_PART = re.compile(r"^\.([A-Z])\b", re.MULTILINE)
_PART = re.compile(r"<(\w+)(?:\s[^<>]*)?>((?:[^<]|<(?![\w/]))*+)")
_ATTRIBUTE = re.compile(r"""\b(\w+)\s*=\s*["']([^"']*)["']""")
_CDATA = re.compile(r"<!\[CDATA\[((?:(?!<!\[CDATA\[).)*?)\]\]>", re.DOTALL)
_LABEL = re.compile(r"^(number|topic|description|narrative):\s*", re.IGNORECASE)
_AFTER_DOCNO = re.compile(r"</docno>", re.IGNORECASE)
_SAME_PART = {"desc": "description", "narr": "narrative"}


def read_topics(parsed: ParsedFile, text: str) -> None:
    """TREC topics, classic or in XML."""
    parsed.format = "TREC topics"
    before, *pieces = TOPIC.split(_CDATA.sub(lambda data: html.escape(data[1]), text))
    line = before.count("\n") + 1
    for attributes, body in zip(pieces[1::3], pieces[2::3], strict=True):
        parsed.place = line
        line += body.count("\n")
        known = dict(_ATTRIBUTE.findall(attributes or ""))
        parts = _parts(_AFTER_DOCNO.sub("<query>", body))
        number = known.pop("number", "") or known.pop("id", "") or _first(parts, "num", "docno")
        if not number:
            raise UnreadableError("this topic has no number")
        parsed.query(number, _query(parsed, parts)).add_fields(known.items())


def read_smart_topics(parsed: ParsedFile, text: str) -> None:
    """Topics marked `.I` and `.W`, as the Cranfield and CISI collections have them."""
    parsed.format = SMART_TOPICS
    pieces = _SMART_TOPIC.split(text)[1:]
    for number, body in zip(pieces[::2], pieces[1::2], strict=True):
        parts = _SMART_PART.split(body)[1:]
        by_mark = dict(zip(parts[::2], parts[1::2], strict=True))
        parsed.query(number, " ".join(by_mark.get("W", "").split()))


def _parts(body: str) -> dict[str, str]:
    parts: dict[str, str] = {}
    for tag, content in _PART.findall(body):
        words = " ".join(html.unescape(content).split())
        parts.setdefault(_SAME_PART.get(tag.lower(), tag.lower()), _LABEL.sub("", words))
    return parts


def _first(parts: dict[str, str], *tags: str) -> str:
    return next((parts[tag] for tag in tags if parts.get(tag)), "")


def _query(parsed: ParsedFile, parts: dict[str, str]) -> str:
    chosen = (parsed.source.columns.query or "").lower()
    tags = [_SAME_PART.get(chosen, chosen)] if chosen else ["title", "query", "description"]
    if query := _first(parts, *tags):
        return query
    raise UnreadableError(f"this topic has no <{tags[0]}>; `columns.query` names the tag to read")
