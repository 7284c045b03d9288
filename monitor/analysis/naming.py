"""The measure, stage, query or rule that someone names, or an error that lists the choices."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from monitor.config.models import Monitor
from monitor.model.errors import InputError
from monitor.model.judgments import Judgments, Query
from monitor.model.rule import FINAL, LATENCY, Measure, Rule
from monitor.scoring.measures import parse_measure
from monitor.slo.feasibility import listed


def stage_depth(monitor: Monitor, stage: str) -> int:
    depths = {each.name: each.depth for each in monitor.stages}
    if stage not in depths:
        earlier = f"its earlier stages are {listed(filter(None, depths))}, and " * (len(depths) > 1)
        raise InputError(
            f"{monitor.name} has no earlier stage named {stage!r}; "
            f"{earlier}the last stage goes without a name"
        )
    return depths[stage]


def place(monitor: Monitor, measure: Measure) -> Measure:
    """The measure, cut at its stage's depth unless it has a cut of its own."""
    depth = stage_depth(monitor, measure.stage)
    return measure if measure.kind == LATENCY else measure._replace(k=measure.k or depth)


def find_measure(monitor: Monitor, name: str | Measure) -> Measure:
    try:
        measure = parse_measure(name) if isinstance(name, str) else name
    except ValueError as error:
        raise InputError(str(error)) from None
    return place(monitor, measure)


def check_stored_depth(monitor: Monitor, measure: Measure) -> None:
    """Past the depth that was asked for, a stored answer would look as if it had nothing."""
    depth = stage_depth(monitor, measure.stage)
    if (measure.k or 0) > depth:
        raise InputError(
            f"{measure} looks deeper than the {depth} results that {monitor.name} stores; "
            f"use {measure._replace(k=depth)}, or raise `depth` for later runs"
        )


def lead_measure(monitor: Monitor) -> Measure:
    """What a monitor cares most about: its first rule's measure, on the last stage if it can."""
    named = [rule.expect.measure for rule in monitor.rules if rule.expect.measure.kind != LATENCY]
    return min([*named, *monitor.measures], key=lambda measure: measure.stage != FINAL)


def find_query(judgments: Judgments, name: str) -> Query:
    """The query with this id or, failing that, with this text."""
    if name in judgments.positions:
        return judgments.query(name)
    words = name.casefold().split()
    same = [query for query in judgments.queries if query.text.casefold().split() == words]
    if len(same) == 1:
        return same[0]
    if same:
        raise InputError(f"several queries read {name!r}; choose from {listed(q.id for q in same)}")
    known = {part for query in judgments.queries for part in (query.id, query.text[:200])}
    close = get_close_matches(name[:200], known, n=1)
    mend = f"did you mean {close[0]!r}?" if close else f"ids are {listed(judgments.query_ids, 3)}"
    raise InputError(f"no query has the id or text {name!r}; {mend}")


def rules_named(rules: Iterable[Rule], name: str) -> list[Rule]:
    """The rules with this name, which may differ in severity, or with this whole expression."""
    typed = "".join(name.split())
    return [
        rule
        for rule in rules
        if typed in ("".join(rule.name.split()), "".join(str(rule.expect).split()))
    ]


def rule_title(rule: Rule) -> str:
    """The whole expression, with whatever the rule's name adds to it."""
    scope = rule.name.removeprefix(rule.expect.subject)
    return f"{rule.expect}{scope}" if scope != rule.name else f"{rule.name}: {rule.expect}"


def no_such_rule(monitors: Sequence[Monitor], name: str) -> InputError:
    names = dict.fromkeys(rule.name for monitor in monitors for rule in monitor.rules)
    owner = monitors[0].name if len(monitors) == 1 else "the config"
    return InputError(f"no rule is named {name!r}; {owner} has {listed(names) or 'no rules'}")
