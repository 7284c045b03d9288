"""Short hashes that tell whether a monitor has been edited, and whether two configs agree on it.

They are the same on every host and path, and are stored. Passwords are left out of them, as one
that a person chose could be guessed from its hash.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath
from weakref import WeakKeyDictionary

from pydantic import BaseModel

from monitor.config.models import Monitor
from monitor.model.alert import short_hash
from monitor.model.run import RunSummary
from monitor.retrievers.pool import RateSettings
from monitor.store.judgment_sets import digest

_CREDENTIAL = re.compile(r"^(auth|tls|proxy)$|authorization|password|secret|token$|api.?key", re.I)
_PASSWORD_IN_TEXT = re.compile(r"(?<=://)[^/]*@|password=[^&\s]*", re.I)

_fingerprints: WeakKeyDictionary[Monitor, str] = WeakKeyDictionary()


def fingerprint(monitor: Monitor) -> str:
    """A hash of all that the monitor's verdicts depend on."""
    if monitor not in _fingerprints:
        _fingerprints[monitor] = short_hash(
            [(stage.name, stage.depth, _portable(stage.settings)) for stage in monitor.stages],
            sorted(repr(replace(rule, labels={}, runbook=None)) for rule in monitor.rules),
            sorted(map(str, monitor.measures)),
            monitor.policy.max_failed,
            digest(monitor.judgments),
        )
    return _fingerprints[monitor]


def is_edited(monitor: Monitor, latest: RunSummary | None) -> bool:
    """Whether the latest run was made with another retriever, other rules or other judgments."""
    return latest is not None and latest.fingerprint != fingerprint(monitor)


def retriever_fingerprint(monitor: Monitor) -> str:
    """A hash of what the monitor asks and where, however fast and with whichever credentials."""
    no_rate = dict.fromkeys(RateSettings.model_fields)
    return short_hash(*(_portable(dict(stage.settings) | no_rate) for stage in monitor.stages))


def _portable(value: object) -> object:
    """Settings without their credentials and the folders of their files."""
    match value:
        case BaseModel():
            return _portable(dict(value))
        case Mapping():
            kept = {str(k): v for k, v in value.items() if not _CREDENTIAL.search(str(k))}
            return [(key, _portable(kept[key])) for key in sorted(kept)]
        case list() | tuple():
            return [_portable(item) for item in value]
        case PurePath():
            return value.name
        case _:
            return _PASSWORD_IN_TEXT.sub("", str(value))
