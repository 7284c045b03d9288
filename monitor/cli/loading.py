"""Loading a config where only some of its variables are set, as on the laptop of whoever is paged.

A setting that names an unset variable is unusable, so a command first requires those it uses.
"""

from pathlib import Path

from monitor.config.env import Location
from monitor.config.load import load_config
from monitor.config.models import Config, Monitor
from monitor.model.errors import InputError, Problem


def load_leniently(config_path: Path) -> Config:
    """The config, with unset variables as warnings. A broken monitor fails only what uses it."""
    return load_config(config_path, strict_secrets=False, isolate=True)


def load_for_database(config_path: Path) -> Config:
    """The config, for a command that uses only its database."""
    config = load_leniently(config_path)
    require_database(config)
    return config


def require_database(config: Config) -> None:
    _require(config, config.path, ("database",))


def require_retriever(config: Config, monitor: Monitor) -> None:
    section = "monitors", monitor.position
    _require(config, monitor.file, (*section, "retriever"), (*section, "stages"))


def _require(config: Config, file: Path, *parts: Location) -> None:
    if problems := [
        Problem(f"this needs the environment variable {unset.name}; set it", unset.path, unset.line)
        for unset in config.unset_variables
        if unset.path == file and any(unset.location[: len(p)] == p for p in parts)
    ]:
        raise InputError(*problems)
