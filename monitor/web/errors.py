"""Requests that get no page."""

from collections.abc import Mapping


class RefusalError(Exception):
    """An HTTP status, and a sentence for the person or program that asked."""

    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.headers = dict(headers or {})
