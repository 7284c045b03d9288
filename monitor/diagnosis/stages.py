"""Which stage of a pipeline lost the relevant documents."""

from collections import Counter
from collections.abc import Iterator, Sequence

from monitor.diagnosis.run_pair import NamedCause, RunPair
from monitor.model.cause import Cause
from monitor.model.diagnosis import StageFault
from monitor.text import counted, stage_name


def stage_fault(pair: RunPair) -> StageFault | None:
    names, last = list(pair.after.answers), pair.measure.stage
    earlier = names[: names.index(last)] if last in names else []
    if not earlier or not pair.scored:
        return None
    blame = _blame_losses if pair.before else _blame_misses
    blamed = Counter(stage for query in pair.query_ids for stage in blame(pair, query, earlier))
    if not blamed:
        return None
    (stage, count), total = blamed.most_common(1)[0], blamed.total()
    results = counted(total, "relevant result")
    share = f"{count:,} of the {results}" if total > 1 else "the relevant result"
    share += " that left or fell" if pair.before else " still wanted at the top"
    if stage == last:
        sentence = f"{stage_name(last)} buried {share}, which stage {earlier[-1]} found"
    else:
        sentence = f"stage {stage} did not pass on {share}, so no later stage could return "
        sentence += "them" if total > 1 else "it"
    return StageFault(stage, count, total, f"{sentence[0].upper()}{sentence[1:]}.")


def explain_stage(pair: RunPair, stage: StageFault) -> NamedCause:
    buried = stage.stage == pair.measure.stage
    return NamedCause(Cause.RERANKER_BURIED if buried else Cause.CANDIDATES_LOST, stage.sentence)


def _found(pair: RunPair, query: str, earlier: Sequence[str]) -> dict[str, set[str]]:
    rankings = {stage: pair.rankings(pair.after, stage).get(query) for stage in earlier}
    return {stage: set(ranking) for stage, ranking in rankings.items() if ranking is not None}


def _blame_losses(pair: RunPair, query: str, earlier: Sequence[str]) -> Iterator[str]:
    """A stage for each relevant document that left or fell: the first that has let go of it."""
    if pair.before is None or pair.losses[query] <= 0:
        return
    found, new = _found(pair, query, earlier), pair.top(pair.ranking(query))
    if not found:
        return
    had = {stage: pair.rankings(pair.before, stage).get(query) for stage in found}
    for rank, doc in enumerate(pair.top(pair.old_ranking(query))):
        if not pair.is_relevant(query, doc) or doc in new[: rank + 1]:
            continue
        if doc in new or doc in list(found.values())[-1]:
            yield pair.measure.stage
            continue
        dropped = (s for s, docs in found.items() if doc not in docs and doc in (had[s] or (doc,)))
        yield next(dropped, pair.measure.stage)


def _blame_misses(pair: RunPair, query: str, earlier: Sequence[str]) -> Iterator[str]:
    """A stage for each free top place that a relevant document could fill: the one that lost it."""
    found, top = _found(pair, query, earlier), pair.top(pair.ranking(query))
    if not found:
        return
    relevant = set(pair.relevant(query))
    missed = relevant.difference(top)
    free = (pair.measure.k or len(relevant)) - (len(relevant) - len(missed))
    stages, held = [*found, pair.measure.stage], list(found.values())
    reached = [
        max((at + 1 for at, docs in enumerate(held) if doc in docs), default=0) for doc in missed
    ]
    for at in sorted(reached, reverse=True)[:free]:
        yield stages[at]
