"""One JSON object per line, from our code and from libraries alike, with no secret in it."""

import logging
from collections.abc import Mapping
from typing import Any, TextIO

import structlog
from structlog.typing import EventDict

from monitor.model.secrets import Secrets


class _HideSecrets:
    def __init__(self) -> None:
        self.secrets = Secrets()

    def __call__(self, _logger: object, _method: str, event: EventDict) -> EventDict:
        return {key: self._redact(value) for key, value in event.items()}

    def _redact(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: self._redact(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._redact(item) for item in value]
        if value is None or isinstance(value, int | float):
            return value
        return self.secrets.redact(str(value))


_redactor = _HideSecrets()


def hide(secrets: Secrets) -> None:
    """Keep these out of the log from now on. Those of earlier configs may still be in use."""
    _redactor.secrets = Secrets(_redactor.secrets.values | secrets.values)


def configure(stream: TextIO) -> None:
    formatter = structlog.stdlib.ProcessorFormatter(
        foreign_pre_chain=[structlog.stdlib.ExtraAdder()],
        processors=[
            structlog.stdlib.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", key="time"),
            structlog.stdlib.ProcessorFormatter.remove_processors_meta,
            structlog.processors.format_exc_info,
            _redactor,
            structlog.processors.JSONRenderer(),
        ],
    )
    handler = logging.StreamHandler(stream)
    handler.setFormatter(formatter)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("monitor").setLevel(logging.INFO)
    logging.captureWarnings(True)
