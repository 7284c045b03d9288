"""Loading a monitor's judgments: each source is read, then all are merged and checked."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from monitor.judgments.detect import read_file
from monitor.judgments.formats.trec import SMART_TOPICS
from monitor.judgments.merge import merge
from monitor.judgments.parsed import Origin, ParsedFile, ParsedQuery
from monitor.judgments.retired import without_retired
from monitor.judgments.source import Candidate, JudgmentSource
from monitor.judgments.values import are_few, as_seen, quote, quoted_list, unpadded
from monitor.model.errors import InputError, Problem
from monitor.model.judgments import Judgments, Query, is_relevant

UNJUDGED = "there are queries but no judgments, so relevance cannot be scored"
EVERY_HIT = "*"


class LoadedJudgments(NamedTuple):
    """Judgments, with the files and format that they came from, and warnings about them.

    `origins` says which grades are not a person's. `alternatives` are the settings for the other
    ways to read a file whose columns were guessed, and `choices` those for the way in which the
    first file was read. `skipped` has the first unreadable grade of each live source.
    """

    judgments: Judgments
    files: tuple[Path, ...]
    format: str
    notes: tuple[Problem, ...]
    origins: frozenset[Origin] = frozenset()
    alternatives: tuple[Candidate, ...] = ()
    choices: Mapping[str, Any] = {}
    skipped: tuple[Problem, ...] = ()


def load_judgments(sources: Sequence[JudgmentSource], *, need_text: bool = True) -> LoadedJudgments:
    """Reads and merges the sources. Scoring a run file needs no query text; a replay does."""
    sources_read = [_read_source(source, need_text=need_text) for source in sources]
    formats = dict.fromkeys(_format_name(parsed) for parsed in sources_read if parsed.entries)
    generated = [parsed for parsed in sources_read if parsed.origins == {Origin.GENERATED}]
    made = (e for parsed in generated for e in parsed.entries.values())
    # A query that gains a passage from another file is a probe no more.
    probes = {e.name: e.passages for e in made if e.derived_grades or e.passages}
    entries = merge(sources_read)
    _check_names(entries, sources_read[0])
    if need_text:
        entries = _with_text(entries, sources_read)
    _match_by_text(entries, sources_read)
    relevant_from = _relevant_from([parsed.source for parsed in sources_read])
    _check_relevance(entries, sources_read[0], relevant_from, may_be_unjudged=need_text)
    judgments = Judgments(
        queries=tuple(Query(entry.name, entry.text, entry.fields) for entry in entries),
        grades={entry.name: entry.grades for entry in entries},
        relevant_from=relevant_from,
        passages={entry.name: entry.passages for entry in entries if entry.passages},
        probes=frozenset(e.name for e in entries if probes.get(e.name) == e.passages),
        forbidden={e.name: docs for e in entries if (docs := _once(e.forbidden))},
        forbidden_text={e.name: _once(e.forbidden_text) for e in entries if e.forbidden_text},
        expect_nothing=frozenset(e.name for e in entries if EVERY_HIT in e.forbidden),
        labelled_by={(e.name, doc): one.value for e in entries for doc, one in e.origins.items()},
        conflicts={(e.name, doc): votes for e in entries for doc, votes in e.conflicts.items()},
        grade_words={
            grade: word
            for parsed in reversed(sources_read)
            for word, grade in reversed(parsed.grade_words.items())
        },
    )
    return LoadedJudgments(
        without_retired(judgments, {doc for parsed in sources_read for doc in parsed.retired}),
        files=tuple(dict.fromkeys(path for parsed in sources_read for path in parsed.files)),
        format=" + ".join(formats),
        notes=tuple(note for parsed in sources_read for note in parsed.notes),
        origins=frozenset(origin for parsed in sources_read for origin in parsed.origins),
        alternatives=tuple(other for parsed in sources_read for other in parsed.alternatives),
        choices=sources_read[0].choices,
        skipped=tuple(one for parsed in sources_read for one in parsed.unreadable_grades[:1]),
    )


def _once(items: Sequence[str]) -> tuple[str, ...]:
    return tuple(item for item in dict.fromkeys(items) if item != EVERY_HIT)


def _read_source(source: JudgmentSource, *, need_text: bool) -> ParsedFile:
    """One file or BEIR folder, joined with its file of queries."""
    content = source.content
    is_folder = content is None and source.path.is_dir()
    is_beir = source.format == "beir" or is_folder
    path = _beir_split(source) if is_folder else source.path
    if source.queries is None and need_text and content is None and path.parent.name == "qrels":
        source = source._replace(queries=_existing(path.parents[1], "queries.jsonl"))
    parsed = ParsedFile(source, path, queries_only=source.format == "queries")
    parsed.needs_text = need_text
    read_file(parsed, None if source.format in ("beir", "queries") else source.format, content)
    parsed.files = [path] if content is None else []
    if is_beir:
        parsed.format = f"BEIR, {path.name.partition('.')[0]} split"
    if source.queries is not None:
        queries = ParsedFile(source, source.queries, queries_only=True)
        read_file(queries, None)
        _join_queries(parsed, queries)
    return parsed


def _existing(folder: Path, name: str) -> Path | None:
    return next((p for p in (folder / name, folder / f"{name}.gz") if p.is_file()), None)


def _beir_split(source: JudgmentSource) -> Path:
    folder = source.path / "qrels"
    if path := _existing(folder, f"{source.split}.tsv"):
        return path
    splits = sorted(path.name.partition(".")[0] for path in folder.glob("*.tsv*"))
    if splits:
        message = (
            f"there is no split {quote(source.split)}; set `split` to one of {quoted_list(splits)}"
        )
    else:
        message = "this folder has no qrels/test.tsv, as a BEIR folder does; name a file in it"
    raise InputError(Problem(message, source.path))


def _join_queries(parsed: ParsedFile, queries: ParsedFile) -> None:
    """Judgments with ids take their text from it; those without gain its unjudged queries."""
    parsed.files += queries.files
    parsed.notes += queries.notes
    if not any(entry.id for entry in parsed.entries.values()):
        for query in queries.entries.values():
            entry = parsed.entries.get(("", as_seen(query.text)))
            entry = entry or parsed.entries.setdefault((query.id, query.text), query)
            entry.id, entry.fields = query.id, query.fields | entry.fields
            entry.forbid_as(query)
        return
    by_id = {unpadded(query.name): query for query in queries.entries.values()}
    by_id |= {query.name: query for query in queries.entries.values()}
    judged = {unpadded(entry.id) for entry in parsed.entries.values()}
    by_position = {str(n): query for n, query in enumerate(queries.entries.values(), 1)}
    if queries.format == SMART_TOPICS and judged - by_id.keys() and judged <= by_position.keys():
        # Cranfield's own files are like this.
        parsed.note(f"its queries are numbered by their order in {queries.path.name}, not by .I")
        by_id = by_position
    for entry in parsed.entries.values():
        if found := by_id.get(entry.id) or by_id.get(unpadded(entry.id)):
            entry.text = found.text or entry.text
            entry.fields = found.fields | entry.fields
            entry.forbid_as(found)


def _format_name(parsed: ParsedFile) -> str:
    origins = ", ".join(sorted(parsed.origins))
    return f"{parsed.format} ({origins})" if origins else parsed.format


def _relevant_from(sources: Sequence[JudgmentSource]) -> float | None:
    given = [source for source in sources if source.relevant_from is not None]
    for source in given:
        if source.relevant_from != given[0].relevant_from:
            message = f"`relevant_from` differs from that of {given[0].path.name}; set it once"
            raise InputError(Problem(message, source.path))
    return given[0].relevant_from if given else None


def _check_names(entries: list[ParsedQuery], first: ParsedFile) -> None:
    if not entries:
        raise InputError(Problem("the file holds no queries or judgments", first.path))
    name, count = Counter(entry.name for entry in entries).most_common(1)[0]
    if count > 1:
        message = f"{quote(name)} is one query's id and another's text; give every query an id"
        raise InputError(Problem(message, first.path))


def _match_by_text(entries: list[ParsedQuery], sources_read: list[ParsedFile]) -> None:
    """With `match: text`, a file's queries that have passages lose their ids."""
    for parsed in sources_read:
        if parsed.source.match == "text":
            texts = {entry.passages[0] for entry in parsed.entries.values() if entry.passages}
            if not texts:
                message = "`match` is text, but no passages were found; set `columns.passage`"
                raise InputError(Problem(message, parsed.path))
            for entry in entries:
                entry.grades = entry.grades if texts.isdisjoint(entry.passages) else {}


def _with_text(entries: list[ParsedQuery], sources_read: list[ParsedFile]) -> list[ParsedQuery]:
    """The queries that can be replayed. A few blanks in a file that holds text are skipped."""
    textless = {entry.id for entry in entries if not entry.text}
    for parsed in sources_read if textless else ():
        if ids := [entry.id for entry in parsed.entries.values() if entry.id in textless]:
            has_text = not parsed.source.queries and any(e.text for e in parsed.entries.values())
            if has_text and are_few(len(ids), len(parsed.entries)):
                parsed.note(f"skipped the queries whose text is empty: {quoted_list(ids, 3)}")
                continue
            if queries := parsed.source.queries:
                fix = f"{queries.name} lacks them; check that the two files belong together"
            else:
                fix = "add it, or name a file of ids and text: {path: ..., queries: ...}"
            message = (
                f"no text to search for in {len(ids):,} of the queries ({quoted_list(ids, 3)}); "
            )
            raise InputError(Problem(message + fix, parsed.path))
    return [entry for entry in entries if entry.text]


def _check_relevance(
    entries: list[ParsedQuery],
    first: ParsedFile,
    relevant_from: float | None,
    *,
    may_be_unjudged: bool,
) -> None:
    if may_be_unjudged and any(entry.passages for entry in entries):
        return
    top = max((max(entry.grades.values()) for entry in entries if entry.grades), default=None)
    if top is None:
        message = UNJUDGED
        if any(entry.passages for entry in entries):
            message = "these judgments are passages, and a run file has no text to match them"
    elif is_relevant(top, relevant_from):
        return
    elif relevant_from is None:
        message = f"no document is relevant: the highest grade is {top:g}"
    else:
        message = f"no document is relevant: `relevant_from` is above the highest grade, {top:g}"
    is_a_start = not all(entry.grades for entry in entries) and (top is None or top <= 0)
    only_forbids = top is not None and top < 0
    if not (may_be_unjudged and (is_a_start or only_forbids)):
        raise InputError(Problem(message, first.path))
    first.note(f"{message}; `pool` lists results to grade")
