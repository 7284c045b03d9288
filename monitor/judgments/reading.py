"""One source: its file or BEIR folder, joined with its file of queries."""

from pathlib import Path

from monitor.judgments.draft import Draft
from monitor.judgments.recognise import read_file
from monitor.judgments.source import JudgmentSource
from monitor.judgments.values import listed, shown, unpadded
from monitor.model.errors import InputError, Problem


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
