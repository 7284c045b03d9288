"""Loading a config where only some of its variables are set, as on the laptop of whoever is paged.

An unset variable is given a stand-in, so a command must first require the parts that it uses.
"""

import os
from pathlib import Path

from monitor.config.environment import Expansion, Location
from monitor.config.load import load_plan
from monitor.files.yaml_file import load_yaml
from monitor.model.errors import InputError, Problem
from monitor.plan import Monitor, Plan


def load_leniently(config: Path) -> Plan:
    return load_plan(config, strict_secrets=False)


def load_for_database(config: Path) -> Plan:
    plan = load_leniently(config)
    require_database(plan)
    return plan


def require_database(plan: Plan) -> None:
    _require(plan, ("database",))


def require_retriever(plan: Plan, monitor: Monitor) -> None:
    section = "monitors", plan.monitors.index(monitor)
    _require(plan, (*section, "retriever"), (*section, "stages"))


def _require(plan: Plan, *parts: Location) -> None:
    if not plan.warnings:
        return
    file, expansion = load_yaml(plan.path), Expansion(os.environ)
    expansion.expand(file.data)
    if problems := [
        Problem(f"this needs the environment variable {name}; set it", plan.path, file.line(place))
        for place, name in expansion.unset
        if any(place[: len(part)] == part for part in parts)
    ]:
        raise InputError(*problems)
