"""A first config: today's scores, and the YAML with rules that they pass."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import chain
from textwrap import wrap
from time import perf_counter
from typing import Any

import numpy as np

from monitor.files.yaml_file import flow
from monitor.model.alert import AlertPolicy
from monitor.model.answer import Outcome
from monitor.model.errors import InputError
from monitor.model.judgments import Judgments
from monitor.model.measure import FINAL, FORBIDDEN, Floats, Measure
from monitor.model.run import Run
from monitor.model.schedule import Every
from monitor.model.spot_check import SpotPlan, requests_per_month
from monitor.onboarding.discovery import Discovery
from monitor.onboarding.first_rules import ProposedRule, RulePlan
from monitor.onboarding.prober import DEPTH, Prober
from monitor.onboarding.probes import CAUTION
from monitor.onboarding.target import Section
from monitor.replay import Replayer, Stage
from monitor.retrievers.reading import DerivedSettings
from monitor.scoring.answers import score_answers
from monitor.scoring.notes import answer_notes
from monitor.text import counted, format_duration

_INTERVALS = tuple(timedelta(hours=hours) for hours in (1, 6, 24))
# A run should take at most this share of its interval, so that a slow day misses no deadline.
_RUN_SHARE = 0.25
_SPOT_CHECKS_PER_RUN = 12
_KEY_ORDER = (
    *("type", "url", "index", "collection", "namespace", "tool"),
    *("auth", "headers", "params", "body", "args"),
)
_COMMENTS = {
    "body": "should match what your application sends",
    "params": "should match what your application sends",
    "until": "the stream is read up to this event",
    "hits": "the list of results in the reply",
    "id": "inside each result",
    "document": "results are chunks; this gives the judged document",
    "show": "kept with each document, for pages and diagnoses",
}


@dataclass(frozen=True)
class FirstRun:
    """One pass over the queries, and the schedule that its duration allows."""

    run: Run
    every: timedelta
    batch_size: int

    @property
    def queries(self) -> int:
        return len(self.run.judgments.queries)

    @property
    def spot_check(self) -> SpotPlan:
        return SpotPlan(Every(self.every / _SPOT_CHECKS_PER_RUN))

    def per_month(self, batch_size: int = 1) -> int:
        """The searches or, with a `batch_size`, the requests that hold them."""
        runs_per_day = timedelta(days=1) / self.every
        return requests_per_month(runs_per_day, self.spot_check, self.queries, batch_size)

    def only(self, judgments: Judgments) -> "FirstRun":
        """The same pass, for fewer of its queries."""
        return replace(self, run=replace(self.run, judgments=judgments))

    def scores(self, plan: RulePlan) -> dict[Measure, Floats]:
        return score_answers(plan.judgments, self.run.answers, plan.measures)

    def flagged(self, found: Discovery, plan: RulePlan) -> dict[str, int]:
        """Each flag that is worth a `never`, with the number of hits that it marks today."""
        names = [*found.flags, *([FORBIDDEN] if plan.judgments.lists_forbidden else [])]
        scores = score_answers(plan.judgments, self.run.answers, map(Measure, names))
        return {m.kind: int(np.nansum(v)) for m, v in scores.items() if not np.isnan(v).all()}

    def notes(self, found: Discovery, plan: RulePlan) -> list[str]:
        notes = answer_notes(plan.judgments, self.run.answers, plan.measures)
        left_out = (
            f"Today `{found.flags.get(name, name)}` marks {counted(count, 'hit')}, so "
            f"never({name}) was left out. Check that this is no leak."
            for name, count in self.flagged(found, plan).items()
            if count
        )
        return [*notes, *left_out, *filter(None, [_failures(self.run)[1]])]


async def measure_today(
    prober: Prober, found: Discovery, progress: Callable[[int], None] | None
) -> FirstRun:
    """Runs every query once. Raises `InputError` if too many fail."""
    judgments, settings, began = prober.judgments, prober.build(found.retriever), perf_counter()
    names = [*list(found.stages)[:-1], FINAL]
    stages = [
        Stage(name, DerivedSettings(**section) if "from" in section else settings, DEPTH)
        for name, section in zip(names, found.stages.values(), strict=True)
    ]
    stages[-1] = stages[-1]._replace(flags=found.flags)
    async with Replayer(stages, prober.secrets) as replayer:
        run = await replayer.replay(judgments, _INTERVALS[-1] * _RUN_SHARE, progress)
    took = timedelta(seconds=perf_counter() - began)
    failed, why = _failures(run)
    if failed > max(1, AlertPolicy().max_failed * len(judgments.queries)):
        raise InputError(
            " ".join([f"{why}. Fix that first; these scores would mislead.", *found.doubts])
        )
    every = next((every for every in _INTERVALS if took <= every * _RUN_SHARE), _INTERVALS[-1])
    return FirstRun(run, every, settings.batch_size)


def _failures(run: Run) -> tuple[int, str]:
    """How many queries failed at the last stage, and a sentence on them."""
    reasons = Counter(a.reason for a in run.answers[FINAL].values() if a.outcome != Outcome.OK)
    if not reasons:
        return 0, ""
    failed = f"{reasons.total()} of {len(run.judgments.queries)} queries failed"
    return reasons.total(), f"{failed}, most with: {reasons.most_common(1)[0][0]}"


def draft_config(
    config_id: str, name: str, judgments: Any, found: Discovery, first_run: FirstRun, plan: RulePlan
) -> str:
    """The config as YAML, with comments."""
    *earlier, _ = found.stages
    measures = [*dict.fromkeys(plan.measures), *map(plan.of_earlier_stage, earlier)]
    spot_every = format_duration(first_run.spot_check.schedule.interval)
    clean = [name for name, count in first_run.flagged(found, plan).items() if not count]
    flags = [
        f"      {flow(name)}: {flow(found.flags[name])}" for name in clean if name in found.flags
    ]
    rules = [
        *plan.rules(first_run.scores(plan), found.maybe_last),
        *(ProposedRule(f"never({name})", "pages on one such hit", "critical") for name in clean),
    ]
    lines = [
        "# Written by `retrieval-monitor init`. Check edits with `retrieval-monitor validate`.",
        _commented(f"id: {flow(config_id)}", "tells it from others on the same database"),
        _commented("retention: 90d", "older runs are deleted"),
        "monitors:",
        f"  - name: {flow(name)}",
        _commented(
            f"    every: {format_duration(first_run.every)}",
            f"with the spot checks, {first_run.per_month():,} searches a month",
        ),
        _commented(
            f"    spot_check: {{every: {spot_every}, queries: {first_run.spot_check.queries:.0%}}}",
            "starts a run if their answers have changed",
        ),
        *([f"    # {CAUTION}"] if plan.is_probes else []),
        f"    judgments: {flow(judgments)}",
        *_retriever_lines(found),
        f"    measures: [{', '.join(map(str, measures))}]",
        *([_commented("    flags:", "tests of each hit"), *flags] if flags else []),
        "    rules:",
        "      # Set `severity: critical` on the rules that should page.",
        *chain(*map(_rule_lines, rules)),
        "",
        "# Nobody is told of a breach until there is a receiver:",
        "# alerts:",
        '#   - {type: slack, url: "${SLACK_WEBHOOK_URL}"}',
    ]
    return "\n".join(lines) + "\n"


def _rule_lines(rule: ProposedRule) -> Iterator[str]:
    yield _commented(f"      - expect: {rule.expect}", rule.comment)
    if rule.name:
        yield f"        name: {rule.name}"
    yield f"        severity: {rule.severity}"


def _retriever_lines(found: Discovery) -> Iterator[str]:
    for doubt in found.doubts:
        yield from wrap(doubt, 100, initial_indent="    # ", subsequent_indent="    # ")
    if len(found.stages) == 1:
        yield "    retriever:"
        yield from _section_lines(found.retriever, "      ")
        return
    yield _commented("    stages:", "first to last; a rule with no prefix watches the last")
    for name, section in found.stages.items():
        yield f"      {flow(name)}:"
        yield from _section_lines(section, "        ")


def _section_lines(section: Section, indent: str) -> Iterator[str]:
    for key in dict.fromkeys([*_KEY_ORDER, *section]):
        if key in section:
            yield _commented(f"{indent}{key}: {flow(section[key])}", _COMMENTS.get(key))


def _commented(line: str, comment: str | None) -> str:
    return f"{line:<46}  # {comment}" if comment else line
