"""Whether answers that broke as a whole explain the loss."""

from collections.abc import Sequence
from statistics import fmean

from monitor.diagnosis.evidence import Evidence
from monitor.diagnosis.findings import Cause
from monitor.diagnosis.moves import Effect
from monitor.diagnosis.phrases import listed
from monitor.diagnosis.subject import Explanation
from monitor.slo.regression.trial import FULL_ANSWER

_BROKEN = (Cause.IDS_CHANGED, Cause.CROSSED_ANSWERS, Cause.EMPTY_ANSWERS, Cause.SHORT_ANSWERS)


def broken_answers(evidence: Evidence) -> Explanation | None:
    subject, queries = evidence.subject, evidence.shapes.queries
    cause = max(_BROKEN, key=lambda c: (subject.loss_of(queries[c]), len(queries[c])))
    broken = queries[cause]
    if not broken:
        return None
    # Answers that share nothing with their past are crossed too, if most such answers are.
    different = queries[Cause.DIFFERENT_RESULTS]
    rest = [*queries[None], *(different if len(different) > len(broken) else ())]
    others = Effect({query: subject.losses[query] for query in rest})
    # Any loss of documents empties some of the shortest answers.
    full = any(len(subject.old_ranking(query)) >= FULL_ANSWER for query in broken)
    if not full and evidence.moves.index_shrank:
        return None
    loss, is_pattern = subject.loss_of(broken), len(broken) > 1
    doubt = 2 * others.error if is_pattern and not evidence.moves.index_shrank else 0
    # Several broken answers are a fault even where they had scored nothing.
    if loss < max(others.total - doubt, 0) or not (loss or is_pattern):
        return None
    return Explanation(cause, _broken_sentence(evidence, cause, broken))


def _broken_sentence(evidence: Evidence, cause: Cause, broken: Sequence[str]) -> str:
    subject, some = evidence.subject, evidence.of_all(len(broken))
    if cause is Cause.EMPTY_ANSWERS:
        return f"Answers went empty for {some}."
    if cause is Cause.CROSSED_ANSWERS:
        return (
            f"Answers are crossed: at least {some} now get the results of another query, "
            "as from a wrong cache key."
        )
    if cause is Cause.SHORT_ANSWERS:
        was = fmean(len(subject.old_ranking(query)) for query in broken)
        now = fmean(len(subject.ranking(query)) for query in broken)
        return f"Answers got short for {some}: from {was:.3g} results on average to {now:.3g}."
    worst = max(broken, key=subject.losses.__getitem__)
    old, new = subject.old_ranking(worst), subject.ranking(worst)
    return (
        f"The ids no longer match for {some}, as after a re-index or a re-chunk: "
        f"{listed([doc for doc in new if doc not in old][:2])} came back "
        f"in place of {listed([doc for doc in old if doc not in new][:2])}."
    )
