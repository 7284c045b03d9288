"""Caveats on a run's scores: signs that the set-up, not the ranking, is at fault."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from monitor.model.judgments import Judgments
from monitor.model.rule import Measure
from monitor.model.run import Answer, Answers, Outcome

_SAMPLES = 3
_LONGEST_SAMPLE = 120


def answer_notes(
    judgments: Judgments, answers: Answers, measures: Sequence[Measure]
) -> tuple[str, ...]:
    """A sentence for each caveat, on the stages that are measured."""
    return tuple(
        f"Stage {stage}: {note}" if stage else note
        for stage, of_stage in answers.items()
        if (measured := [measure for measure in measures if measure.stage == stage])
        for note in stage_notes(judgments, of_stage, measured)
    )


def stage_notes(
    judgments: Judgments, answers: Mapping[str, Answer], measures: Sequence[Measure]
) -> tuple[str, ...]:
    found = (_unmatched(judgments, answers), _cut_short(judgments, answers, measures))
    return tuple(note for note in found if note)


def _answered(
    judgments: Judgments, answers: Mapping[str, Answer]
) -> Iterator[tuple[Mapping[str, float], tuple[str, ...]]]:
    for query_id, answer in answers.items():
        if answer.outcome == Outcome.OK and (grades := judgments.grades.get(query_id)):
            yield grades, answer.ids


def _unmatched(judgments: Judgments, answers: Mapping[str, Answer]) -> str | None:
    sample = None
    for grades, ids in _answered(judgments, answers):
        if not grades.keys().isdisjoint(ids):
            return None
        if ids and sample is None:
            sample = f"Returned ids look like {_some(ids)}; judged ids look like {_some(grades)}."
    return sample and f"The ids do not match: no returned id is judged for its query. {sample}"


def _cut_short(
    judgments: Judgments, answers: Mapping[str, Answer], measures: Sequence[Measure]
) -> str | None:
    # A few empty answers do not disprove a page size that caps all the others.
    lengths: set[int] = set()
    deepest = max(measure.k or 0 for measure in measures)
    for _, ids in _answered(judgments, answers):
        lengths.add(len(ids))
        if len(lengths - {0}) > 1 or len(ids) >= max(deepest, 1):
            return None
    if not lengths:
        return None
    if not (length := max(lengths)):
        return "Every answer is empty. Check the index, the request and the path to the hits."
    starved = ", ".join(str(measure) for measure in measures if (measure.k or 0) > length)
    return (
        f"Every answer {'that is not empty ' if 0 in lengths else ''}stops at {length} "
        f"{'hit' if length == 1 else 'hits'}, short of the k in {starved}. "
        f"Retrieve {deepest}, or measure at k = {length}."
    )


def _some(ids: Iterable[str]) -> str:
    return ", ".join(repr(doc[:_LONGEST_SAMPLE]) for doc in islice(ids, _SAMPLES))
