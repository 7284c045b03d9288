"""Loading a config where only some of its variables are set, as on the laptop of whoever is paged.

An unset variable is given a stand-in, so a command must first require the parts that it uses.
"""

import os
from pathlib import Path

from monitor.config.env import Expansion, Location
from monitor.config.load import load_config
from monitor.config.models import Config, Monitor
from monitor.files.yaml_file import load_yaml
from monitor.model.errors import InputError, Problem


def load_leniently(config_path: Path) -> Config:
    return load_config(config_path, strict_secrets=False)


def load_for_database(config_path: Path) -> Config:
    config = load_leniently(config_path)
    require_database(config)
    return config


def require_database(config: Config) -> None:
    _require(config, ("database",))


def require_retriever(config: Config, monitor: Monitor) -> None:
    section = "monitors", config.monitors.index(monitor)
    _require(config, (*section, "retriever"), (*section, "stages"))


def _require(config: Config, *parts: Location) -> None:
    if not config.warnings:
        return
    file, expansion = load_yaml(config.path), Expansion(os.environ)
    expansion.expand(file.data)
    if problems := [
        Problem(
            f"this needs the environment variable {name}; set it", config.path, file.line(place)
        )
        for place, name in expansion.unset
        if any(place[: len(part)] == part for part in parts)
    ]:
        raise InputError(*problems)
