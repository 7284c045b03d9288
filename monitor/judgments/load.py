"""Judgments from the sources that a monitor names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from monitor.judgments.draft import Draft, Entry
from monitor.judgments.merging import merge
from monitor.judgments.reading import read_source
from monitor.judgments.source import JudgmentSource
from monitor.judgments.values import listed, shown
from monitor.model.errors import InputError, Problem
from monitor.model.judgments import Judgments, Query, is_relevant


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
