"""A search log's rows as events: a search, a result that was shown, or a click.

A row may be a search, perhaps with lists of its results and clicks; one result, with whether it
was clicked; a click alone; or a named event, as in User Behavior Insights.
"""

import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from monitor.files.tables import PARQUET, SEPARATORS, stream_rows
from monitor.files.text import read_blocks, starts_with
from monitor.judgments.cells import unbracket
from monitor.judgments.columns import last_question
from monitor.judgments.names import QUERY, normalise
from monitor.judgments.values import UnreadableError, folded, is_blank, is_total, quote, quoted_list
from monitor.model.errors import InputError, Problem
from monitor.onboarding.named_columns import (
    Row,
    cell_text,
    check_roles,
    find_columns,
    flattened,
    header_with,
)

T = TypeVar("T")
_USUAL = {
    role: tuple(names.split())
    for role, names in {
        "query": f"userquery {' '.join(QUERY)} topqueries usermessage messages message "
        "text content",
        "speaker": "role sender speaker author",
        "count": "count searches searchcount querycount numsearches totalsearches "
        "totaluniquesearches frequency freq volume searchvolume occurrences cnt eventcount",
        "doc": "clickeddocid clickeddoc clickeddocumentid clickedid clickedproductid clickeditemid "
        "clickedresult clickedurl clickurl docid documentid objectid productid itemid resultid "
        "articleid sku asin doc document resulturl",
        "position": "position rank ordinal pos clickposition clickedposition clickrank itemrank "
        "resultposition resultrank docposition avgposition averageposition",
        "clicks": "clicked click isclicked isclick wasclicked clicks clickcount numclicks "
        "clickedids clickeddocs clickeddocids clickedresults",
        "shown": "impressions impressioncount shown views",
        "results": "queryresponsehitids hitids resultids results docids hits",
        "action": "actionname action eventtype eventname event",
        "search": "searchid queryid requestid impressionid sessionid sessid session",
        "application": "application",
        "time": "timestamp time datetime ts date querytime searchtime eventtime createdat",
        "user": "userid clientid anonid user visitorid conversationid",
    }.items()
}
# A message is the query only in a chat log; an event's is a remark.
_WEAK_QUERY = ("message", "text", "content")
_NOT_THE_USER = frozenset(("assistant", "ai", "bot", "agent", "model", "system", "tool"))
# What Google Analytics reports in place of a search term.
_NO_TERM = ("(not set)", "(other)")
_YES_OR_NO = dict.fromkeys(("true", "t", "yes", "y"), 1.0) | dict.fromkeys(
    ("false", "f", "no", "n"), 0.0
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[,. '\xa0\u202f]\d{3})+")
_NUMBER = re.compile(r"\d{1,12}(?:[.,]\d+)?(?:[eE]\+?0?\d)?")
_LONGEST_QUERY = 2_000
_PEEKED = 1_000
LONGEST_LIST = 10_000
# The share of a list's lines that differ. One that was typed may repeat a few.
_DISTINCT_IN_A_LIST = 0.75


class EventKind(IntEnum):
    """What a row of a log records."""

    SEARCH = 0
    SHOWN = 1
    LISTED = 2
    """A result in the list that the engine returned, which is the next best thing to `SHOWN`."""
    CLICK = 3


class Event(NamedTuple):
    """Events with the same `search` are of one search. One with no `query` takes that search's.

    With no `times`, an event counts once for its search however often it is logged.
    Positions count from 0 or from 1, as its `application` likes.
    """

    kind: EventKind
    query: str
    times: float | None = None
    search: str | None = None
    doc: str | None = None
    position: int | None = None
    application: str = ""


class Log:
    """A search log. Once it is read, `roles` holds the roles that its columns had."""

    def __init__(
        self, path: Path, chosen: Mapping[str, str] = {}, encoding: str | None = None
    ) -> None:
        check_roles(chosen, _USUAL)
        self.path, self._chosen, self._encoding = path, chosen, encoding
        self.roles: set[str] = set()
        self.too_long = 0
        # The queries with a row whose count is blank. They may be frequent for all we know.
        self.uncounted: set[str] = set()
        self._columns: dict[str, None] = {}
        self._find_columns = lru_cache(maxsize=1024)(self._columns_of)

    @staticmethod
    def takes(chosen: Mapping[str, str]) -> bool:
        """Whether a log's columns can have these roles."""
        return chosen.keys() <= _USUAL.keys()

    def events(self) -> Iterator[Event]:
        self.too_long = 0
        for number, row in enumerate(self._rows(), 1):
            try:
                row = flattened(row)
                yield from self._events_of(
                    {role: row[name] for role, name in self._find_columns(tuple(row))}
                )
            except UnreadableError as error:
                raise InputError(Problem(f"row {number:,}: {error}", self.path)) from None
        for role in ("query", *(role for role, name in self._chosen.items() if name)):
            if role not in self.roles and self._columns:
                names = quoted_list(self._columns, 20)
                message = f"cannot tell which of {names} holds the {role}; name it with "
                raise InputError(Problem(f"{message}--columns {role}=NAME", self.path))

    def peek(self) -> set[str]:
        """The roles in the first rows, or none if the file cannot be read as a log."""
        with suppress(InputError):
            for row in islice(self._rows(), _PEEKED):
                self._find_columns(tuple(flattened(row)))
        return self.roles

    def is_plain_list(self) -> bool:
        """Whether the file is a short list of queries that seldom repeat, and so no log."""
        if not self.path.is_file() or not self.peek() <= {"query", "search"}:
            return False
        texts = [folded(event.query) for event in islice(self.events(), LONGEST_LIST + 1)]
        texts = list(filter(None, texts))
        return len(texts) <= LONGEST_LIST and len(set(texts)) >= _DISTINCT_IN_A_LIST * len(texts)

    def _rows(self) -> Iterator[Row]:
        if self._chosen or not self.path.is_file() or not self._is_lines():
            is_header = header_with("query", _USUAL, self._chosen)
            return stream_rows(self.path, encoding=self._encoding, is_header=is_header)
        blocks = read_blocks(self.path, limit=sys.maxsize, encoding=self._encoding)
        lines = (line for block in blocks for line in block.split("\n"))
        return ({"query": line} for line in lines if line and not line.startswith("# "))

    def _is_lines(self) -> bool:
        """Whether the file has a query on each line and no header."""
        if starts_with(self.path, PARQUET):
            return False
        head = next(read_blocks(self.path, limit=sys.maxsize, encoding=self._encoding), "")
        first, *_ = lines = [line for line in head.strip().split("\n") if line[:1] != "#"] or [""]
        names = re.split(f"[{SEPARATORS}]", first)
        if first.startswith(("{", "[")) or "query" in find_columns(names, _USUAL, {}):
            return False
        marks = "\t" if ".txt" in self.path.suffixes else SEPARATORS
        return not any(2 * sum(mark in line for line in lines) > len(lines) for mark in marks)

    def _columns_of(self, present: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
        found = find_columns(present, _USUAL, self._chosen)
        name = normalise(found.get("query", "").rpartition(".")[2])
        is_weak = name in _WEAK_QUERY
        # Beside a search's query, `role` is the user's job.
        if not is_weak and "speaker" not in self._chosen:
            found.pop("speaker", None)
        is_other = "action" in found or (name == "content" and "speaker" not in found)
        if is_weak and is_other and "query" not in self._chosen:
            del found["query"]
        self.roles |= found.keys()
        if "click" in found.get("doc", "").lower():
            self.roles.add("clicks")
        if len(self._columns) < 100:
            self._columns |= dict.fromkeys(present)
        return tuple(item for item in found.items() if item[0] not in ("time", "user"))

    def _events_of(self, cells: Row) -> Iterator[Event]:
        query = _query(cells.get("query"))
        if "speaker" in cells and cell_text(cells["speaker"]).lower() in _NOT_THE_USER:
            return
        if len(query) > _LONGEST_QUERY:
            self.too_long += 1
        elif "count" in cells and (is_total(query) or query in _NO_TERM):
            return
        elif len(cells) == 1:
            yield Event(EventKind.SEARCH, query)
        elif action := cell_text(cells.get("action")):
            yield from _named_event(_kind_of(action), query, cells)
        elif doc := cell_text(cells.get("doc")):
            yield from _result_events(query, doc, cells)
        else:
            if query and "count" in cells and is_blank(cell_text(cells["count"])):
                self.uncounted.add(folded(query))
            yield from _search_events(query, cells)


def _query(cell: object) -> str:
    is_text = isinstance(cell, str) and not cell.startswith("[{")
    return cell_text(cell if is_text else last_question(cell) or cell)


@lru_cache(maxsize=256)
def _kind_of(action: str) -> EventKind | None:
    kinds = {
        "click|select": EventKind.CLICK,
        "impression|shown": EventKind.SHOWN,
        "search|query": EventKind.SEARCH,
    }
    return next((kind for words, kind in kinds.items() if re.search(words, action, re.I)), None)


def _named_event(kind: EventKind | None, query: str, cells: Row) -> Iterator[Event]:
    if kind is EventKind.SEARCH:
        yield from _search_events(query, cells)
    elif kind is not None and (doc := cell_text(cells.get("doc"))):
        application = cell_text(cells.get("application"))
        yield Event(kind, query, None, _search(cells), doc, _position(cells), application)


def _result_events(query: str, doc: str, cells: Row) -> Iterator[Event]:
    """With no column to say whether the result was clicked, the row is there because it was."""
    if "results" in cells and "clicks" not in cells:
        yield from _search_events(query, {**cells, "clicks": [doc]})
        return
    position, times = _position(cells), _count(cells, "count", 1)
    shown = _count(cells, "shown", None)
    clicks = _count(cells, "clicks", 0) if "clicks" in cells else times
    if "clicks" in cells and shown is None:
        shown = max(times, clicks)
    if shown is None:
        yield Event(EventKind.SEARCH, query, _count(cells, "count", None), _search(cells))
    else:
        yield Event(EventKind.SHOWN, query, shown, None, doc, position)
    if clicks:
        yield Event(EventKind.CLICK, query, clicks, None, doc, position)


def _search_events(query: str, cells: Row) -> Iterator[Event]:
    times = _count(cells, "count", None)
    times = _count(cells, "shown", None) if times is None else times
    # Where each row is a search, an id may as well be its text's or its session's.
    if times is None and not cells.keys() & {"action", "application", "results", "doc"}:
        times = 1
    yield Event(EventKind.SEARCH, query, times, search := _search(cells))
    if "results" not in cells:
        return
    clicked = _ids(cells.get("clicks"))
    for position, doc in enumerate(_ids(cells.get("results")), 1):
        yield Event(EventKind.LISTED, query, times, search, doc, position)
        if doc in clicked:
            yield Event(EventKind.CLICK, query, times, search, doc, position)


def _ids(cell: object) -> list[str]:
    """The ids that a cell lists. A number there counts results, and names none."""
    items = unbracket(cell)
    if isinstance(items, str) and not _NUMBER.fullmatch(items):
        items = re.split(r"[;|,]", items)
    return list(filter(None, map(cell_text, items))) if isinstance(items, list) else []


def _search(cells: Row) -> str | None:
    return (cell_text(cells["search"]) or None) if "search" in cells else None


def _position(cells: Row) -> int | None:
    text = cell_text(cells.get("position"))
    return None if is_blank(text) or text == "-1" else round(_number(text, "position"))


def _count(cells: Row, role: str, otherwise: T) -> float | T:
    text = cell_text(cells[role]) if role in cells else ""
    return otherwise if is_blank(text) else _number(text, role)


@lru_cache(maxsize=4096)
def _number(text: str, role: str) -> float:
    if role != "position" and _THOUSANDS.fullmatch(text):
        return float(re.sub(r"\D", "", text))
    if _NUMBER.fullmatch(text):
        return float(text.replace(",", "."))
    if role == "clicks" and text.lower() in _YES_OR_NO:
        return _YES_OR_NO[text.lower()]
    raise UnreadableError(
        f"{quote(text)} is not a number, as `{role}` must be; name its column with "
        f"--columns {role}=NAME, or give no name if there is none"
    )
