"""Why a score is low when there is no better run to compare it with."""

from collections.abc import Mapping

from monitor.diagnosis.details import UnjudgedResults
from monitor.diagnosis.run_pair import NamedCause, RunPair
from monitor.diagnosis.stages import explain_stage
from monitor.model.diagnosis import Cause, StageFault
from monitor.scoring.answers import ceilings
from monitor.text import counted, listed


def shortfalls(pair: RunPair) -> dict[str, float]:
    """How far each query is from the best that its judgments allow."""
    best = ceilings(pair.judgments, [pair.measure])[pair.measure][pair.positions]
    pairs = zip(pair.now.items(), best.tolist(), strict=True)
    return {query: round(ceiling - now, 12) for (query, now), ceiling in pairs}


def explain_low_score(
    pair: RunPair,
    short_by: Mapping[str, float],
    stage: StageFault | None,
    unjudged: UnjudgedResults,
) -> NamedCause:
    total = sum(short_by.values())
    if total <= 0:
        return NamedCause(Cause.NO_LOSS, "Every query scores as well as its judgments allow.")
    if found := unmatched_ids(pair) or _thin_answers(pair, short_by, total):
        return found
    if stage:
        return explain_stage(pair, stage)
    weak = [query for query, gap in short_by.items() if gap > 0]
    places = sum(
        not pair.is_relevant(query, doc) for query in weak for doc in pair.top(pair.ranking(query))
    )
    if 2 * (count := unjudged.counts.total()) > places:
        return NamedCause(
            Cause.UNJUDGED_ON_TOP,
            f"{count:,} of the {counted(places, 'top result')} that earn nothing are unjudged; "
            f"if they are relevant, {pair.measure} is {unjudged.best_case:.3g}.",
        )
    return NamedCause(
        Cause.UNKNOWN,
        f"The cause is not clear: {len(weak):,} of {counted(len(short_by), 'query')} miss relevant "
        "documents, and there is no better run to compare with.",
    )


def unmatched_ids(pair: RunPair) -> NamedCause | None:
    answered = [query for query in pair.query_ids if pair.ranking(query)]
    grades = pair.judgments.grades
    if not answered or any(not grades[q].keys().isdisjoint(pair.ranking(q)) for q in answered):
        return None
    # Ids that other queries' judgments name do match. These queries have only missed.
    judged = set().union(*grades.values())
    if any(not judged.isdisjoint(pair.ranking(query)) for query in answered):
        return None
    return NamedCause(
        Cause.IDS_CHANGED,
        "The ids do not match: no returned id is judged. The retriever returns "
        f"{listed(pair.ranking(answered[0])[:2])} where the judgments have "
        f"{listed(list(grades[answered[0]])[:2])}.",
    )


def _thin_answers(pair: RunPair, short_by: Mapping[str, float], total: float) -> NamedCause | None:
    k, of_all = pair.measure.k or 0, counted(len(short_by), "query")
    empty = [query for query in short_by if not pair.ranking(query)]
    if 2 * sum(short_by[query] for query in empty) >= total:
        return NamedCause(
            Cause.EMPTY_ANSWERS, f"Nothing comes back for {len(empty):,} of {of_all}."
        )
    short = [q for q in short_by if 0 < len(pair.ranking(q)) < k and short_by[q] > 0]
    # What would these queries gain if their free places held the relevant documents they miss?
    filled = pair.score({query: _filled(pair, query) for query in short})
    if 2 * sum(filled[query] - pair.now[query] for query in short) < total:
        return None
    longest = max(len(pair.ranking(query)) for query in short)
    return NamedCause(
        Cause.SHORT_ANSWERS,
        f"Answers are short: {len(short):,} of {of_all} get at most "
        f"{counted(longest, 'result')}, and {pair.measure} looks at {k}.",
    )


def _filled(pair: RunPair, query: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*pair.ranking(query), *pair.judgments.relevant(query)]))
