"""Why a score is low when there is no better run to compare it with."""

from collections.abc import Mapping, Sequence

from monitor.diagnosis.run_pair import NamedCause, RunPair
from monitor.diagnosis.stages import explain_stage
from monitor.diagnosis.texts import missing_text
from monitor.model.cause import Cause
from monitor.model.diagnosis import StageFault
from monitor.scoring.answers import ceilings
from monitor.text import counted, listed

_NO_EVIDENCE = NamedCause(
    Cause.UNKNOWN,
    "The cause is not clear: the answers are full, and there is no good run to compare with.",
)


def shortfalls(pair: RunPair) -> dict[str, float]:
    """How far each query is from the best that its judgments allow."""
    if not pair.scored:
        return _count_shortfalls(pair)
    best = ceilings(pair.judgments, [pair.measure])[pair.measure][pair.positions]
    pairs = zip(pair.now.items(), best.tolist(), strict=True)
    return {query: round(ceiling - now, 12) for (query, now), ceiling in pairs}


def _count_shortfalls(pair: RunPair) -> dict[str, float]:
    """With no judgments, the places that each answer leaves unfilled."""
    lengths = {query: len(pair.top(pair.ranking(query))) for query in pair.query_ids}
    full = pair.measure.k or 1
    return {query: max(full - length, 0) for query, length in lengths.items()}


def explain_low_score(
    pair: RunPair, short_by: Mapping[str, float], stage: StageFault | None
) -> NamedCause:
    total = sum(short_by.values())
    if not pair.scored:
        return missing_text(pair) or _thin_answers(pair, short_by, total) or _NO_EVIDENCE
    if total <= 0:
        return NamedCause(Cause.NO_LOSS, "Every query scores as well as its judgments allow.")
    by_text = any(map(pair.by_text, pair.query_ids))
    if found := (missing_text(pair) if by_text else None) or unmatched_ids(pair):
        return found
    if found := _thin_answers(pair, short_by, total):
        return found
    if stage:
        return explain_stage(pair, stage)
    weak = [query for query, gap in short_by.items() if gap > 0]
    return _relevant_missing(pair, weak) or NamedCause(
        Cause.UNKNOWN,
        f"The cause is not clear: {pair.of_all(len(weak))} rank other results above relevant "
        "ones, and there is no better run to compare with.",
    )


def _relevant_missing(pair: RunPair, weak: Sequence[str]) -> NamedCause | None:
    """Whatever fills their places, the relevant documents are not there."""
    missed = {q: set(pair.relevant(q)).difference(pair.top(pair.ranking(q))) for q in weak}
    lacking = [query for query in weak if missed[query] or pair.by_text(query)]
    if not lacking:
        return None
    none = sum(not pair.now[query] for query in lacking)
    docs = set().union(*(missed[query] for query in lacking if not pair.by_text(query)))
    text = f"{'Relevant documents are' if docs else 'Expected text is'} missing from the top "
    text += f"results of {pair.of_all(len(lacking))}"
    text += f", {none:,} of which score 0." if none else "."
    if unseen := docs - pair.returned:
        text += (
            f" No query returns {len(unseen):,} of the {counted(len(docs), 'missing document')}."
        )
    return NamedCause(Cause.RELEVANT_MISSING, f"{text} There is no better run to compare with.")


def unmatched_ids(pair: RunPair) -> NamedCause | None:
    answered = [
        query for query in pair.query_ids if pair.ranking(query) and not pair.by_text(query)
    ]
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
    if empty and 2 * sum(short_by[query] for query in empty) >= total:
        return NamedCause(
            Cause.EMPTY_ANSWERS, f"Nothing comes back for {len(empty):,} of {of_all}."
        )
    short = [q for q in short_by if 0 < len(pair.ranking(q)) < k and short_by[q] > 0]
    # What would these queries gain if their free places held the relevant documents they miss?
    gains = {query: short_by[query] for query in short}
    if by_id := [query for query in short if pair.scored and not pair.by_text(query)]:
        filled = pair.score({query: _filled(pair, query) for query in by_id})
        gains |= {query: filled[query] - pair.now[query] for query in by_id}
    if not short or 2 * sum(gains.values()) < total:
        return None
    longest = max(len(pair.ranking(query)) for query in short)
    return NamedCause(
        Cause.SHORT_ANSWERS,
        f"Answers are short: {len(short):,} of {of_all} get at most "
        f"{counted(longest, 'result')}, and {pair.measure} looks at {k}.",
    )


def _filled(pair: RunPair, query: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*pair.ranking(query), *pair.judgments.relevant(query)]))
