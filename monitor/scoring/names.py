"""Measures as people type them."""

import re
from difflib import get_close_matches

from monitor.model.measures import FINAL, LATENCY, Measure
from monitor.scoring.measures import FORMULAS

KINDS = tuple(FORMULAS)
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
}
_NAME = re.compile(r"(?:(?P<stage>[^@]+)\.(?=[^\W\d]))?(?P<kind>[^@]*?)(?:\s*@\s*(?P<k>.*))?", re.S)
_TRAILING_K = re.compile(r"(?P<kind>.+?)(?:[-_. ]*at)?[-_. ]*(?P<k>[0-9]+)")
_LONGEST = 200


def parse_measure(text: str, *, latency: bool = False) -> Measure:
    """Reads `[stage.]kind[@k]`, or raises ValueError. With `latency`, that is a measure too."""
    parts = _NAME.fullmatch(text.strip()) if len(text) <= _LONGEST else None
    if parts is None:
        raise ValueError(f"a measure's name has at most {_LONGEST} characters, as in precision@3")
    stage, typed = parts["stage"] or FINAL, parts["kind"].lower()
    kind = _ALIASES.get(typed, typed)
    if kind == LATENCY:
        if not latency:
            raise ValueError("latency is not a ranking measure; use a rule: p95(latency) <= 300ms")
        if parts["k"] is not None:
            raise ValueError("latency takes no @k")
    elif kind not in KINDS:
        known = (*KINDS, LATENCY) if latency else KINDS
        raise ValueError(f"unknown measure {text.strip()!r}; {_hint(typed, parts, known)}")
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
    nearest = get_close_matches(typed, spellings, n=1)
    if not nearest:
        return f"the measures are {', '.join(known)}"
    depth = int(k) if k and k.isdecimal() else None
    return f"did you mean {Measure(spellings[nearest[0]], depth, parts['stage'] or FINAL)}?"
