"""Short hashes that tell whether a monitor has been edited, and whether two configs agree on it.

They are the same on every host and path, and are stored. Passwords are left out of them, as one
that a person chose could be guessed from its hash.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from weakref import WeakKeyDictionary

from pydantic import BaseModel

from monitor.config.models import Monitor
from monitor.live_sources import FromSql, FromUrl
from monitor.model.alert import short_hash
from monitor.model.run import RunSummary
from monitor.retrievers.pool import RateSettings
from monitor.store.content import digest

_CREDENTIAL = re.compile(r"^(auth|tls|proxy)$|authorization|password|secret|token$|api.?key", re.I)
_PASSWORD_IN_TEXT = re.compile(r"(?<=://)[^/]*@|password=[^&\s]*", re.I)
_SQLITE_FILE = re.compile(r"sqlite[\w+]*:///(.+)")

_fingerprints: WeakKeyDictionary[Monitor, str] = WeakKeyDictionary()


def fingerprint(monitor: Monitor) -> str:
    """A hash of all that the monitor's verdicts depend on."""
    if monitor not in _fingerprints:
        _fingerprints[monitor] = short_hash(
            [
                (
                    stage.name,
                    stage.depth,
                    _portable(stage.settings, monitor.folder),
                    *sorted(stage.flags.items()),
                )
                for stage in monitor.stages
            ],
            sorted(repr(replace(rule, labels={}, runbook=None)) for rule in monitor.rules),
            sorted(map(str, monitor.measures)),
            monitor.policy.max_failed,
            _judgments_version(monitor),
        )
    return _fingerprints[monitor]


def _judgments_version(monitor: Monitor) -> object:
    """A live source is known by its settings: what it gives changes with no edit."""
    if live := monitor.live:
        sources = [*live.sources, live.feed] if live.feed else live.sources
        return _portable(sources, monitor.folder), sorted(live.retired), live.files_digest
    return digest(monitor.unrated or monitor.judgments)


def source_fingerprint(source: FromUrl | FromSql, monitor: Monitor) -> str:
    """A hash of what a live source asks for, however often and however it is read."""
    asked = source.sql if isinstance(source, FromSql) else (source.url, source.headers)
    return short_hash(_portable(asked, monitor.folder))


def is_edited(monitor: Monitor, latest: RunSummary | None) -> bool:
    """Whether the latest run was made with another retriever, other rules or other judgments."""
    return latest is not None and latest.fingerprint != fingerprint(monitor)


def retriever_fingerprint(monitor: Monitor) -> str:
    """A hash of what the monitor asks and where, however fast and with whichever credentials."""
    stages = [
        {
            key: value
            for key, value in _given(stage.settings).items()
            if key not in RateSettings.model_fields
        }
        for stage in monitor.stages
    ]
    return short_hash(_portable(stages, monitor.folder))


def _given(settings: BaseModel) -> dict[str, object]:
    """The settings that are not mere defaults, so that a new setting changes no stored hash."""
    fields = type(settings).model_fields
    return {
        key: value
        for key, value in settings
        if key in ("type", "folder") or value != fields[key].default
    }


def _portable(value: object, folder: Path) -> object:
    """Settings without their credentials, and with files relative to the config's folder."""
    match value:
        case BaseModel():
            return _portable(_given(value), folder)
        case Mapping():
            kept = {str(k): v for k, v in value.items() if not _CREDENTIAL.search(str(k))}
            return [(key, _portable(kept[key], folder)) for key in sorted(kept)]
        case list() | tuple():
            return [_portable(item, folder) for item in value]
        case Path():
            path, base = value.absolute(), folder.absolute()
            return str(path.relative_to(base) if path.is_relative_to(base) else path)
        case str() if file := _SQLITE_FILE.fullmatch(value):
            return _portable(Path(file[1]), folder)
        case _:
            return _PASSWORD_IN_TEXT.sub("", str(value))
