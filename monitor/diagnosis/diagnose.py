"""Compare two runs and name the likely cause of a loss."""

from collections.abc import Iterable, Sequence

from monitor.diagnosis.findings import Cause, Diagnosis
from monitor.model.answers import Outcome, Snapshot
from monitor.model.measures import Measure


def diagnose(
    before: Snapshot | None,
    after: Snapshot,
    measure: Measure,
    *,
    query_ids: Iterable[str] | None = None,
    recent: Sequence[Snapshot] = (),
) -> Diagnosis:
    answers = after.answers[measure.stage]
    chosen = list(answers if query_ids is None else query_ids)
    empty = [q for q in chosen if answers[q].outcome is Outcome.OK and not answers[q].ids]
    return Diagnosis(
        Cause.EMPTY_ANSWERS if empty else Cause.UNKNOWN,
        f"{len(empty)} queries return nothing." if empty else "The cause is not clear.",
        str(measure),
        before_run=before.run_id if before else None,
        after_run=after.run_id,
        empty=tuple(empty),
        empty_count=len(empty),
    )
