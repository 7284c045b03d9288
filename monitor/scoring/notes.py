"""Caveats on a run's scores: signs that the set-up, not the ranking, is at fault."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from monitor.model.answer import Answer, Answers, Outcome
from monitor.model.judgments import Judgments
from monitor.model.measure import FINAL, Measure
from monitor.scoring.flags import flagged_texts
from monitor.scoring.passages import match_answer
from monitor.text import has_words

PROBES_MEAN = "Their scores show that documents can be found, and not relevance."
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
    by_rank = [measure for measure in measures if measure.needs_judgments]
    found = (
        _without_text(answers) or _no_passage_found(judgments, answers),
        by_rank and _unmatched(judgments, answers),
        by_rank and _cut_short(judgments, answers, by_rank),
        any(measure.stage == FINAL for measure in by_rank) and probes_note(judgments),
    )
    return tuple(note for note in found if note)


def probes_note(judgments: Judgments) -> str | None:
    """What the scores of generated probes mean, if there are any."""
    count = len(judgments.probes & judgments.positions.keys())
    if not count:
        return None
    which = "The queries" if count == len(judgments.queries) else f"{count:,} of the queries"
    return f"{which} are generated probes. {PROBES_MEAN}"


def _answered(
    judgments: Judgments, answers: Mapping[str, Answer]
) -> Iterator[tuple[Mapping[str, float], tuple[str, ...]]]:
    for query_id, answer in answers.items():
        grades = {} if query_id in judgments.by_text else judgments.grades.get(query_id, {})
        if answer.outcome == Outcome.OK and (grades or query_id in judgments.by_text):
            yield grades, answer.ids


def _without_text(answers: Mapping[str, Answer]) -> str | None:
    was_read = False
    for answer in answers.values():
        if answer.ids and (not answer.texts or any(map(has_words, answer.texts))):
            return None
        was_read |= bool(answer.texts)
    return "No hit has any text. Check the index, and the path in `text`." if was_read else None


def _no_passage_found(judgments: Judgments, answers: Mapping[str, Answer]) -> str | None:
    if not judgments.passages:
        return None
    sample: list[str] = []
    for query_id in judgments.passages:
        if (answer := answers.get(query_id)) and answer.texts:
            if match_answer(judgments, query_id, answer.texts).coverage():
                return None
            sample = sample or list(filter(None, answer.texts))
    if not sample:
        return None
    withheld = flagged_texts(judgments, answers)
    shown = [text for text in sample if text not in withheld][:1]
    return (
        "No hit holds any of its query's passages. Check that `text` points at the hits' whole "
        f"text{f', which now looks like {_some(shown)}' if shown else ''}."
    )


def _unmatched(judgments: Judgments, answers: Mapping[str, Answer]) -> str | None:
    sample = None
    for grades, ids in _answered(judgments, answers):
        if not grades.keys().isdisjoint(ids):
            return None
        if grades and ids and sample is None:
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
