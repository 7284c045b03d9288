"""Judgments from the sources that a monitor names: each read, then all merged."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from monitor.judgments.detect import read_file
from monitor.judgments.parsed import Draft, Entry
from monitor.judgments.source import JudgmentSource
from monitor.judgments.values import folded, listed, shown, unpadded
from monitor.model.errors import InputError, Problem
from monitor.model.judgments import Judgments, Query, is_relevant


def read_source(source: JudgmentSource, *, need_text: bool) -> Draft:
    is_beir = source.format == "beir" or source.path.is_dir()
    path = _beir_split(source) if source.path.is_dir() else source.path
    if source.queries is None and need_text and path.parent.name == "qrels":
        source = source.model_copy(update={"queries": _existing(path.parents[1], "queries.jsonl")})
    draft = Draft(source, path, queries_only=source.format == "queries")
    read_file(draft, None if source.format in ("beir", "queries") else source.format)
    if is_beir:
        draft.format = f"BEIR, {path.name.partition('.')[0]} split"
    if source.queries is not None:
        queries = Draft(source, source.queries, queries_only=True)
        read_file(queries, None)
        _join_queries(draft, queries)
    return draft


def _existing(folder: Path, name: str) -> Path | None:
    return next((p for p in (folder / name, folder / f"{name}.gz") if p.is_file()), None)


def _beir_split(source: JudgmentSource) -> Path:
    folder = source.path / "qrels"
    if path := _existing(folder, f"{source.split}.tsv"):
        return path
    splits = sorted(path.name.partition(".")[0] for path in folder.glob("*.tsv*"))
    if splits:
        message = f"there is no split {shown(source.split)}; set `split` to one of {listed(splits)}"
    else:
        message = "this folder has no qrels/test.tsv, as a BEIR folder does; name a file in it"
    raise InputError(Problem(message, source.path))


def _join_queries(draft: Draft, queries: Draft) -> None:
    """Judgments with ids take their text from it; those without gain its unjudged queries."""
    draft.files += queries.files
    draft.notes += queries.notes
    if not any(entry.id for entry in draft.entries.values()):
        for query in queries.entries.values():
            entry = draft.entries.get(("", query.text))
            entry = entry or draft.entries.setdefault((query.id, query.text), query)
            entry.id, entry.fields = query.id, query.fields | entry.fields
        return
    by_id = {unpadded(query.name): query for query in queries.entries.values()}
    by_id |= {query.name: query for query in queries.entries.values()}
    for entry in draft.entries.values():
        if found := by_id.get(entry.id) or by_id.get(unpadded(entry.id)):
            entry.text = found.text or entry.text
            entry.fields = found.fields | entry.fields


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


@dataclass(frozen=True)
class LoadedJudgments:
    judgments: Judgments
    files: tuple[Path, ...]
    format: str
    notes: tuple[Problem, ...]


def load_judgments(sources: Sequence[JudgmentSource], *, need_text: bool = True) -> LoadedJudgments:
    """Reads and merges the sources. Scoring a run file needs no query text; a replay does."""
    drafts = [read_source(source, need_text=need_text) for source in sources]
    formats = dict.fromkeys(_described(draft) for draft in drafts if draft.entries)
    entries = merge(drafts)
    _check_names(entries, drafts[0])
    if need_text:
        _check_text(entries, drafts)
    relevant_from = _relevant_from(sources)
    _check_relevance(entries, drafts[0], relevant_from, may_be_unjudged=need_text)
    judgments = Judgments(
        queries=tuple(Query(entry.name, entry.text, entry.fields) for entry in entries),
        grades={entry.name: entry.grades for entry in entries},
        relevant_from=relevant_from,
    )
    return LoadedJudgments(
        judgments,
        files=tuple(dict.fromkeys(path for draft in drafts for path in draft.files)),
        format=" + ".join(formats),
        notes=tuple(note for draft in drafts for note in draft.notes),
    )


def _described(draft: Draft) -> str:
    by_model = any(entry.model_grades for entry in draft.entries.values())
    return f"{draft.format} (model-labelled)" if by_model else draft.format


def _relevant_from(sources: Sequence[JudgmentSource]) -> float | None:
    given = [source for source in sources if source.relevant_from is not None]
    for source in given:
        if source.relevant_from != given[0].relevant_from:
            message = f"`relevant_from` differs from that of {given[0].path.name}; set it once"
            raise InputError(Problem(message, source.path))
    return given[0].relevant_from if given else None


def _check_names(entries: list[Entry], first: Draft) -> None:
    if not entries:
        raise InputError(Problem("the file holds no queries or judgments", first.path))
    name, count = Counter(entry.name for entry in entries).most_common(1)[0]
    if count > 1:
        message = f"{shown(name)} is one query's id and another's text; give every query an id"
        raise InputError(Problem(message, first.path))


def _check_text(entries: list[Entry], drafts: list[Draft]) -> None:
    textless = {entry.id for entry in entries if not entry.text}
    for draft in drafts if textless else ():
        if ids := [entry.id for entry in draft.entries.values() if entry.id in textless]:
            if queries := draft.source.queries:
                mend = f"{queries.name} lacks them; check that the two files belong together"
            else:
                mend = "add it, or name a file of ids and text: {path: ..., queries: ...}"
            message = f"no text to search for in {len(ids):,} of the queries ({listed(ids, 3)}); "
            raise InputError(Problem(message + mend, draft.path))


def _check_relevance(
    entries: list[Entry], first: Draft, relevant_from: float | None, *, may_be_unjudged: bool
) -> None:
    top = max((max(entry.grades.values()) for entry in entries if entry.grades), default=None)
    if top is None:
        message = "there are queries but no judgments, so nothing can be scored"
    elif is_relevant(top, relevant_from):
        return
    elif relevant_from is None:
        message = f"no document is relevant: the highest grade is {top:g}"
    else:
        message = f"no document is relevant: `relevant_from` is above the highest grade, {top:g}"
    is_a_start = not all(entry.grades for entry in entries) and (top is None or top <= 0)
    if not (may_be_unjudged and is_a_start):
        raise InputError(Problem(message, first.path))
    first.note(f"{message}; `pool` lists results to grade")
