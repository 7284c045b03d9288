"""One JSON object per line, from our code and from libraries alike, with no secret in it."""

import json
import logging
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, TextIO

from monitor.model.secrets import Secrets

# A record's other attributes come from `extra`.
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class _JsonFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__()
        self.secrets = Secrets()

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "event": record.getMessage(),
            **{key: value for key, value in vars(record).items() if key not in _STANDARD},
            "level": record.levelname.lower(),
            "time": f"{datetime.fromtimestamp(record.created, UTC):%Y-%m-%dT%H:%M:%S.%fZ}",
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(self._redact(line))

    def _redact(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: self._redact(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._redact(item) for item in value]
        if value is None or isinstance(value, int | float):
            return value
        return self.secrets.redact(str(value))


_formatter = _JsonFormatter()


def hide(secrets: Secrets) -> None:
    """Keep these out of the log from now on. Those of earlier configs may still be in use."""
    _formatter.secrets = Secrets(_formatter.secrets.values | secrets.values)


def configure(stream: TextIO) -> None:
    handler = logging.StreamHandler(stream)
    handler.setFormatter(_formatter)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("monitor").setLevel(logging.INFO)
    logging.captureWarnings(True)
