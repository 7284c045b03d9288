"""The plain names that the pages give to measures and rules."""

from monitor.model.measure import RESULTS, Measure
from monitor.model.rule import Bound, Expectation, Rule, Statistic
from monitor.slo.language import default_name

_SCORES = {
    "precision": "share of relevant results",
    "recall": "share of relevant documents found",
    "f1": "balance of precision and recall",
    "capped_precision": "share of the possible relevant results",
    "hit_rate": "chance of a relevant result",
    "mrr": "closeness of the first relevant result",
    "map": "average precision",
    "ndcg": "ranking quality",
    "ndcg_exp": "top-grade ranking quality",
    "r_precision": "share of relevant results in the leading places",
    "bpref": "order of the judged results",
    "judged": "share of judged results",
    "coverage": "share of the expected text found",
    "overlap": "overlap with the normal answers",
    "latency": "time to answer",
    "top_score": "score of the first result",
}
# What each count counts. Any other kind of measure is one of the monitor's flags.
_COUNTED = {
    "results": "results",
    "words": "words of text",
    "duplicates": "duplicate results",
    "forbidden": "forbidden results",
    "total": "matches in total",
    "retries": "retries",
}
_STATISTICS = {
    Statistic.MEDIAN: "median",
    Statistic.MIN: "lowest of any search",
    Statistic.MAX: "highest of any search",
}
_AMOUNTS = {"<": "fewer than", "<=": "at most", ">": "more than", ">=": "at least"}
_LEVELS = {"<": "below", "<=": "at most", ">": "above", ">=": "at least"}


def measure_name(measure: Measure | str) -> str:
    """Such as `Ranking quality in the top 10`, for `ndcg@10`."""
    name, _, k = str(measure).partition("@")
    stage, _, kind = name.rpartition(".")
    return _capitalised(_measured(Measure(kind, int(k) if k else None, stage)))


def rule_name(rule: Rule) -> str:
    """The name that the config gives it, or else what it checks and on which queries."""
    if rule.name != default_name(rule.expect, rule.by, rule.where):
        return rule.name
    return _capitalised(_checked(rule.expect)) + rule.name.removeprefix(rule.expect.subject)


def _checked(expect: Expectation) -> str:
    measured = _measured(expect.measure)
    if expect.statistic is Statistic.STAYS_FRESH:
        return "new documents keep arriving"
    if expect.is_bare:
        return "answers stay as usual"
    if expect.statistic is Statistic.NO_REGRESSION:
        return f"no drop in {measured}"
    if expect.floor:
        return f"searches with {_beyond(expect, expect.floor)}"
    if expect.percentile is not None:
        return f"{measured} (percentile {expect.percentile:g})"
    which = _STATISTICS.get(expect.statistic)
    return f"{measured} ({which})" if which else measured


def _beyond(expect: Expectation, floor: Bound) -> str:
    measure = expect.measure
    if measure.kind in _SCORES:
        level = Expectation(Statistic.MEAN, measure).format(floor.value)
        return f"{_measured(measure)} {_LEVELS[floor.operator]} {level}"
    if floor in (("<", 1), ("<=", 0)):
        # An answer that is empty is so at any depth.
        return f"no {_measured(measure._replace(k=None) if measure.kind == RESULTS else measure)}"
    if floor in ((">", 0), (">=", 1)):
        return _measured(measure)
    return f"{_AMOUNTS[floor.operator]} {floor.value:,g} {_measured(measure)}"


def _measured(measure: Measure) -> str:
    name = _SCORES.get(measure.kind) or _COUNTED.get(measure.kind)
    depth = f" in the top {measure.k}" if measure.k else ""
    stage = f" at stage {measure.stage}" if measure.stage else ""
    return f"{name or f'results flagged {measure.kind}'}{depth}{stage}"


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
