"""Files of queries alone: TREC topics, `id<TAB>text` lines, or one query a line."""

import html
import re

from monitor.judgments.draft import Draft
from monitor.judgments.values import UnreadableError, shown

# Classic topics leave tags unclosed, so no XML parser reads them; one pattern serves both kinds.
TOPIC = re.compile(r"<(top|topic|doc)(\s[^<>]*)?>", re.IGNORECASE)
TABBED_LINE = re.compile(r"[^\s,]+ *\t[^\t]*[^\W\d][^\t]*\t*")
_PART = re.compile(r"<(\w+)(?:\s[^<>]*)?>((?:[^<]|<(?![\w/]))*+)")
_ATTRIBUTE = re.compile(r"""\b(\w+)\s*=\s*["']([^"']*)["']""")
_CDATA = re.compile(r"<!\[CDATA\[((?:(?!<!\[CDATA\[).)*?)\]\]>", re.DOTALL)
_LABEL = re.compile(r"^(number|topic|description|narrative):\s*", re.IGNORECASE)
_AFTER_DOCNO = re.compile(r"</docno>", re.IGNORECASE)
# Before a comma or semicolon, only a word that ends in a digit is taken for an id.
_ID_AND_TEXT = re.compile(r'"?(?:(?P<name>[^\t"]+)"?\t|(?P<id>[\w.-]*\d)"?[,;])(?P<text>.+)')
_WORKBENCH_LINE = re.compile(r'query: *"?(.*?)"?, *answer:.*', re.IGNORECASE)
_SAME_PART = {"desc": "description", "narr": "narrative"}


def read_topics(draft: Draft, text: str) -> None:
    draft.format = "TREC topics"
    before, *pieces = TOPIC.split(_CDATA.sub(lambda data: html.escape(data[1]), text))
    line = before.count("\n") + 1
    for attributes, body in zip(pieces[1::3], pieces[2::3], strict=True):
        draft.place = line
        line += body.count("\n")
        known = dict(_ATTRIBUTE.findall(attributes or ""))
        parts = _parts(_AFTER_DOCNO.sub("<query>", body))
        number = known.pop("number", "") or known.pop("id", "") or _first(parts, "num", "docno")
        if not number:
            raise UnreadableError("this topic has no number")
        draft.query(number, _query(draft, parts)).add_fields(known.items())


def read_lines(draft: Draft, text: str) -> None:
    draft.format = "queries"
    lines = [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if _is_content(line)]
    numbered = [_ID_AND_TEXT.fullmatch(line) for _, line in lines]
    with_ids = sum(map(bool, numbered)) * 2 > len(lines)
    for (draft.place, line), parts in zip(lines, numbered, strict=True):
        if not with_ids:
            with_answer = _WORKBENCH_LINE.fullmatch(line)
            draft.query("", with_answer[1] if with_answer else line)
        elif parts and parts["name"]:
            draft.query(parts["name"], _unquoted(parts["text"].split("\t")[0], line))
        elif parts:
            draft.query(parts["id"], _unquoted(parts["text"], '"'))
        elif draft.entries:
            raise UnreadableError(f"expected an id, a tab and a query, but found {shown(line)}")


def _unquoted(cell: str, line: str) -> str:
    """Between tabs, quotes are part of the query unless the line's id is quoted too."""
    quoted = line.startswith('"') and cell[:1] + cell[-1:] == '""'
    return cell[1:-1].replace('""', '"') if quoted else cell


def _is_content(line: str) -> bool:
    text = line.strip()
    return bool(text.strip(",;")) and text != "#" and not text.startswith("# ")


def _parts(body: str) -> dict[str, str]:
    parts: dict[str, str] = {}
    for tag, content in _PART.findall(body):
        words = " ".join(html.unescape(content).split())
        parts.setdefault(_SAME_PART.get(tag.lower(), tag.lower()), _LABEL.sub("", words))
    return parts


def _first(parts: dict[str, str], *tags: str) -> str:
    return next((parts[tag] for tag in tags if parts.get(tag)), "")


def _query(draft: Draft, parts: dict[str, str]) -> str:
    chosen = (draft.source.columns.query or "").lower()
    tags = [_SAME_PART.get(chosen, chosen)] if chosen else ["title", "query", "description"]
    if query := _first(parts, *tags):
        return query
    raise UnreadableError(f"this topic has no <{tags[0]}>; `columns.query` names the tag to read")
