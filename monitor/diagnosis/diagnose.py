"""Compare two runs and name the likely cause of a loss."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from monitor.diagnosis import details
from monitor.diagnosis.causes import CAUSES
from monitor.diagnosis.flagged import diagnose_flagged
from monitor.diagnosis.low_scores import LOW_SCORE_CAUSES, newest_missing, unmatched_ids
from monitor.diagnosis.run_pair import RunPair, no_documents
from monitor.diagnosis.stages import stage_fault
from monitor.model.cause import Cause, Onset
from monitor.model.diagnosis import Diagnosis, DocumentCount, FindDocuments
from monitor.model.measure import Measure
from monitor.model.rule import Expectation
from monitor.model.run import Run
from monitor.text import counted, format_time, listed

_WITH_GONE = (Cause.DOCUMENTS_GONE, Cause.ONE_DOCUMENT, Cause.QUERIES_BROKEN)


def diagnose(
    before: Run | None,
    after: Run,
    measure: Measure,
    *,
    query_ids: Iterable[str] | None = None,
    recent: Sequence[Run] = (),
    expect: Expectation | None = None,
    documents: FindDocuments = no_documents,
) -> Diagnosis:
    """Without `before`, or with one that shares no query, says what `after` alone shows.

    `recent` holds other stored runs. They tell unstable queries apart and date the loss. `expect`
    is the rule that is breached, which says whether a fall or a rise is the loss.
    """
    chosen = None if query_ids is None else frozenset(query_ids)
    pair = RunPair(before, after, measure, chosen, recent, expect, documents)
    if measure.is_flag:
        return diagnose_flagged(pair)
    if stalled := newest_missing(pair):
        return _stalled(pair, *stalled)
    edits = details.judgment_change(pair)
    if not pair.query_ids:
        pair = replace(pair, before=None)
    if not pair.query_ids:
        sentence = f"The cause is not clear: no query has a score for {measure}."
        return Diagnosis(Cause.UNKNOWN, sentence, str(measure), after_run=after.run_id)
    rows = CAUSES if pair.before else LOW_SCORE_CAUSES
    cause, sentence = next((cause, said) for cause, row in rows if (said := row(pair)))
    # Scores that were 0 all along cannot fall.
    if cause is Cause.NO_LOSS and (mismatch := unmatched_ids(pair)):
        cause, sentence = Cause.IDS_CHANGED, mismatch
    none_found = cause is Cause.DOCUMENTS_MISSED and len(pair.gone) == len(pair.left)
    gone = pair.gone if cause in _WITH_GONE or none_found else {}
    return replace(_diagnosis(pair, cause, sentence, gone), judgments=edits)


def diagnose_stated(cause: Cause, reason: str, run: Run, measure: Measure) -> Diagnosis:
    """The diagnosis of a rule that knows the cause of its own breach."""
    return Diagnosis(cause, reason, str(measure), after_run=run.run_id, scored=False)


def _stalled(pair: RunPair, missing: list[str], since: Run) -> Diagnosis:
    """The good run never asked the missing queries, so the evidence is the later run's alone."""
    judgments = pair.judgments
    arrived = judgments.positions.keys() - since.judgments.positions.keys()
    gone = {(doc, ""): [query] for query in missing for doc in judgments.relevant(query)}
    sentence = (
        f"The newest documents are missing: of the {counted(len(arrived), 'query')} added to the "
        f"judgments since {format_time(since.started_at)}, {len(missing):,} never found theirs"
        f"{f' ({listed([doc for doc, _ in gone])})' if gone else ''}."
    )
    first = next((run for run in pair.earlier if run.run_id > since.run_id), pair.after)
    found = _diagnosis(
        replace(pair, before=None, chosen=None), Cause.NEWEST_MISSING, sentence, gone
    )
    return replace(
        found,
        queries=details.worst_queries(replace(pair, before=None, chosen=frozenset(missing))),
        began=Onset(first.run_id, first.started_at, exact=since is not pair.earlier[0]),
    )


def _diagnosis(
    pair: RunPair, cause: Cause, sentence: str, gone: Mapping[tuple[str, str], Sequence[str]]
) -> Diagnosis:
    before, (old, new) = pair.before, pair.change.lengths
    empty = pair.named((new == 0) & ((old > 0) | (before is None and not pair.wants_low)))
    unstable = pair.named(details.unstable_queries(pair))
    unjudged, unjudged_for = details.unjudged_results(pair), defaultdict(list)
    for query, docs in unjudged.items():
        for doc in docs:
            unjudged_for[doc, ""].append(query)
    return Diagnosis(
        cause=cause,
        sentence=sentence,
        measure=str(pair.measure),
        before_run=before.run_id if before else None,
        after_run=pair.after.run_id,
        before=float(pair.was.mean()) if before else None,
        after=float(pair.now.mean()),
        compared=len(pair.query_ids),
        worse=len(pair.worse) if before else 0,
        better=int((pair.losses < 0).sum()) if before and pair.scored else 0,
        queries=details.worst_queries(pair),
        gone=_most_common(pair, gone),
        gone_count=len(gone),
        unjudged=_most_common(pair, unjudged_for),
        unjudged_count=len(unjudged_for),
        best_case=details.best_case(pair, unjudged) if unjudged else None,
        empty=tuple(empty),
        empty_count=len(empty),
        unstable=tuple(unstable),
        unstable_count=len(unstable),
        group=details.group_at_fault(pair),
        stage=stage_fault(pair),
        began=None if cause is Cause.NO_LOSS else details.onset(pair),
        share_of_requests=details.bad_requests(pair)[0] if cause is Cause.SOME_REQUESTS else None,
        scored=pair.scored,
    )


def _most_common(
    pair: RunPair, queries: Mapping[tuple[str, str], Sequence[str]]
) -> tuple[DocumentCount, ...]:
    counts = (
        DocumentCount(doc, len(ids), tuple(ids), pair.excerpt(text))
        for (doc, text), ids in queries.items()
    )
    return tuple(sorted(counts, key=lambda count: -count.queries))
