"""Which stage of a pipeline lost the relevant documents."""

from collections import Counter
from collections.abc import Iterator, Sequence

from monitor.diagnosis.hits import graded_hits
from monitor.diagnosis.run_pair import RunPair
from monitor.model.answer import Outcome
from monitor.model.diagnosis import StageFault
from monitor.model.run import Run
from monitor.text import counted, stage_name


def buried_by_reranker(pair: RunPair) -> str:
    fault = stage_fault(pair)
    return fault.sentence if fault and fault.stage == pair.measure.stage else ""


def lost_by_earlier_stage(pair: RunPair) -> str:
    fault = stage_fault(pair)
    return fault.sentence if fault and fault.stage != pair.measure.stage else ""


def stage_fault(pair: RunPair) -> StageFault | None:
    names, last = list(pair.after.answers), pair.measure.stage
    earlier = names[: names.index(last)] if last in names else []
    if not earlier or not pair.scored or pair.wants_low:
        return None
    blame = _blame_losses if pair.before else _blame_misses
    blamed = Counter(stage for query in pair.worse for stage in blame(pair, query, earlier))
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


def _found(pair: RunPair, run: Run, query: str, stages: Sequence[str]) -> dict[str, set[str]]:
    """The relevant hits of each stage that answered."""
    answers = {stage: run.answers.get(stage, {}).get(query) for stage in stages}
    hits = {
        stage: graded_hits(pair.judgments, query, answer, pair.measure)
        for stage, answer in answers.items()
        if answer and answer.outcome == Outcome.OK and (answer.texts or not pair.by_text(query))
    }
    return {stage: {key for key in of if of[key].relevant} for stage, of in hits.items()}


def _blame_losses(pair: RunPair, query: str, earlier: Sequence[str]) -> Iterator[str]:
    """A stage for each relevant document that left or fell: the first that has let go of it."""
    had, found = (
        _found(pair, run, query, earlier) for run in (pair.before or pair.after, pair.after)
    )
    new = pair.top(pair.after, query)
    for key, hit in pair.top(pair.before, query).items() if found else ():
        if not hit.relevant or (key in new and new[key].rank <= hit.rank):
            continue
        dropped = (s for s, keys in found.items() if key not in keys and key in had.get(s, {key}))
        is_passed_on = key in new or key in list(found.values())[-1]
        yield pair.measure.stage if is_passed_on else next(dropped, pair.measure.stage)


def _blame_misses(pair: RunPair, query: str, earlier: Sequence[str]) -> Iterator[str]:
    """A stage for each free top place that a relevant document could fill: the one that lost it."""
    found = _found(pair, pair.after, query, earlier)
    at_top = {key for key, hit in pair.top(pair.after, query).items() if hit.relevant}
    judged = () if pair.by_text(query) else pair.judgments.relevant(query)
    missed = set(judged).union(*found.values()) - at_top if found else set()
    stages, held = [*found, pair.measure.stage], list(found.values())
    reached = [
        max((at + 1 for at, keys in enumerate(held) if key in keys), default=0) for key in missed
    ]
    for at in sorted(reached, reverse=True)[: pair.measure.k and pair.measure.k - len(at_top)]:
        yield stages[at]
