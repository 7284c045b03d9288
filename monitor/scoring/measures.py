"""The arithmetic of each measure, for all queries at once. Definitions are trec_eval's."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property

import numpy as np

from monitor.model.measure import (
    COUNTS,
    COVERAGE,
    FINAL,
    FORBIDDEN,
    LATENCY,
    REPORTED,
    SCORES,
    Floats,
    Measure,
)
from monitor.scoring.index import Hits, Index, Ints
from monitor.text import closest

_TINY = np.finfo(np.float64).tiny


class _TopK:
    """The top `k` of every ranking, with the counts that several measures share.

    `slots` is k, however few hits came back; without k, it is the length of the ranking.
    """

    def __init__(self, index: Index, judged: Hits, relevant: Hits, k: int | None) -> None:
        self.index, self.k = index, k
        self._judged, self._relevant = judged, relevant
        self.wanted = index.relevant_count
        self.slots = judged.returned if k is None else k

    @cached_property
    def found(self) -> Floats:
        hits, k = self._relevant, self.k
        return hits.total(None if k is None or k >= hits.deepest else hits.rank <= k)

    @property
    def judged(self) -> Hits:
        return self._judged.top(self.k)

    @property
    def relevant(self) -> Hits:
        return self._relevant.top(self.k)


def _ratio(part: Floats, whole: Floats | Ints | int) -> Floats:
    """Where the whole is 0 so is the part, and the ratio is 0."""
    ratio: Floats = part / np.maximum(whole, _TINY)
    return ratio


def _precision(top: _TopK) -> Floats:
    return _ratio(top.found, top.slots)


def _recall(top: _TopK) -> Floats:
    return _ratio(top.found, top.wanted)


def _f1(top: _TopK) -> Floats:
    return _ratio(2 * top.found, top.slots + top.wanted)


def _capped_precision(top: _TopK) -> Floats:
    return _ratio(top.found, np.minimum(top.slots, top.wanted))


def _hit_rate(top: _TopK) -> Floats:
    return np.minimum(top.found, 1)


def _reciprocal_rank(top: _TopK) -> Floats:
    hits, best = top.relevant, np.zeros(len(top.wanted))
    np.maximum.at(best, hits.query, 1 / hits.rank)
    return best


def _average_precision(top: _TopK) -> Floats:
    """Over all relevant documents, also when k is smaller than their number."""
    hits = top.relevant
    return _ratio(hits.total(hits.ordinals() / hits.rank), top.wanted)


def _ndcg(top: _TopK, exponential: bool = False) -> Floats:
    """The ideal ranking draws on all judgments. Gains do not depend on `relevant_from`."""
    gain = top.index.discounted_gain(top.judged, exponential)
    return _ratio(gain, top.index.best_gain(top.k, exponential))


def _judged(top: _TopK) -> Floats:
    """Of the hits returned, so that a short answer does not look unjudged."""
    hits = top.judged
    return _ratio(hits.total(), np.minimum(top.slots, hits.returned))


def _r_precision(top: _TopK) -> Floats:
    hits = top.relevant
    return _ratio(hits.only(hits.rank <= top.wanted[hits.query]).total(), top.wanted)


def _bpref(top: _TopK) -> Floats:
    """Each relevant hit loses credit for the documents above it that were judged not relevant."""
    index, judged, hits = top.index, top.judged, top.relevant
    counted = judged.only(index.relevant[judged.entry] | index.rejected[judged.entry])
    above = counted.ordinals()[index.relevant[counted.entry]] - hits.ordinals()
    most = np.minimum(top.wanted, index.count(index.rejected))[hits.query]
    return _ratio(hits.total(1 - _ratio(np.minimum(above, most), most)), top.wanted)


FORMULAS: Mapping[str, Callable[[_TopK], Floats]] = {
    "precision": _precision,
    "recall": _recall,
    "f1": _f1,
    "mrr": _reciprocal_rank,
    "map": _average_precision,
    "ndcg": _ndcg,
    "ndcg_exp": lambda top: _ndcg(top, exponential=True),
    "hit_rate": _hit_rate,
    "judged": _judged,
    "capped_precision": _capped_precision,
    "r_precision": _r_precision,
    "bpref": _bpref,
}
_GRADED = ("ndcg", "ndcg_exp")


def score_rankings(
    index: Index, rankings: Sequence[Sequence[str]], measures: Sequence[Measure]
) -> dict[Measure, Floats]:
    """Each measure for each query, given the queries' rankings in the index's order."""
    depths = {measure.k for measure in measures}
    hits = index.join(rankings, None if None in depths else max(filter(None, depths), default=0))
    relevant = hits.only(index.relevant[hits.entry])
    tops = {k: _TopK(index, hits, relevant, k) for k in depths}
    return {measure: FORMULAS[measure.kind](tops[measure.k]) for measure in measures}


def best_scores(index: Index, measure: Measure) -> Floats:
    """What a perfect ranking would score on each query."""
    relevant = index.ideal.only(index.relevant[index.ideal.entry])
    relevant = relevant._replace(returned=index.relevant_count.astype(np.intp))
    judged = index.ideal if measure.kind in _GRADED else relevant
    return FORMULAS[measure.kind](_TopK(index, judged, relevant, measure.k))


KINDS = tuple(FORMULAS)
_ALL_KINDS = (*SCORES, *COUNTS, FORBIDDEN)
DEEPEST = 1_000_000
_ALIASES = {"p": "precision", "r": "recall", "rr": "mrr", "ap": "map"}
# Other tools' names. They only prompt a suggestion, since definitions may differ.
_ELSEWHERE = {
    "success": "hit_rate",
    "hits": "hit_rate",
    "accuracy": "hit_rate",
    "recip_rank": "mrr",
    "mean_reciprocal_rank": "mrr",
    "average_precision": "map",
    "map_cut": "map",
    "ndcg_cut": "ndcg",
    "ndcg_burges": "ndcg_exp",
    "rprec": "r_precision",
    "r_cap": "capped_precision",
    "context_recall": COVERAGE,
}
_NAME = re.compile(r"(?:(?P<stage>[^@]+)\.(?=[^\W\d]))?(?P<kind>[^@]*?)(?:\s*@\s*(?P<k>.*))?", re.S)
_TRAILING_K = re.compile(r"(?P<kind>.+?)(?:[-_. ]*at)?[-_. ]*(?P<k>[0-9]+)")
_LONGEST = 200


def check_flag_name(name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,49}", name):
        raise ValueError(
            "a flag's name starts with a letter, and takes up to 50 lower-case letters, digits, "
            "- and _"
        )
    if name in (*_ALIASES, FORBIDDEN) or not Measure(name).is_flag:
        raise ValueError(f"`{name}` is a measure already; give the flag another name")


def parse_measure(
    text: str, flags: Collection[str] | None = None, *, latency: bool = False
) -> Measure:
    """Reads `[stage.]kind[@k]`, or raises ValueError. With `latency`, that is a measure too.

    Give a monitor's `flags`, even if it has none, to allow the measures that need its replies.
    """
    kinds = _ALL_KINDS if flags is None else (*_ALL_KINDS, *REPORTED, *flags)
    parts = _NAME.fullmatch(text.strip()) if len(text) <= _LONGEST else None
    if parts is None:
        raise ValueError(f"a measure's name has at most {_LONGEST} characters, as in precision@3")
    stage, typed = parts["stage"] or FINAL, parts["kind"].lower()
    kind = _ALIASES.get(typed, typed)
    if kind == LATENCY:
        if not latency:
            raise ValueError("latency is not a ranking measure; use a rule: p95(latency) <= 300ms")
    elif kind not in kinds:
        known = (*kinds, LATENCY) if latency else kinds
        raise ValueError(f"unknown measure {text.strip()!r}; {_hint(typed, parts, known)}")
    if parts["k"] is not None and not Measure(kind).takes_k:
        raise ValueError(f"{kind} takes no @k")
    return Measure(kind, _cut_off(parts["k"], kind), stage)


def _cut_off(text: str | None, kind: str) -> int | None:
    if text is None:
        return None
    if not (text.isdecimal() and 1 <= int(text) <= DEEPEST):
        raise ValueError(
            f"after @ comes a whole number from 1 to {DEEPEST:,}, as in {kind}@10, not {text!r}"
        )
    return int(text)


def _hint(typed: str, parts: re.Match[str], known: tuple[str, ...]) -> str:
    k = parts["k"]
    if k is None and (split := _TRAILING_K.fullmatch(typed)):
        typed, k = split["kind"], split["k"]
    spellings = {kind: kind for kind in known} | _ALIASES | _ELSEWHERE
    nearest = closest(typed, spellings, cutoff=0.6)
    if not nearest:
        return f"the measures are {', '.join(known)}"
    depth = int(k) if k and k.isdecimal() else None
    return f"did you mean {Measure(spellings[nearest], depth, parts['stage'] or FINAL)}?"
