"""Judging a replay, whether or not it will be stored."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from monitor.alerting.findings import is_unavailable
from monitor.diagnosis.diagnose import diagnose
from monitor.diagnosis.findings import Diagnosis
from monitor.model.alerts import Alert
from monitor.model.answers import Replay, Snapshot
from monitor.model.assessment import Assessment, RuleResult
from monitor.model.measures import LATENCY
from monitor.model.rules import Verdict
from monitor.plan import Monitor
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
        if before and measure.stage not in before.answers:
            before = None
        try:
            queries = _queries_at_fault(run, result)
            diagnoses[rule.key] = diagnose(before, run, measure, query_ids=queries, recent=recent)
        except Exception:  # a page without its cause is better than no page
            log.exception("diagnosis failed", extra={"rule": rule.name})
    return diagnoses


def _queries_at_fault(run: Snapshot, result: RuleResult) -> list[str] | None:
    if not (result.rule.by or result.rule.where):
        return None
    fine = {group.group for group in result.groups if group.verdict is not Verdict.BREACH}
    groups = select_groups(result.rule, run.judgments)
    positions = {at for name, members in groups.items() if name not in fine for at in members}
    return [run.judgments.query_ids[at] for at in sorted(positions)]
