"""The rule language: `precision@3 >= 0.9`, `share(precision@5 < 0.5) <= 10%` and the like."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from decimal import Decimal
from typing import cast

from monitor.model.measure import (
    DUPLICATES,
    FORBIDDEN,
    LATENCY,
    OVERLAP,
    RETRIES,
    TOP_SCORE,
    Measure,
)
from monitor.model.rule import Bound, Expectation, Operator, Statistic
from monitor.scoring.measures import parse_measure
from monitor.text import closest, did_you_mean, parse_duration

_LONGEST = 300
_SYMBOLS = str.maketrans({"≥": ">=", "≤": "<=", "⩾": ">=", "⩽": "<="})
_CALL = re.compile(r"(?P<function>[\w. -]*?) ?\((?P<inside>[^()]*)\)(?P<rest>[^()]*)")
_BARE = re.compile(r"(?P<word>no_regression|stays_fresh)(?: ?\( ?\))?(?P<rest> ?[<>=].*)?")
_COMPARISON = re.compile(r"(?P<left>[^<>=!]*)(?P<operator>[<>=!][<>=! ]*)(?P<right>.*)")
_PERCENTILE = re.compile(r"p([0-9]+(?:\.[0-9]+)?)")
_NUMBER = re.compile(r"(?P<digits>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e-[0-9]{1,2})?) ?(?P<percent>%?)")
_FUNCTIONS = {s.value: s for s in Statistic if s is not Statistic.PERCENTILE}
_OTHER_WORDS = {"avg": "mean", "average": "mean", "fraction": "share", "percentile": "p95"}
_OPERATORS = (">=", ">", "<=", "<")


def parse_expectation(text: str, flags: Collection[str] = ()) -> Expectation:
    """Reads a rule's expression, or raises a ValueError that says how to fix it."""
    if len(text) > _LONGEST:
        raise ValueError(f"a rule has at most {_LONGEST} characters, as in precision@3 >= 0.9")
    text = " ".join(text.translate(_SYMBOLS).split())
    if not text:
        raise ValueError("the rule is empty; write one such as precision@3 >= 0.9")
    if re.search(r"[<>=].* (and|or|&&|\|\|) ", text, re.IGNORECASE):
        raise ValueError("a rule makes one comparison; write a rule for each")
    if bare := _BARE.fullmatch(text.lower()):
        if bare["rest"]:
            raise ValueError(f"{bare['word']} takes no threshold; write it alone")
        return Expectation(Statistic(bare["word"]), Measure(OVERLAP))
    if call := _CALL.fullmatch(text):
        return _parse_call(call["function"].lower(), call["inside"], call["rest"].strip(), flags)
    if "(" in text or ")" in text:
        raise ValueError("brackets go once around a measure, as in median(ndcg@10) >= 0.5")
    return Expectation(Statistic.MEAN, *_parse_comparison(text, flags))


def default_name(expect: Expectation, by: str | None, where: Mapping[str, Sequence[str]]) -> str:
    """The name of an unnamed rule. Neither its threshold nor the order of `where` alters it."""
    name = expect.subject if by is None else f"{expect.subject} by {by}"
    tests = [f"{field}={'|'.join(sorted(set(where[field])))}" for field in sorted(where)]
    return f"{name} where {', '.join(tests)}" if tests else name


def _parse_call(function: str, inside: str, rest: str, flags: Collection[str]) -> Expectation:
    statistic, percentile = _parse_function(function)
    if statistic is Statistic.STAYS_FRESH:
        raise ValueError("stays_fresh takes no measure; write it alone")
    if statistic is Statistic.NEVER:
        return _parse_never(inside.strip(), rest, flags)
    if statistic is Statistic.SHARE:
        if not _COMPARISON.fullmatch(inside):
            raise ValueError("share needs a floor inside, as in share(precision@5 < 0.5) <= 10%")
        measure, floor = _parse_comparison(inside, flags)
        threshold = _parse_bound(rest, f"share({inside})", "<= 10%")
        return Expectation(statistic, measure, threshold, floor=floor)
    if _COMPARISON.fullmatch(inside):
        raise ValueError(f"only a measure goes inside {function}(...), as in {function}(ndcg@10)")
    measure = parse_measure(inside, flags, latency=True)
    if statistic is not Statistic.NO_REGRESSION:
        threshold = _parse_measure_bound(rest, f"{function}({measure})", measure)
        return Expectation(statistic, measure, threshold, percentile)
    if measure.kind == LATENCY:
        raise ValueError("no_regression is for ranking measures; write p95(latency) <= 300ms")
    if measure.is_count:
        raise ValueError(
            f"more {measure.kind} are not always better; write no_regression alone, which watches "
            "for short answers, duplicates and missing text, or a threshold such as "
            f"{measure} {_count_example(measure)}"
        )
    if rest:
        raise ValueError(f"no_regression takes no threshold; write no_regression({measure})")
    return Expectation(statistic, measure)


def _parse_never(inside: str, rest: str, flags: Collection[str]) -> Expectation:
    name = inside.partition("@")[0].rpartition(".")[2].lower()
    if name not in (known := [*flags, FORBIDDEN]):
        hint = did_you_mean(name, known)
        raise ValueError(f"never takes `forbidden` or a name from the monitor's `flags`; {hint}")
    measure = parse_measure(inside, flags)
    if measure.k or rest:
        raise ValueError(
            f"never allows no hit at any rank; write never({name}) alone, or a threshold such as "
            f"max({name}@{measure.k or 10}) <= 0"
        )
    return Expectation(Statistic.NEVER, measure, Bound("<=", 0))


def _parse_function(name: str) -> tuple[Statistic, float | None]:
    if name in _FUNCTIONS:
        return _FUNCTIONS[name], None
    if percentile := _PERCENTILE.fullmatch(name):
        if not 0 < float(percentile[1]) < 100:
            raise ValueError(
                "a percentile lies between p0 and p100, as in p99.9; or use min or max"
            )
        return Statistic.PERCENTILE, float(percentile[1])
    nearest = closest(name, [*_FUNCTIONS, *_OTHER_WORDS], cutoff=0.6)
    hint = (
        f"did you mean {_OTHER_WORDS.get(nearest, nearest)}?"
        if nearest
        else f"the functions are {', '.join(_FUNCTIONS)} and percentiles such as p95"
    )
    raise ValueError(f"unknown function {name!r}; {hint}")


def _parse_comparison(text: str, flags: Collection[str]) -> tuple[Measure, Bound]:
    parts = _COMPARISON.fullmatch(text)
    left = parts["left"] if parts else text.strip().partition(" ")[0]
    if not left.strip() or _NUMBER.fullmatch(left.strip()):
        raise ValueError("the measure comes first, as in precision@3 >= 0.9")
    measure = parse_measure(left, flags, latency=True)
    rest = text[len(left) :] if parts else ""
    return measure, _parse_measure_bound(rest, str(measure), measure)


def _parse_measure_bound(text: str, subject: str, measure: Measure) -> Bound:
    if measure.kind == LATENCY:
        return _parse_bound(text, subject, "<= 300ms", _parse_seconds)
    if measure.kind == TOP_SCORE:
        return _parse_bound(text, subject, ">= 0.5", _parse_signed)
    if measure.is_count:
        return _parse_bound(text, subject, _count_example(measure), _parse_count)
    return _parse_bound(text, subject, ">= 0.9")


def _count_example(measure: Measure) -> str:
    return "<= 0.1" if measure.is_flag or measure.kind in (DUPLICATES, RETRIES) else ">= 5"


def _parse_bound(
    text: str, subject: str, example: str, parse: Callable[[str], float] | None = None
) -> Bound:
    parts = _COMPARISON.fullmatch(text)
    if not parts or parts["left"] or not parts["right"].strip():
        raise ValueError(f"{subject} needs a comparison and a threshold, as in {subject} {example}")
    operator, number = parts["operator"].replace(" ", ""), parts["right"].strip()
    if operator not in _OPERATORS:
        meant = {"=>": ">=", "=<": "<="}.get(operator)
        hint = f"did you mean {meant}?" if meant else "compare with >=, >, <= or <"
        raise ValueError(f"{operator} is not a comparison that rules make; {hint}")
    if clause := re.search(r" (by|where) ", number, re.IGNORECASE):
        key = clause[1].lower()
        raise ValueError(f"{key} is a key of its own; write {{expect: ..., {key}: ...}}")
    value = (parse or _parse_ratio)(number)
    if (operator, value) == ("<", 0) or (not parse and (operator, value) == (">", 1)):
        raise ValueError(f"nothing is {operator} {number}; did you mean {operator}= {number}?")
    return Bound(cast(Operator, operator), value)


def _parse_ratio(text: str) -> float:
    number = _NUMBER.fullmatch(text.lower())
    if number is None:
        if re.fullmatch(r"[0-9]+,[0-9]+ ?%?", text):
            raise ValueError(f"decimals take a point; did you mean {text.replace(',', '.')}?")
        raise ValueError(f"write a number from 0 to 1 or a percentage, not {text!r}")
    value = Decimal(number["digits"]) / (100 if number["percent"] else 1)
    if value > 1:
        percentage = not number["percent"] and value <= 100
        hint = f"did you mean {number['digits']}%?" if percentage else "that is, 0% to 100%"
        raise ValueError(f"{text} is out of range: scores and shares run from 0 to 1; {hint}")
    return float(value)


def _parse_count(text: str) -> float:
    if not re.fullmatch(r"[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+\.?[0-9]*|\.[0-9]+", text):
        raise ValueError(f"measures of this kind are counts; write a number, not {text!r}")
    return float(text.replace(",", ""))


def _parse_signed(text: str) -> float:
    return -_parse_count(text[1:]) if text.startswith("-") else _parse_count(text)


def _parse_seconds(text: str) -> float:
    if (number := _NUMBER.fullmatch(text)) and not number["percent"] and float(text) > 0:
        unit = "s" if float(text) < 10 else "ms"
        raise ValueError(f"a latency needs its unit; did you mean {text}{unit}?")
    try:
        return parse_duration(text).total_seconds()
    except ValueError:
        raise ValueError(f"write a time above zero, such as 300ms or 1.5s, not {text!r}") from None
