"""Compare two runs and name the likely cause of a loss."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from monitor.diagnosis.causes import LossEvidence, explain_change
from monitor.diagnosis.details import (
    UnjudgedResults,
    describe_edits,
    group_at_fault,
    judgment_change,
    onset,
    unjudged_results,
    unstable_queries,
    worst_queries,
)
from monitor.diagnosis.freshness import explain_newest_missing, newest_missing
from monitor.diagnosis.low_scores import explain_low_score, shortfalls, unmatched_ids
from monitor.diagnosis.run_pair import NamedCause, RunPair
from monitor.diagnosis.stages import explain_stage, stage_fault
from monitor.model.cause import Cause, Onset
from monitor.model.diagnosis import Diagnosis, DocumentCount, JudgmentChange, StageFault
from monitor.model.measure import Measure
from monitor.model.run import Run

# What the last stage's answers alone would suggest, and the earlier stages can pin down.
_UNSPECIFIC = (
    Cause.WORSE_ORDER,
    Cause.DIFFERENT_RESULTS,
    Cause.DOCUMENTS_MISSED,
    Cause.QUERIES_BROKEN,
    Cause.UNKNOWN,
)
_WITH_GONE = (Cause.DOCUMENTS_GONE, Cause.ONE_DOCUMENT, Cause.QUERIES_BROKEN)


def diagnose(
    before: Run | None,
    after: Run,
    measure: Measure,
    *,
    query_ids: Iterable[str] | None = None,
    recent: Sequence[Run] = (),
) -> Diagnosis:
    """Without `before`, or with one that shares no query, says what `after` alone shows.

    `recent` holds other stored runs. They tell unstable queries apart and date the loss.
    """
    chosen = None if query_ids is None else frozenset(query_ids)
    pair = RunPair(before, after, measure, chosen, recent)
    if stalled := newest_missing(pair):
        return _stalled(pair, *stalled)
    edits = judgment_change(pair)
    if not pair.query_ids:
        pair = replace(pair, before=None)
    if not pair.query_ids:
        sentence = f"The cause is not clear: no query has a score for {measure}."
        return Diagnosis(Cause.UNKNOWN, sentence, str(measure), after_run=after.run_id)

    losses = pair.losses if pair.before else shortfalls(pair)
    unjudged, stage = unjudged_results(pair, losses), stage_fault(pair)
    unstable = unstable_queries(pair) if pair.scored else []
    gone: Mapping[str, Sequence[str]] = {}
    if pair.before:
        evidence = LossEvidence(pair, unjudged, unstable)
        found = _with_stage(pair, explain_change(evidence), stage)
        missed = found.cause is Cause.DOCUMENTS_MISSED
        if found.cause in _WITH_GONE or (missed and not evidence.documents.cross_check.found):
            gone = evidence.documents.gone_queries
        if found.cause is Cause.NO_LOSS and pair.scored:
            found = unmatched_ids(pair) or found
    else:
        found = explain_low_score(pair, losses, stage)
    found = _edited(pair, edits) or found
    return replace(
        _diagnosis(pair, found, losses, unjudged),
        gone=_most_common(pair, gone),
        gone_count=len(gone),
        unstable=tuple(unstable),
        unstable_count=len(unstable),
        stage=stage,
        judgments=edits,
    )


def _stalled(pair: RunPair, missing: list[str], since: Run) -> Diagnosis:
    """The good run never asked the missing queries, so the evidence is the later run's alone."""
    found = NamedCause(Cause.NEWEST_MISSING, explain_newest_missing(pair, missing, since))
    alone, losses = replace(pair, before=None, chosen=None), dict.fromkeys(missing, 1.0)
    first = next((run for run in pair.earlier if run.run_id > since.run_id), pair.after)
    gone = {doc: [query] for query in missing for doc in pair.judgments.relevant(query)}
    return replace(
        _diagnosis(alone, found, losses, unjudged_results(alone, {})),
        gone=_most_common(pair, gone),
        gone_count=len(gone),
        began=Onset(first.run_id, first.started_at, exact=since is not pair.earlier[0]),
    )


def _diagnosis(
    pair: RunPair, found: NamedCause, losses: Mapping[str, float], unjudged: UnjudgedResults
) -> Diagnosis:
    empty = [query for query in pair.query_ids if not pair.ranking(query)]
    if pair.before:
        empty = [query for query in empty if pair.old_ranking(query)]
    return Diagnosis(
        cause=found.cause,
        sentence=found.sentence,
        measure=str(pair.measure),
        before_run=pair.before.run_id if pair.before else None,
        after_run=pair.after.run_id,
        before=fmean(pair.was.values()) if pair.before else None,
        after=fmean(pair.now.values()),
        compared=len(pair.query_ids),
        worse=sum(loss > 0 for loss in pair.losses.values()),
        better=sum(loss < 0 for loss in pair.losses.values()) if pair.scored else 0,
        queries=worst_queries(pair, losses),
        unjudged=_most_common(pair, unjudged.by_document),
        unjudged_count=len(unjudged.by_document),
        best_case=unjudged.best_case,
        empty=tuple(empty),
        empty_count=len(empty),
        group=group_at_fault(pair, losses),
        began=None if found.cause is Cause.NO_LOSS else onset(pair),
        share_of_requests=found.share_of_requests,
        scored=pair.scored,
    )


def _with_stage(pair: RunPair, found: NamedCause, stage: StageFault | None) -> NamedCause:
    if stage is None:
        return found
    blamed = explain_stage(pair, stage)
    promoted = found.cause is Cause.UNJUDGED_ON_TOP and not _has_new_candidates(pair)
    return blamed if found.cause in _UNSPECIFIC or promoted else found


def _has_new_candidates(pair: RunPair) -> bool:
    """Whether most of the results new to the top are new to the whole pipeline too."""
    assert pair.before is not None
    stages = [pair.rankings(pair.before, stage) for stage in pair.before.answers]
    fresh = []
    for query in (query for query, loss in pair.losses.items() if loss > 0):
        had = {doc for rankings in stages for doc in rankings.get(query, ())}
        risen = set(pair.top(pair.ranking(query))) - set(pair.top(pair.old_ranking(query)))
        fresh += [doc not in had for doc in risen]
    return 2 * sum(fresh) > len(fresh)


def _edited(pair: RunPair, edits: JudgmentChange | None) -> NamedCause | None:
    """Edits are the cause when they moved the mean further than the answers did."""
    by_answers = fmean(pair.losses.values()) if pair.before else 0.0
    if edits is None or abs(edits.effect) <= abs(by_answers):
        return None
    # A rise from better judgments does not explain a loss.
    if edits.effect > 0 and by_answers > 0:
        return None
    return NamedCause(
        Cause.JUDGMENTS_CHANGED,
        f"The judgments changed ({describe_edits(edits)}), which alone moves {pair.measure} "
        f"by {edits.effect:+.3g}.",
    )


def _most_common(pair: RunPair, queries: Mapping[str, Sequence[str]]) -> tuple[DocumentCount, ...]:
    counts = (
        DocumentCount(doc, len(ids), tuple(ids), pair.excerpt(doc)) for doc, ids in queries.items()
    )
    return tuple(sorted(counts, key=lambda count: -count.queries))
