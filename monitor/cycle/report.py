"""Judging a replay, whether or not it will be stored."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from monitor.alerting.findings import is_unavailable
from monitor.config.models import Monitor
from monitor.diagnosis.diagnose import diagnose
from monitor.model.alert import Alert
from monitor.model.diagnosis import Cause, Diagnosis
from monitor.model.rule import LATENCY, Verdict
from monitor.model.run import Assessment, Replay, RuleResult, Snapshot
from monitor.slo.groups import select_groups

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class RunReport:
    """`diagnoses` are of the breached rules, by `Rule.key`. Only a stored run has an id."""

    monitor: Monitor
    replay: Replay
    assessment: Assessment
    duration: float
    diagnoses: Mapping[str, Diagnosis] = field(default_factory=dict)
    firing: tuple[Alert, ...] = ()
    run_id: int | None = None

    @property
    def unavailable(self) -> bool:
        return is_unavailable(self.assessment, self.monitor.policy.max_failed)


def diagnose_breaches(
    run: Snapshot,
    assessment: Assessment,
    recent: Sequence[Snapshot],
    baseline: Callable[[RuleResult], Snapshot | None],
) -> dict[str, Diagnosis]:
    diagnoses = {}
    for result in assessment.results:
        rule, measure = result.rule, result.rule.expect.measure
        if result.verdict is not Verdict.BREACH or measure.kind == LATENCY:
            continue
        before = baseline(result)
        try:
            diagnoses[rule.key] = _diagnose(run, result, before, recent)
        except Exception:  # a page without its cause is better than no page
            log.exception("diagnosis failed", extra={"rule": rule.name})
    return diagnoses


def _diagnose(
    run: Snapshot, result: RuleResult, good: Snapshot | None, recent: Sequence[Snapshot]
) -> Diagnosis:
    measure, queries = result.rule.expect.measure, _queries_at_fault(run, result)
    if good and measure.stage in good.answers:
        return diagnose(good, run, measure, query_ids=queries, recent=recent)
    # The rule has never passed, but a recent fall is still the more useful thing to explain.
    if oldest := next((one for one in recent if measure.stage in one.answers), None):
        found = diagnose(oldest, run, measure, query_ids=queries, recent=recent)
        if found.cause not in (Cause.NO_LOSS, Cause.UNKNOWN, Cause.UNSTABLE_QUERIES):
            return found
    return diagnose(None, run, measure, query_ids=queries, recent=recent)


def _queries_at_fault(run: Snapshot, result: RuleResult) -> list[str] | None:
    if not (result.rule.by or result.rule.where):
        return None
    fine = {group.group for group in result.groups if group.verdict is not Verdict.BREACH}
    groups = select_groups(result.rule, run.judgments)
    positions = {at for name, members in groups.items() if name not in fine for at in members}
    return [run.judgments.query_ids[at] for at in sorted(positions)]
