"""Several files as one set: the earlier file stands, and a person's label over a model's."""

from collections.abc import Sequence

from monitor.judgments.draft import Draft, Entry
from monitor.judgments.values import folded, listed, shown, unpadded
from monitor.model.errors import InputError, Problem


def merge(drafts: Sequence[Draft]) -> list[Entry]:
    """The queries in order of first appearance, each with all of its grades in `grades`."""
    merged: list[Entry] = []
    index = _Index()
    for position, draft in enumerate(drafts, 1):
        # A file's queries are matched with those of earlier files only, never with each other.
        entries = draft.entries.values()
        matches = [(entry, index.find(entry, draft) if merged else None) for entry in entries]
        _check_texts(draft, matches)
        for entry, earlier in matches:
            if earlier is None:
                merged.append(entry)
            else:
                _absorb(earlier, entry)
            if position < len(drafts):
                index.add(entry, earlier or entry)
    for entry in merged:
        if entry.model_grades:
            entry.grades = _earlier_first(entry.grades, entry.model_grades)
    return merged


class _Index:
    def __init__(self) -> None:
        self._by_name: dict[str, Entry] = {}
        self._by_number: dict[str, Entry] = {}
        self._by_text: dict[str, dict[int, Entry]] = {}

    def add(self, entry: Entry, kept: Entry) -> None:
        self._by_name.setdefault(entry.name, kept)
        if entry.id:
            self._by_number.setdefault(unpadded(entry.id), kept)
        if kept.text:
            self._by_text.setdefault(kept.text, {})[id(kept)] = kept

    def find(self, entry: Entry, draft: Draft) -> Entry | None:
        same_text = list(self._by_text.get(entry.text, {}).values())
        if entry.id:
            found = self._by_name.get(entry.id) or self._by_number.get(unpadded(entry.id))
            return found or next((other for other in same_text if not other.id), None)
        if len(same_text) > 1:
            message = (
                f"{shown(entry.text)} is the text of the queries "
                f"{listed(other.name for other in same_text)}; add a query_id column to say which"
            )
            raise InputError(Problem(message, draft.path))
        return same_text[0] if same_text else self._by_name.get(entry.text)


def _check_texts(draft: Draft, matches: list[tuple[Entry, Entry | None]]) -> None:
    differing = [(a, b) for a, b in matches if b and a.text and b.text and a.text != b.text]
    unrelated = [(a, b) for a, b in differing if not _words(a) & _words(b) and not draft.follow_up]
    if not differing:
        return
    entry, earlier = (unrelated or differing)[0]
    clash = f"the query {shown(entry.name)} is {shown(entry.text)} here, but {shown(earlier.text)}"
    mend = 'to join by text instead, set `columns.id` to ""'
    if unrelated:
        raise InputError(
            Problem(f"{clash} in an earlier file; change the id or, {mend}", draft.path)
        )
    draft.note(f"{clash} in an earlier file, which stands; {mend}")


def _words(entry: Entry) -> set[str]:
    return set(folded(entry.text).split())


def _absorb(earlier: Entry, later: Entry) -> None:
    earlier.text = earlier.text or later.text
    earlier.fields = later.fields | earlier.fields
    earlier.grades = _earlier_first(earlier.grades, later.grades)
    earlier.model_grades = _earlier_first(earlier.model_grades, later.model_grades)


def _earlier_first(earlier: dict[str, float], later: dict[str, float]) -> dict[str, float]:
    return earlier | {doc: grade for doc, grade in later.items() if doc not in earlier}
