"""Why a score is low when there is no better run to compare it with."""

from collections.abc import Mapping

from monitor.diagnosis.details import Unjudged
from monitor.diagnosis.run_pair import Explanation, Subject
from monitor.model.diagnosis import Cause, StageFault
from monitor.scoring.answers import ceilings
from monitor.text import counted, listed


def shortfalls(subject: Subject) -> dict[str, float]:
    """How far each query is from the best that its judgments allow."""
    best = ceilings(subject.judgments, [subject.measure])[subject.measure][subject.positions]
    pairs = zip(subject.now.items(), best.tolist(), strict=True)
    return {query: round(ceiling - now, 12) for (query, now), ceiling in pairs}


def explain_standing(
    subject: Subject, short_by: Mapping[str, float], stage: StageFault | None, unjudged: Unjudged
) -> Explanation:
    total = sum(short_by.values())
    if total <= 0:
        return Explanation(Cause.NO_LOSS, "Every query scores as well as its judgments allow.")
    if found := unmatched_ids(subject) or _thin_answers(subject, short_by, total):
        return found
    if stage:
        return blame_stage(subject, stage)
    weak = [query for query, gap in short_by.items() if gap > 0]
    places = sum(
        not subject.is_relevant(query, doc)
        for query in weak
        for doc in subject.top(subject.ranking(query))
    )
    if 2 * (count := unjudged.counts.total()) > places:
        return Explanation(
            Cause.UNJUDGED_ON_TOP,
            f"{count:,} of the {counted(places, 'top result')} that earn nothing are unjudged; "
            f"if they are relevant, {subject.measure} is {unjudged.best_case:.3g}.",
        )
    return Explanation(
        Cause.UNKNOWN,
        f"The cause is not clear: {len(weak):,} of {counted(len(short_by), 'query')} miss relevant "
        "documents, and there is no better run to compare with.",
    )


def blame_stage(subject: Subject, stage: StageFault) -> Explanation:
    buried = stage.stage == subject.measure.stage
    return Explanation(Cause.RERANKER_BURIED if buried else Cause.CANDIDATES_LOST, stage.sentence)


def unmatched_ids(subject: Subject) -> Explanation | None:
    answered = [query for query in subject.query_ids if subject.ranking(query)]
    grades = subject.judgments.grades
    if not answered or any(not grades[q].keys().isdisjoint(subject.ranking(q)) for q in answered):
        return None
    # Ids that other queries' judgments name do match. These queries have only missed.
    judged = set().union(*grades.values())
    if any(not judged.isdisjoint(subject.ranking(query)) for query in answered):
        return None
    return Explanation(
        Cause.IDS_CHANGED,
        "The ids do not match: no returned id is judged. The retriever returns "
        f"{listed(subject.ranking(answered[0])[:2])} where the judgments have "
        f"{listed(list(grades[answered[0]])[:2])}.",
    )


def _thin_answers(
    subject: Subject, short_by: Mapping[str, float], total: float
) -> Explanation | None:
    k, of_all = subject.measure.k or 0, counted(len(short_by), "query")
    empty = [query for query in short_by if not subject.ranking(query)]
    if 2 * sum(short_by[query] for query in empty) >= total:
        return Explanation(
            Cause.EMPTY_ANSWERS, f"Nothing comes back for {len(empty):,} of {of_all}."
        )
    short = [q for q in short_by if 0 < len(subject.ranking(q)) < k and short_by[q] > 0]
    # What would these queries gain if their free places held the relevant documents they miss?
    filled = subject.score({query: _filled(subject, query) for query in short})
    if 2 * sum(filled[query] - subject.now[query] for query in short) < total:
        return None
    longest = max(len(subject.ranking(query)) for query in short)
    return Explanation(
        Cause.SHORT_ANSWERS,
        f"Answers are short: {len(short):,} of {of_all} get at most "
        f"{counted(longest, 'result')}, and {subject.measure} looks at {k}.",
    )


def _filled(subject: Subject, query: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*subject.ranking(query), *subject.judgments.relevant(query)]))
