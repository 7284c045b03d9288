"""A diagnosis as a few lines of plain text."""

from collections.abc import Iterator

from monitor.diagnosis.details import describe_edits
from monitor.model.cause import Cause
from monitor.model.diagnosis import Diagnosis, Move, QueryLoss
from monitor.text import counted, format_time, listed, truncate

_QUERIES = 3
_MOVES = 2
_DOCUMENTS = 10


def describe(diagnosis: Diagnosis) -> list[str]:
    """The cause first, then where and when, the documents, and the worst queries."""
    lines = [diagnosis.sentence, *_extent(diagnosis), *_lists(diagnosis)]
    if diagnosis.cause is not Cause.NO_LOSS:
        lines += [_query_line(query) for query in diagnosis.queries[:_QUERIES]]
    return lines


def _extent(diagnosis: Diagnosis) -> Iterator[str]:
    if diagnosis.before is not None and (diagnosis.worse or diagnosis.better):
        moved = f"{diagnosis.worse:,} worse and {diagnosis.better:,} better"
        yield (
            f"Since run {diagnosis.before_run}, {diagnosis.measure} went from "
            f"{diagnosis.before:.3f} to {diagnosis.after:.3f}: of "
            f"{counted(diagnosis.compared, 'query')}, "
            f"{moved if diagnosis.scored else f'{diagnosis.worse:,} changed'}."
        )
    if diagnosis.stage and diagnosis.stage.sentence != diagnosis.sentence:
        yield diagnosis.stage.sentence
    if group := diagnosis.group:
        yield (
            f"{truncate(group.field)} {truncate(group.group)} holds {group.share_of_loss:.0%} "
            f"of the {'loss' if diagnosis.scored else 'change'}, "
            f"with {group.queries:,} of the {diagnosis.compared:,} queries."
        )
    if (began := diagnosis.began) and began.run_id != diagnosis.after_run:
        moment = format_time(began.started_at, seconds=False)
        yield f"It began in run {began.run_id}, {moment}{'' if began.exact else ', or earlier'}."


def _lists(diagnosis: Diagnosis) -> Iterator[str]:
    cause = diagnosis.cause
    if cause is not Cause.ONE_DOCUMENT and diagnosis.gone_count > 1:
        docs = [doc.excerpt or doc.doc_id for doc in diagnosis.gone]
        label = "Gone" if cause is Cause.DOCUMENTS_GONE else "No query returns"
        yield f"{label}: {listed(docs, _DOCUMENTS, diagnosis.gone_count)}."
    if diagnosis.empty:
        yield f"Queries with no results: {listed(diagnosis.empty, total=diagnosis.empty_count)}."
    if cause is Cause.UNJUDGED_ON_TOP:
        docs = [doc.doc_id for doc in diagnosis.unjudged]
        yield f"To judge: {listed(docs, _DOCUMENTS, diagnosis.unjudged_count)}."
    if cause is Cause.RELEVANT_MISSING and diagnosis.unjudged:
        yield f"Unjudged documents in their places: {diagnosis.unjudged_count:,}."
    if cause is Cause.UNSTABLE_QUERIES:
        yield f"Unstable queries: {listed(diagnosis.unstable, total=diagnosis.unstable_count)}."
    if diagnosis.judgments and cause is not Cause.JUDGMENTS_CHANGED:
        edits = describe_edits(diagnosis.judgments)
        yield f"The judgments changed too ({edits}); both runs are scored with the new ones."


def _query_line(query: QueryLoss) -> str:
    score = f"{query.after:.2f}"
    if query.before is not None:
        score = f"{query.before:.2f} -> {score}"
    parts = [_fall(move) for move in query.fell[:_MOVES]]
    parts += [_rise(move, compared=query.before is not None) for move in query.rose[:1]]
    if query.missing:  # the ids of chunks say little
        parts = [f'missing: "{truncate(query.missing)}"']
    details = f" ({'; '.join(parts)})" if parts else ""
    return f'"{truncate(query.text or query.query_id)}": {score}{details}'


def _fall(move: Move) -> str:
    now = f"rank {move.after}" if move.after else "not returned"
    was = f"was rank {move.before}, now " if move.before else "is "
    return f"{truncate(move.doc_id)} {was}{now}"


def _rise(move: Move, compared: bool) -> str:
    grade = "unjudged" if move.grade is None else f"grade {move.grade:g}"
    how = (
        "is at"
        if not compared or move.before == move.after
        else "moved to"
        if move.before
        else "is new at"
    )
    return f"{truncate(move.doc_id)}, {grade}, {how} rank {move.after}"
