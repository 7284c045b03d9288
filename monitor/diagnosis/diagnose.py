"""Compare two runs and name the likely cause of a loss."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from monitor.diagnosis.causes import Evidence, explain_change
from monitor.diagnosis.details import (
    Unjudged,
    describe_edits,
    group_at_fault,
    judgment_change,
    onset,
    unjudged_results,
    unstable_queries,
    worst_queries,
)
from monitor.diagnosis.low_scores import blame_stage, explain_standing, shortfalls, unmatched_ids
from monitor.diagnosis.run_pair import Explanation, Subject
from monitor.diagnosis.stages import stage_fault
from monitor.model.diagnosis import Cause, Diagnosis, DocumentCount, JudgmentChange, StageFault
from monitor.model.rule import Measure
from monitor.model.run import Run

_LISTED = 100
# What the last stage's answers alone would suggest, and the earlier stages can pin down.
_VAGUE = (Cause.WORSE_ORDER, Cause.DIFFERENT_RESULTS, Cause.UNKNOWN)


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
    subject = Subject(before, after, measure, chosen, recent)
    edits = judgment_change(subject)
    if not subject.query_ids:
        subject = replace(subject, before=None)
    if not subject.query_ids:
        sentence = f"The cause is not clear: no query has a score for {measure}."
        return Diagnosis(Cause.UNKNOWN, sentence, str(measure), after_run=after.run_id)

    losses = subject.losses if subject.before else shortfalls(subject)
    unjudged, stage = unjudged_results(subject, losses), stage_fault(subject)
    unstable = unstable_queries(subject)
    gone: Counter[str] = Counter()
    if subject.before:
        evidence = Evidence(subject, unjudged, unstable)
        found = _with_stage(subject, explain_change(evidence), stage)
        if found.cause in (Cause.DOCUMENTS_GONE, Cause.ONE_DOCUMENT):
            gone = evidence.moves.gone_counts
        if found.cause is Cause.NO_LOSS:
            found = unmatched_ids(subject) or found
    else:
        found = explain_standing(subject, losses, stage, unjudged)
    found = _edited(subject, edits) or found
    return replace(
        _outline(subject, found, losses, unjudged),
        gone=_most_common(gone),
        gone_count=len(gone),
        unstable=tuple(unstable[:_LISTED]),
        unstable_count=len(unstable),
        stage=stage,
        judgments=edits,
    )


def _outline(
    subject: Subject, found: Explanation, losses: Mapping[str, float], unjudged: Unjudged
) -> Diagnosis:
    empty = [query for query in subject.query_ids if not subject.ranking(query)]
    if subject.before:
        empty = [query for query in empty if subject.old_ranking(query)]
    return Diagnosis(
        cause=found.cause,
        sentence=found.sentence,
        measure=str(subject.measure),
        before_run=subject.before.run_id if subject.before else None,
        after_run=subject.after.run_id,
        before=fmean(subject.was.values()) if subject.before else None,
        after=fmean(subject.now.values()),
        compared=len(subject.query_ids),
        worse=sum(loss > 0 for loss in subject.losses.values()),
        better=sum(loss < 0 for loss in subject.losses.values()),
        queries=worst_queries(subject, losses),
        unjudged=_most_common(unjudged.counts),
        unjudged_count=len(unjudged.counts),
        best_case=unjudged.best_case,
        empty=tuple(empty[:_LISTED]),
        empty_count=len(empty),
        group=group_at_fault(subject, losses),
        began=None if found.cause is Cause.NO_LOSS else onset(subject),
    )


def _with_stage(subject: Subject, found: Explanation, stage: StageFault | None) -> Explanation:
    if stage is None:
        return found
    blamed = blame_stage(subject, stage)
    promoted = found.cause is Cause.UNJUDGED_ON_TOP and not _has_new_candidates(subject)
    return blamed if found.cause in _VAGUE or promoted else found


def _has_new_candidates(subject: Subject) -> bool:
    """Whether most of the results new to the top are new to the whole pipeline too."""
    assert subject.before is not None
    stages, fresh = subject.before.answers.values(), []
    for query in (query for query, loss in subject.losses.items() if loss > 0):
        had = {doc for answers in stages if query in answers for doc in answers[query].ids}
        risen = set(subject.top(subject.ranking(query))) - set(
            subject.top(subject.old_ranking(query))
        )
        fresh += [doc not in had for doc in risen]
    return 2 * sum(fresh) > len(fresh)


def _edited(subject: Subject, edits: JudgmentChange | None) -> Explanation | None:
    """Edits are the cause when they moved the mean further than the answers did."""
    by_answers = fmean(subject.losses.values()) if subject.before else 0.0
    if edits is None or abs(edits.effect) <= abs(by_answers):
        return None
    # A rise from better judgments does not explain a loss.
    if edits.effect > 0 and by_answers > 0:
        return None
    return Explanation(
        Cause.JUDGMENTS_CHANGED,
        f"The judgments changed ({describe_edits(edits)}), which alone moves {subject.measure} "
        f"by {edits.effect:+.3g}.",
    )


def _most_common(counts: Counter[str]) -> tuple[DocumentCount, ...]:
    return tuple(DocumentCount(doc, queries) for doc, queries in counts.most_common(_LISTED))
