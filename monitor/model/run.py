"""A run in its three shapes: its answers, its result once judged, and its stored summary."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from monitor.model.ageing import Ageing
from monitor.model.answer import Answers, QueryCounts
from monitor.model.judgments import Document, Judgments
from monitor.model.measure import FINAL, Distribution, Floats, Measure
from monitor.model.rule import Rule, RuleStatus, Verdict, worst_verdict
from monitor.model.schedule import EPOCH, Trigger

if TYPE_CHECKING:
    from monitor.model.alert import Alert
    from monitor.model.diagnosis import Diagnosis
    from monitor.model.incident import Fault
    from monitor.model.regression import RuleState


# The id of a run that is not in the database.
UNSTORED = 0

# Latencies are unknown after a lag above both this time, and this share of their mean.
_HARMLESS_LAG_SECONDS = 0.025
_HARMLESS_LAG_SHARE = 0.2


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """One pass over the queries: the answers, with the judgments then in force.

    Ids rise with time, with gaps. `depths` says how many hits each stage was asked for. Latencies
    are seconds per stage and query, NaN on failure. `lag` is the most that this process's own
    delay added to any of them. A run read from the database has neither these nor documents.

    `reported` has each stage's top scores, totals and retries, NaN where a query has none. They
    vary while a ranking stays the same, so they are kept, and stored, apart from the answers.
    """

    judgments: Judgments
    answers: Answers
    latencies: Mapping[str, Floats] = field(default_factory=dict)
    documents: Mapping[str, Document] = field(default_factory=dict)
    depths: Mapping[str, int] = field(default_factory=dict)
    run_id: int = UNSTORED
    started_at: datetime = EPOCH
    duration: float = 0.0
    lag: float = 0.0
    reported: Mapping[Measure, Floats] = field(default_factory=dict)

    def is_timed(self, stage: str) -> bool:
        """Whether the lag was small enough for the stage's latencies to be shown and stored."""
        if self.lag <= _HARMLESS_LAG_SECONDS:
            return True
        seconds = self.latencies.get(stage, np.zeros(0))
        seconds = seconds[~np.isnan(seconds)]
        return bool(len(seconds) and self.lag <= _HARMLESS_LAG_SHARE * seconds.mean())

    def known_latencies(self, stage: str) -> Floats:
        """All NaN unless the stage `is_timed`."""
        seconds = self.latencies[stage]
        return seconds if self.is_timed(stage) else np.full(len(seconds), np.nan)

    def reaches(self, measure: Measure) -> bool:
        """Whether the run asked for as many hits as the measure looks at."""
        depth = self.depths.get(measure.stage)
        return depth is None or measure.k is None or measure.k <= depth

    @property
    def all_empty(self) -> bool:
        """Whether the last stage returned no hit for any query, though some should have hits."""
        answers = self.answers.get(FINAL, {})
        is_intended = bool(answers) and self.judgments.expect_nothing >= answers.keys()
        return not (is_intended or any(answer.ids for answer in answers.values()))


@dataclass(frozen=True)
class History:
    """The past that a run is judged against.

    `runs` are the latest stored runs and those that rule states name, oldest first.
    `rule_states`, `faults` and `baselines`, each rule's last good run, are by `Rule.key`.
    `reference` is the run that `ageing` is measured from.
    """

    runs: tuple[Run, ...] = ()
    rule_states: Mapping[str, "RuleState"] = field(default_factory=dict)
    baselines: Mapping[str, Run] = field(default_factory=dict)
    faults: Mapping[str, "Fault"] = field(default_factory=dict)
    ageing: Ageing | None = None
    reference: Run | None = None


@dataclass(frozen=True, eq=False, repr=False)
class RunResult:
    """A run once it has been scored and judged.

    Scores follow the order of the judged queries, with NaN for a failed or skipped one. `means`
    leaves out a measure that scored no query. `failures` gives the reason for each failed query id,
    and `unavailable` says that they are too many. `notes` are caveats to show beside the scores.
    `rule_states`, and the `faults` and `diagnoses` of breached rules, are by `Rule.key`; rules of
    one fault have the same diagnosis. Only a stored run has `firing`.
    """

    run: Run
    scores: Mapping[Measure, Floats]
    means: Mapping[Measure, float]
    counts: QueryCounts
    failures: Mapping[str, str]
    unavailable: bool
    rules: tuple[tuple[Rule, RuleStatus], ...]
    notes: tuple[str, ...] = ()
    rule_states: Mapping[str, "RuleState"] = field(default_factory=dict)
    diagnoses: Mapping[str, "Diagnosis"] = field(default_factory=dict)
    faults: Mapping[str, "Fault"] = field(default_factory=dict)
    firing: tuple["Alert", ...] = ()
    ageing: Ageing | None = None

    @cached_property
    def statuses(self) -> Mapping[str, RuleStatus]:
        """By `Rule.key`."""
        return {rule.key: status for rule, status in self.rules}

    @property
    def verdict(self) -> Verdict:
        return monitor_verdict(
            self.statuses, self.counts, unavailable=self.unavailable, all_empty=self.run.all_empty
        )

    def failures_by_reason(self) -> dict[str, list[str]]:
        """The ids of the failed queries, commonest reason first."""
        by_reason = defaultdict(list)
        for query_id, reason in self.failures.items():
            by_reason[reason].append(query_id)
        return dict(sorted(by_reason.items(), key=lambda item: -len(item[1])))


def monitor_verdict(
    rules: Mapping[str, RuleStatus], counts: QueryCounts, *, unavailable: bool, all_empty: bool
) -> Verdict:
    """A monitor's status after a run, as commands, pages and the API all give it."""
    verdicts = {status.verdict for status in rules.values()}
    if unavailable or inconclusive_reason(counts, all_empty=all_empty):
        verdicts.add(Verdict.UNKNOWN)
    return worst_verdict(verdicts)


def inconclusive_reason(counts: QueryCounts, *, all_empty: bool) -> str:
    """Why a run cannot pass even if its rules do, as a latency rule does on empty answers."""
    if not counts.scored:
        return "No query was scored."
    return "Every answer is empty." if all_empty else ""


@dataclass(frozen=True)
class RunSummary:
    """A stored run in brief. The fields from `partial` on are kept for a monitor's latest run only.

    `depths` has every stage, in pipeline order, with None where its depth is not known.
    `partial` is the part of the failed count that was answered in part. `scores` are keyed by
    measure name, `latencies` by stage and `rules` by `Rule.key`. `last_success_at` is the last time
    that a run found the retriever available. `definitions` are the rules as they were judged, and
    `fingerprint` is a hash of all that their verdicts depend on.
    """

    run_id: int
    started_at: datetime
    duration: float
    counts: QueryCounts
    trigger: Trigger
    judgment_set_id: int
    depths: Mapping[str, int | None]
    partial: int = 0
    scores: Mapping[str, Distribution] = field(default_factory=dict)
    latencies: Mapping[str, Distribution] = field(default_factory=dict)
    rules: Mapping[str, RuleStatus] = field(default_factory=dict)
    last_success_at: datetime | None = None
    judgments_digest: str = ""
    definitions: Mapping[str, Rule] = field(default_factory=dict)
    fingerprint: str = ""
    notes: tuple[str, ...] = ()
    all_empty: bool = False
    failure: str = ""  # the commonest reason why queries failed

    @property
    def unavailable(self) -> bool:
        """Whether too many queries failed. Like `verdict`, it is known for the latest run only."""
        return self.last_success_at != self.started_at

    @property
    def verdict(self) -> Verdict:
        return monitor_verdict(
            self.rules, self.counts, unavailable=self.unavailable, all_empty=self.all_empty
        )
