"""Probes: queries made from documents, each of which must find its own document.

A probe shows that a document is indexed and can be found. It says nothing of relevance. Phrases
from the body are not used, as they reward exact matching and mark a better ranker down.
"""

import heapq
import html
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from monitor.files.tables import stream_rows
from monitor.judgments.names import names
from monitor.judgments.values import folded, quoted_list
from monitor.model.errors import InputError, Problem
from monitor.model.measure import FINAL
from monitor.model.run import Run
from monitor.onboarding.named_columns import (
    Row,
    cell_text,
    check_roles,
    find_columns,
    flattened,
    header_with,
)
from monitor.onboarding.query_file import Entry, QuerySet, draw
from monitor.scoring.notes import PROBES_MEAN
from monitor.text import counted

CAUTION = f"Probes are generated. {PROBES_MEAN}"
USUAL = {
    "id": names(
        "id docid documentid uid uuid objectid docno productid itemid articleid pageid chunkid "
        "passageid pid sku asin slug key url uri link path"
    ),
    "title": names(
        "title name headline heading subject doctitle documenttitle pagetitle articletitle "
        "producttitle productname itemname displayname question"
    ),
    "text": names(
        "text content contents body pagecontent passage chunk chunktext document abstract "
        "description productdescription summary overview answer"
    ),
}
ENOUGH_PROBES = 30
_TITLE_WORDS, _OPENING_WORDS = 32, 12
# Bounds the text of a script without spaces, where a few characters make a word.
_CHARACTERS_A_WORD = 12
_WIDE_CHARACTERS_A_WORD = 3
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{12}")
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>|(?<!\S)[#*>=-]+(?!\S)|[\x00-\x1f]")
_LETTER = re.compile(r"[^\W_]")
# Candidates kept for each probe, in case they turn out to be shared.
_SPARES = 20
_FEWEST_CANDIDATES = 50_000


class _Candidates:
    """The texts with the lowest draws, each with its document, or None if several share it.

    Equal texts have equal draws, so sharing is seen in the whole file without holding it all.
    """

    def __init__(self, most: int, seed: int) -> None:
        self._most, self._seed = most, seed
        self._heap: list[tuple[float, str]] = []
        self._found: dict[str, tuple[str, str | None]] = {}

    def add(self, text: str, doc: str) -> None:
        key = folded(text)
        if known := self._found.get(key):
            self._found[key] = known if known[1] == doc else (text, None)
            return
        self._found[key] = text, doc
        heapq.heappush(self._heap, (-draw(self._seed, key), key))
        if len(self._heap) > self._most:
            del self._found[heapq.heappop(self._heap)[1]]

    def entries(self) -> list[Entry]:
        """A probe for each document that has a text of its own, in the order of the draws."""
        by_doc: dict[str, Entry] = {}
        for _, key in sorted(self._heap, reverse=True):
            text, doc = self._found[key]
            if doc is not None:
                by_doc.setdefault(doc, Entry(text, {doc: 1}))
        return list(by_doc.values())

    @property
    def shared(self) -> int:
        return sum(doc is None for _, doc in self._found.values())

    @property
    def is_complete(self) -> bool:
        return len(self._heap) < self._most


def probes_from_table(
    path: Path, size: int, seed: int, chosen: Mapping[str, str], encoding: str | None
) -> QuerySet:
    rows = stream_rows(path, encoding=encoding, is_header=header_with("id", USUAL, chosen))
    return make_probes(rows, size, seed, chosen, path)


def make_probes(
    rows: Iterable[Row], size: int, seed: int, chosen: Mapping[str, str], path: Path | None = None
) -> QuerySet:
    """Samples the documents. `chosen` names the columns that are not the usual ones."""
    check_roles(chosen, USUAL)
    candidates = _Candidates(max(_FEWEST_CANDIDATES, size * _SPARES), seed)
    seen: dict[str, None] = {}
    roles: set[str] = set()
    keys: tuple[str, ...] = ()
    found: dict[str, str] = {}
    total = empty = untitled = 0
    for row in map(flattened, rows):
        if tuple(row) != keys:
            keys, found = tuple(row), find_columns(row, USUAL, chosen)
            seen = seen if len(seen) > 100 else seen | dict.fromkeys(keys)
            roles |= found.keys()
        doc, title, text = (cell_text(row.get(found.get(role, "\0"))) for role in USUAL)
        title = _first_words(title, _TITLE_WORDS)
        total += 1
        if doc and (query := title or opening_words(text)):
            candidates.add(query, doc)
            untitled += not title
        else:
            empty += 1
    _check_columns(roles, chosen, seen, path)

    entries, notes = candidates.entries()[:size], []
    if empty:
        notes.append(f"skipped {counted(empty, 'document')} with no id or no words")
    if shared := candidates.shared:
        bound = "" if candidates.is_complete else "at least "
        notes.append(f"skipped {bound}{counted(shared, 'title')} that several documents share")
    if not entries:
        fix = "; --columns title= uses their opening words" if shared and "text" in roles else ""
        raise InputError(Problem(f"no document can be a probe: {'; '.join(notes)}{fix}", path))
    by = "title" if not untitled else "opening words"
    by = "title or opening words" if 0 < untitled < total - empty else by
    summary = f"{counted(len(entries), 'probe')} by {by}, from {counted(total, 'document')}"
    return QuerySet(entries, "generated", summary, notes)


def without_shared_titles(probes: QuerySet, run: Run) -> QuerySet:
    """Drops the probes for which a run brought another document of the same title."""

    def is_shared(entry: Entry) -> bool:
        others = (doc for doc in answers.get(entry.query, ()) if doc not in entry.grades)
        titles = (run.documents[doc].title for doc in others if doc in run.documents)
        return folded(entry.query) in map(folded, titles)

    answers = {query: answer.ids for query, answer in run.answers[FINAL].items()}
    kept = [entry for entry in probes.entries if entry.passage or not is_shared(entry)]
    if len(kept) in (0, len(probes.entries)):
        return probes
    note = f"dropped {len(probes.entries) - len(kept):,} of them, whose title is another's too"
    return probes._replace(entries=kept, notes=[*probes.notes, note])


def _check_columns(
    roles: set[str], chosen: Mapping[str, str], seen: Mapping[str, None], path: Path | None
) -> None:
    if not seen:
        raise InputError(Problem("there are no documents", path))
    needed = [role for role, name in chosen.items() if name]
    for role in (*needed, "id", "text" if "text" in roles else "title"):
        if role not in roles:
            message = f"cannot tell which of {quoted_list(seen, 20)} holds a document's {role}; "
            raise InputError(Problem(f"{message}name it with --columns {role}=NAME", path))


def opening_words(text: str) -> str:
    return _first_words(text, _OPENING_WORDS)


def _first_words(text: str, count: int) -> str:
    start = html.unescape(_MARKUP.sub(" ", text[: 10 * count * _CHARACTERS_A_WORD]))
    words = " ".join(start.split()[:count])
    per_word = _WIDE_CHARACTERS_A_WORD if _UNSPACED.search(words) else 2 * _CHARACTERS_A_WORD
    return words[: count * per_word].strip() if _LETTER.search(words) else ""
