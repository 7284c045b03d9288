"""A monitor's rules: its own, and those of its rule files."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from monitor.config.node import Node
from monitor.config.sections import RuleFile, RuleSection
from monitor.config.stages import Pipeline
from monitor.config.wording import suggest
from monitor.files.shipped import shipped_folder
from monitor.model.alert import AlertPolicy
from monitor.model.judgments import Judgments
from monitor.model.rule import Objective, Rule, Statistic
from monitor.settings import beside
from monitor.slo.feasibility import selection_problem
from monitor.slo.language import default_name, parse_expectation

_MOST_RULES = 1000


@dataclass(frozen=True)
class PlacedRule:
    rule: Rule
    node: Node


def read_rules(
    monitor: Node, pipeline: Pipeline, policy: AlertPolicy, judgments: Judgments | None
) -> list[PlacedRule]:
    by_key: dict[str, PlacedRule] = {}
    for node in _rule_nodes(monitor):
        with node.reporting():
            rule = _read_rule(node, pipeline, policy)
            if rule is None:
                continue
            if earlier := by_key.get(rule.key):
                raise ValueError(
                    f"the {rule.severity} rule at {earlier.node.path}:{earlier.node.line} is also "
                    f"named `{rule.name}`; give one of them another `name` or `severity`"
                )
            if judgments and (problem := selection_problem(rule, judgments)):
                raise ValueError(problem)
            by_key[rule.key] = PlacedRule(rule, node)
    return list(by_key.values())


def _rule_nodes(monitor: Node) -> Iterator[Node]:
    yield from monitor["rules"].items(_MOST_RULES)
    for entry in monitor["rule_files"].one_or_more():
        nodes: list[Node] = []
        with entry.reporting():
            nodes = _rules_in_file(Node.open(_rule_file(entry), entry.findings))
        yield from nodes


def _rule_file(entry: Node) -> Path:
    if not isinstance(entry.value, str):
        raise ValueError("`rule_files` takes paths of files and names of packs")
    path = beside(entry.folder, entry.value)
    if not entry.value.replace("-", "_").isidentifier() or path.is_file():
        return path
    packs = {pack.stem: pack for pack in sorted(shipped_folder("rules").glob("*.yaml"))}
    if entry.value not in packs:
        raise ValueError(f"no file or pack is named `{entry.value}`; {suggest(entry.value, packs)}")
    return packs[entry.value]


def _rules_in_file(top: Node) -> list[Node]:
    if not top.given:
        top.error("the file is empty; write a list of rules in it")
    if not isinstance(top.value, dict):
        return top.items(_MOST_RULES)
    top.read(RuleFile)
    return top["rules"].items(_MOST_RULES)


def _read_rule(node: Node, pipeline: Pipeline, policy: AlertPolicy) -> Rule | None:
    if isinstance(node.value, str):
        node = replace(node, value={"expect": node.value})
    elif not isinstance(node.value, dict):
        raise ValueError("write a rule such as `precision@3 >= 0.9`, or a mapping with `expect`")
    faults = len(node.findings.errors)
    section = node.read_sound_part(RuleSection)
    if section is None:
        return None
    objective = _objective(node, section)
    expect = None
    with node["expect"].reporting():
        typed = parse_expectation(section.expect)
        expect = replace(typed, measure=pipeline.place(typed.measure))
    if expect is None or len(node.findings.errors) > faults:
        return None
    is_regression = expect.statistic is Statistic.NO_REGRESSION
    return Rule(
        name=section.name or default_name(expect, section.by, section.where),
        expect=expect,
        severity=section.severity or ("warning" if is_regression else "critical"),
        by=section.by,
        where=section.where,
        fire_after=section.fire_after or policy.fire_after,
        clear_after=section.clear_after or policy.clear_after,
        labels={**policy.labels, **section.labels},
        runbook=section.runbook or policy.runbook,
        objective=objective,
    )


def _objective(node: Node, section: RuleSection) -> Objective | None:
    if node["window"].given and not node["objective"].given:
        node["window"].error("`window` is the period of an objective; add `objective: 99%`")
    if section.objective in (0, 1):
        node["objective"].error("`objective` must lie between 0% and 100%, such as 99%")
    return Objective(section.objective, section.window) if section.objective else None
