"""The measures and rules of a first config: few rules, each for a fault of its own."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from monitor.judgments.advice import FEW_QUERIES
from monitor.judgments.parsed import Origin
from monitor.model.judgments import Judgments
from monitor.model.measure import COVERAGE, FINAL, RESULTS, WORDS, Floats, Measure
from monitor.onboarding.prober import DEPTH
from monitor.scoring.answers import scorable

# The usual number of chunks in a language model's context.
_CONTEXT = 5
_PRECISION, _NDCG = Measure("precision", 3), Measure("ndcg", DEPTH)
_RECALL, _MRR, _HIT_RATE = (Measure(kind, DEPTH) for kind in ("recall", "mrr", "hit_rate"))
_COVERAGE = Measure(COVERAGE, _CONTEXT)
_RESULTS, _WORDS = Measure(RESULTS, DEPTH), Measure(WORDS, DEPTH)
# A threshold is a floor for disasters. Judgments age, and months of ordinary change can take a
# third of a score with no fault. `no_regression` catches what is smaller.
_MARGIN = 0.5
_MORE_EMPTY = 0.15


class ProposedRule(NamedTuple):
    """A rule's expression and a comment on it. Only sure harm is critical."""

    expect: str
    comment: str
    severity: str = "warning"
    name: str | None = None


@dataclass(frozen=True)
class RulePlan:
    """What a set of queries can tell, and so what to measure and to watch.

    A reply that joins its hits into one text has no order, and is not `is_ranked`.
    """

    judgments: Judgments
    origins: frozenset[Origin]
    has_text: bool
    is_ranked: bool = True

    @property
    def is_probes(self) -> bool:
        return len(self.judgments.probes) == len(self.judgments.queries)

    @property
    def _has_ids(self) -> bool:
        return any(map(self.judgments.relevant, self.judgments.query_ids))

    @property
    def _has_passages(self) -> bool:
        return self.has_text and bool(self.judgments.passages)

    @property
    def _is_mostly_unjudged(self) -> bool:
        """Clicks count as that too, as they judge only what was shown and often seen."""
        return Origin.CLICKS in self.origins or scorable(self.judgments).mean() < 0.5

    @property
    def measures(self) -> tuple[Measure, ...]:
        if self._has_passages and not (self.is_ranked or self._has_ids):
            return _COVERAGE, Measure(WORDS, _CONTEXT)
        if self.is_probes:
            return _HIT_RATE, _MRR
        by_text = [Measure(kind, _CONTEXT) for kind in ("recall", "mrr", WORDS)]
        return (
            *([_COVERAGE] if self._has_passages else []),
            *([_PRECISION, _RECALL, _MRR, _NDCG] if self._has_ids else []),
            # Coverage is blind to the order of the hits, which nDCG guards.
            *([*by_text, _NDCG] if self._has_passages and not self._has_ids else []),
            *([_RESULTS] if self._is_mostly_unjudged else []),
            *([_WORDS] if self._is_mostly_unjudged and self.has_text else []),
        )

    def of_earlier_stage(self, stage: str) -> Measure:
        """What shows whether a stage hands on enough."""
        return (_RECALL if scorable(self.judgments).any() else _RESULTS)._replace(stage=stage)

    def rules(
        self, scores: Mapping[Measure, Floats], maybe_last: tuple[str, ...] = ()
    ) -> Iterator[ProposedRule]:
        """`scores` are today's. `maybe_last` are the stages that could as well be the last."""
        # A rule must allow for the failed queries, as if they scored 0.
        today = {m: np.nan_to_num(v[scorable(self.judgments, m)]) for m, v in scores.items()}
        yield from self._thresholds(today)
        for stage in (FINAL, *maybe_last):
            for measure in self._watched():
                expect = f"no_regression({measure._replace(stage=stage)})"
                rule = ProposedRule(expect, "a fall from the normal scores")
                is_main = self.is_probes and stage == FINAL
                yield rule._replace(name="probes-rank", severity="critical") if is_main else rule
        if self.is_probes or self._is_mostly_unjudged:
            yield ProposedRule("no_regression", "lost documents, and answers far from normal")
        yield ProposedRule("stays_fresh", "an index that stops taking documents, or is an old one")
        yield ProposedRule("share(retries > 0) <= 5%", "failures that retries hide")

    def _watched(self) -> list[Measure]:
        if self.is_probes and _MRR in self.measures:
            return [_MRR]
        if self._is_mostly_unjudged and scorable(self.judgments).sum() < FEW_QUERIES:
            return []
        return [measure for measure in (_NDCG, _COVERAGE) if measure in self.measures]

    def _thresholds(self, today: Mapping[Measure, Floats]) -> Iterator[ProposedRule]:
        if not self._is_mostly_unjudged:
            leads = (m for m in (_HIT_RATE, _COVERAGE, _PRECISION, _RECALL) if m in today)
            if lead := next((measure for measure in leads if today[measure].any()), None):
                name = "probes-found" if self.is_probes else None
                yield _floor(lead, today[lead].mean())._replace(name=name)
            return
        empty = today[_RESULTS] < 1
        # Always room for one more query, however few there are.
        allowed = math.ceil(100 * (empty.mean() + max(_MORE_EMPTY, 1 / len(empty))) - 1e-9)
        comment = f"no results: {empty.mean():.0%} today"
        yield ProposedRule(f"share({_RESULTS} < 1) <= {min(allowed, 99)}%", comment, "critical")
        if _WORDS in today and today[_WORDS].any():
            yield _floor(_WORDS, today[_WORDS].mean())


def _floor(measure: Measure, today: float) -> ProposedRule:
    """A threshold under today's value, rounded down to two significant digits."""
    eased = today * (1 - _MARGIN)
    digits = 1 - math.floor(math.log10(eased))
    floor = math.floor(eased * 10**digits + 1e-9) / 10**digits
    shown = f"{today:,.0f}" if today > 10 else f"{today:.3f}"
    return ProposedRule(
        f"{measure} >= {floor:.{max(digits, 0)}f}", f"a floor for disasters; {shown} today"
    )
