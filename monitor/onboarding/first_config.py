"""A first config: today's scores, rules that they pass, and its YAML."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from textwrap import wrap
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from monitor.model.alert import AlertPolicy
from monitor.model.errors import InputError
from monitor.model.rule import FINAL, Measure
from monitor.model.run import Floats, Outcome
from monitor.onboarding.discovery import Discovery
from monitor.onboarding.prober import DEPTH, Prober
from monitor.onboarding.target import Section
from monitor.replay import Replayer, Stage
from monitor.retrievers.reading import DerivedSettings
from monitor.scoring.answers import scorable, score_answers
from monitor.scoring.notes import answer_notes
from monitor.text import format_duration

PRECISION = Measure("precision", 3)
RECALL = Measure("recall", DEPTH)
MRR = Measure("mrr", DEPTH)
NDCG = Measure("ndcg", DEPTH)
MEASURES = (PRECISION, RECALL, MRR, NDCG)

_MARGIN = 0.05
# Under a third, precision@3 is 0.
_FLOOR = 0.3
_INTERVALS = tuple(timedelta(minutes=minutes) for minutes in (5, 15, 60, 360, 1440))
# A run should take at most this share of its interval, so that a slow day misses no deadline.
_RUN_SHARE = 0.25
_MONTH = timedelta(days=30)
# Text that every YAML reader takes as text. All else is written as JSON, which is YAML too.
_PLAIN = re.compile(r"(?!(?i:true|false|null|yes|no|on|off|y|n)$)[A-Za-z_][\w./-]*", re.ASCII)
_KEY_ORDER = (
    "type",
    "url",
    "index",
    "collection",
    "namespace",
    "auth",
    "headers",
    "params",
    "body",
)
_COMMENTS = {
    "body": "should match what your application sends",
    "params": "should match what your application sends",
    "hits": "the list of results in the reply",
    "id": "inside each result",
    "document": "results are chunks; this gives the judged document",
}


class ProposedRule(NamedTuple):
    """A rule's expression, and a comment with today's value."""

    expect: str
    today: str


@dataclass(frozen=True)
class FirstRun:
    """Today's scores of the last stage, and the schedule that the run's duration allows.

    `pessimistic` scores the failed queries as 0, as a rule must allow for.
    """

    scores: Mapping[Measure, Floats]
    pessimistic: Mapping[Measure, Floats]
    notes: tuple[str, ...]
    every: timedelta
    queries: int
    batch_size: int

    @property
    def searches_per_month(self) -> int:
        return self.queries * (_MONTH // self.every)

    @property
    def requests_per_month(self) -> int:
        return math.ceil(self.queries / self.batch_size) * (_MONTH // self.every)

    def rules(self) -> list[ProposedRule]:
        """Thresholds just under today's scores."""
        means = {measure: self.pessimistic[measure].mean() for measure in (PRECISION, RECALL)}
        rules = [
            ProposedRule(f"{measure} >= {_just_under(today)}", f"{today:.3f} today")
            for measure, today in means.items()
            if today > 0
        ]
        low = self.pessimistic[PRECISION] < _FLOOR
        # Always room for one more query, however few there are.
        allowed = math.ceil(100 * (low.mean() + max(_MARGIN, 1 / len(low))) - 1e-9)
        if allowed < 100:
            today_share = f"nothing relevant in the top 3: {low.mean():.0%} today"
            rules.append(ProposedRule(f"share({PRECISION} < {_FLOOR}) <= {allowed}%", today_share))
        return rules


def _just_under(value: float) -> str:
    """Rounded down to two significant digits."""
    eased = value * (1 - _MARGIN)
    digits = 1 - math.floor(math.log10(eased))
    return f"{math.floor(eased * 10**digits + 1e-9) / 10**digits:.{digits}f}"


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
    async with Replayer(stages, prober.secrets) as replayer:
        run = await replayer.replay(judgments, _INTERVALS[-1] * _RUN_SHARE, progress)
    took = timedelta(seconds=perf_counter() - began)
    notes = answer_notes(judgments, run.answers, MEASURES)
    reasons = Counter(a.reason for a in run.answers[FINAL].values() if a.outcome != Outcome.OK)
    if reasons:
        failed = f"{reasons.total()} of {len(judgments.queries)} queries failed"
        notes += (f"{failed}, most with: {reasons.most_common(1)[0][0]}",)
        if reasons.total() > max(1, AlertPolicy().max_failed * len(judgments.queries)):
            raise InputError(f"{notes[-1]}. Fix that first; these scores would mislead")
    scores = score_answers(judgments, run.answers, MEASURES)
    return FirstRun(
        scores=scores,
        pessimistic={m: np.nan_to_num(v[scorable(judgments)]) for m, v in scores.items()},
        notes=notes,
        every=next((every for every in _INTERVALS if took <= every * _RUN_SHARE), _INTERVALS[-1]),
        queries=len(judgments.queries),
        batch_size=settings.batch_size,
    )


def draft_config(name: str, judgments: Any, found: Discovery, first_run: FirstRun) -> str:
    """The config as YAML, with comments."""
    *earlier, _ = found.stages
    measures = [*MEASURES, *(RECALL._replace(stage=stage) for stage in earlier)]
    lines = [
        "# Written by `retrieval-monitor init`. Check edits with `retrieval-monitor validate`.",
        "monitors:",
        f"  - name: {_flow(name)}",
        _commented(
            f"    every: {format_duration(first_run.every)}",
            f"{first_run.searches_per_month:,} searches a month",
        ),
        f"    judgments: {_flow(judgments)}",
        *_retriever_lines(found),
        f"    measures: [{', '.join(map(str, measures))}]",
        "    rules:",
        "      # Just under today's values. Remove `severity` from a rule to make it critical.",
    ]
    for rule in first_run.rules():
        lines += [
            _commented(f"      - expect: {rule.expect}", rule.today),
            "        severity: warning",
        ]
    lines += [
        "      # Learns from stored runs. Meanwhile `check` exits 3, and 0 with `--record`.",
        *(f"      - no_regression({NDCG._replace(stage=s)})" for s in (FINAL, *found.maybe_last)),
        "",
        "# Nobody is told of a breach until there is a receiver:",
        "# alerts:",
        '#   - {type: slack, url: "${SLACK_WEBHOOK_URL}"}',
    ]
    return "\n".join(lines) + "\n"


def _retriever_lines(found: Discovery) -> Iterator[str]:
    for doubt in found.doubts:
        yield from wrap(doubt, 100, initial_indent="    # ", subsequent_indent="    # ")
    if len(found.stages) == 1:
        yield "    retriever:"
        yield from _section_lines(found.retriever, "      ")
        return
    yield _commented("    stages:", "first to last; a rule with no prefix watches the last")
    for name, section in found.stages.items():
        yield f"      {_flow(name)}:"
        yield from _section_lines(section, "        ")


def _section_lines(section: Section, indent: str) -> Iterator[str]:
    for key in dict.fromkeys([*_KEY_ORDER, *section]):
        if key in section:
            yield _commented(f"{indent}{key}: {_flow(section[key])}", _COMMENTS.get(key))


def _commented(line: str, comment: str | None) -> str:
    return f"{line:<46}  # {comment}" if comment else line


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=not str(value).isprintable())
