"""Column types that behave alike on SQLite and PostgreSQL."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import BigInteger, DateTime, Dialect, Integer, Text, TypeDecorator

T = TypeVar("T")

# SQLite numbers rows only through INTEGER, which has 64 bits there.
Id = BigInteger().with_variant(Integer(), "sqlite")


class Moment(TypeDecorator[datetime]):
    """An aware time. SQLite would drop the offset without converting."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is not None and value.tzinfo is None:
            raise ValueError("a stored time needs a time zone")
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class UserText(TypeDecorator[str]):
    """Any text. PostgreSQL refuses NUL, so a noncharacter stands in for it."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufdd0")

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\ufdd0", "\0")


_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def to_json(value: object) -> str:
    """A dataclass as JSON. Its field names are thereby part of the stored format."""
    return _adapter(type(value)).dump_json(value).decode()


def from_json(kind: type[T], text: str) -> T:
    value: T = _adapter(kind).validate_json(text)
    return value
