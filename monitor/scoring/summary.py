"""A run in brief, as metrics and pages read it."""

from monitor.model.answer import Outcome
from monitor.model.run import UNSTORED, RunResult, RunSummary
from monitor.model.schedule import Trigger
from monitor.scoring.statistics import distribution

_FLOORS = (0.1, 0.25, 0.5, 0.75, 1.0)


def summarise(result: RunResult, previous: RunSummary | None = None) -> RunSummary:
    """A run in brief, as metrics and pages read it. Storing it sets its trigger and set id."""
    run, last_success_at = result.run, previous.last_success_at if previous else None
    return RunSummary(
        run_id=run.run_id,
        started_at=run.started_at,
        duration=run.duration,
        counts=result.counts,
        trigger=Trigger.MANUAL,
        judgment_set_id=UNSTORED,
        depths={stage: run.depths.get(stage) for stage in run.answers},
        partial=sum(
            any(answers[query].outcome is Outcome.PARTIAL for answers in run.answers.values())
            for query in result.failures
        ),
        scores={
            str(m): found for m, v in result.scores.items() if (found := distribution(v, _FLOORS))
        },
        latencies={
            stage: found
            for stage in run.latencies
            if (found := distribution(run.known_latencies(stage), ()))
        },
        rules=result.statuses,
        definitions={rule.key: rule for rule, _ in result.rules},
        last_success_at=last_success_at if result.unavailable else run.started_at,
        notes=result.notes,
        all_empty=run.all_empty,
        failure=next(iter(result.failures_by_reason()), ""),
    )
