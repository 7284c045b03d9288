"""Looks up the measure, query or rule that a user names; an error lists the choices."""

from collections.abc import Iterable, Sequence

from monitor.config.models import Monitor
from monitor.model.errors import InputError
from monitor.model.judgments import Judgments, Query
from monitor.model.measure import FINAL, Measure
from monitor.model.rule import Rule
from monitor.model.run import UNSTORED, Run
from monitor.scoring.answers import depth_problem, scorable
from monitor.scoring.measures import parse_measure
from monitor.text import did_you_mean, listed

_CHOICES_SHOWN = 10


def with_depth(monitor: Monitor, measure: Measure) -> Measure:
    """The measure, cut at its stage's depth unless it has a cut of its own."""
    depth = monitor.depth(measure.stage)
    return measure._replace(k=measure.k or depth) if measure.takes_k else measure


def find_measure(monitor: Monitor, name: str | Measure) -> Measure:
    try:
        measure = parse_measure(name, monitor.flags) if isinstance(name, str) else name
    except ValueError as error:
        raise InputError(str(error)) from None
    return with_depth(monitor, measure)


def check_depth(run: Run, measure: Measure) -> None:
    """Refuses a measure past the run's depth, where its answers would look as if they ended."""
    if problem := depth_problem(run, measure):
        shallower = measure._replace(k=run.depths[measure.stage])
        raise InputError(f"{problem}; use {shallower}, or raise `depth` for later runs")


def lead_measure(monitor: Monitor) -> Measure:
    """What a monitor cares most about: its first rule's measure, on the last stage if it can.

    A score comes before a count of results or words, if there are judgments to score by.
    """
    named = [rule.expect.measure for rule in monitor.rules if rule.expect.measure.is_scored]
    is_judged = scorable(monitor.judgments).any()
    return min(
        [*named, *monitor.measures],
        key=lambda measure: (
            measure.needs_judgments != is_judged,
            measure.is_flag or measure.is_about_requests,
            measure.stage != FINAL,
        ),
    )


def find_query(judgments: Judgments, name: str) -> Query:
    """The query with this id or, failing that, with this text."""
    if name in judgments.positions:
        return judgments.query(name)
    words = name.casefold().split()
    same = [query for query in judgments.queries if query.text.casefold().split() == words]
    if len(same) == 1:
        return same[0]
    if same:
        ids = listed([repr(query.id) for query in same], _CHOICES_SHOWN)
        raise InputError(f"several queries read {name!r}; choose from {ids}")
    known = {part for query in judgments.queries for part in (query.id, query.text[:200])}
    hint = did_you_mean(name, known, f"ids are {listed(judgments.query_ids)}")
    raise InputError(f"no query has the id or text {name!r}; {hint}")


def rules_named(rules: Iterable[Rule], name: str) -> list[Rule]:
    """The rules with this name, which may differ in severity, or with this whole expression."""
    typed = "".join(name.split())
    return [
        rule
        for rule in rules
        if typed in ("".join(rule.name.split()), "".join(str(rule.expect).split()))
    ]


def run_label(monitor: Monitor, run: Run) -> str:
    return f"{monitor.name} ({'live' if run.run_id == UNSTORED else f'run {run.run_id}'})"


def rule_title(rule: Rule) -> str:
    """The whole expression, with whatever the rule's name adds to it."""
    scope = rule.name.removeprefix(rule.expect.subject)
    return f"{rule.expect}{scope}" if scope != rule.name else f"{rule.name}: {rule.expect}"


def no_such_rule(monitors: Sequence[Monitor], name: str) -> InputError:
    names = dict.fromkeys(rule.name for monitor in monitors for rule in monitor.rules)
    known = listed(list(map(repr, names)), _CHOICES_SHOWN) or "no rules"
    owner = monitors[0].name if len(monitors) == 1 else "the config"
    return InputError(f"no rule is named {name!r}; {owner} has {known}")
