"""The tables as they are now. `migrations/` builds them, and a test keeps the two equal."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    false,
    text,
)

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


REVISION = "0003"

metadata = MetaData()


def _id() -> Column[int]:
    return Column("id", Id, primary_key=True)


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _monitor_id(*, primary_key: bool = False) -> Column[int]:
    target = ForeignKey("monitors.id")
    return Column("monitor_id", Id, target, nullable=False, primary_key=primary_key)


def _key(*names: str) -> list[Column[int]]:
    """Parts of the key of a bulk table. They have no foreign keys, which would slow every run."""
    return [Column(name, Id, primary_key=True, autoincrement=False) for name in names]


monitors = Table(
    "monitors",
    metadata,
    _id(),
    Column("name", Text, nullable=False, unique=True),
    _required("state_revision", BigInteger),
    _required("state", Text),
)

judgment_sets = Table(
    "judgment_sets",
    metadata,
    _id(),
    Column("digest", Text, nullable=False, unique=True),
    _required("content", LargeBinary),
)

live_sources = Table(
    "live_sources",
    metadata,
    _monitor_id(primary_key=True),
    Column("source", Text, primary_key=True),
    _required("version", Text),
    _required("size", Integer),
    _required("fetched_at", Moment),
    _required("content", LargeBinary),
)

STILL_JUDGED = 2**63 - 1
queries = Table(
    "queries",
    metadata,
    _id(),
    _monitor_id(),
    _required("query_id", UserText),
    _required("text", UserText),
    # The run at which the query last left the judgments, and a hash to find it by if it returns.
    Column("left_run", BigInteger, nullable=False, server_default=str(STILL_JUDGED)),
    Column("id_hash", BigInteger),
    Index("queries_by_monitor", "monitor_id", "left_run"),
    Index("queries_that_left", "monitor_id", "id_hash"),
)

series = Table(
    "series",
    metadata,
    _id(),
    _monitor_id(),
    _required("kind", Text),
    _required("name", UserText),
    Index("series_by_name", "monitor_id", "kind", "name", unique=True),
)

runs = Table(
    "runs",
    metadata,
    _id(),
    _monitor_id(),
    _required("trigger", Text),
    Column("slot_ms", BigInteger),
    _required("started_at", Moment),
    _required("duration", Double),
    Column("judgment_set_id", Id, ForeignKey("judgment_sets.id"), nullable=False),
    _required("stages", Text),
    _required("scored", Integer),
    _required("failed", Integer),
    _required("skipped", Integer),
    Index("runs_in_order", "monitor_id", "id"),
    Index("runs_by_time", "monitor_id", "started_at"),
    Index("runs_by_slot", "monitor_id", "slot_ms", unique=True),
)

answers = Table(
    "answers",
    metadata,
    *_key("series_id", "query_key", "since_run"),
    Column("until_run", Id),
    _required("outcome", Text),
    _required("ids", Text),
    _required("reason", UserText),
    Column("texts", Text),  # JSON: the digests of the hits' texts, and `Answer.text_ids`
    Column("flags", Text),  # JSON
)

answer_edits = Table(
    "answer_edits",
    metadata,
    *_key("series_id", "run_id"),
    _required("ids", Text),  # JSON, by query key
    Column("texts", Text),
)

scores = Table(
    "scores",
    metadata,
    *_key("series_id", "query_key", "since_run"),
    Column("until_run", Id),
    _required("value", Double),
    sqlite_with_rowid=False,
)

means = Table(
    "means",
    metadata,
    *_key("series_id", "run_id"),
    _required("value", Double),
    sqlite_with_rowid=False,
)

verdicts = Table(
    "verdicts",
    metadata,
    *_key("series_id", "run_id"),
    _required("verdict", Text),
    Column("value", Double),
    Column("by_group", Text),
    Column("event", Text),
    Column("threshold", Double),
)

latencies = Table(
    "latencies",
    metadata,
    *_key("series_id", "run_id"),
    _required("packed", LargeBinary),
    Column("reported", LargeBinary),  # compressed JSON: see `store/reported.py`
)

spans = Table(
    "spans",
    metadata,
    _id(),
    Column("series_id", Id, ForeignKey("series.id"), nullable=False),
    _required("started_at", Moment),
    _required("ended_at", Moment),
    _required("verdict", Text),
    Index("spans_by_end", "series_id", "ended_at"),
)

documents = Table(
    "documents",
    metadata,
    _monitor_id(primary_key=True),
    Column("id_hash", Text, primary_key=True),
    _required("doc_id", UserText),
    _required("title", UserText),
    _required("text_digest", Text),
    Column("fields", Text),  # JSON
    Column("since_run", Id, nullable=False, server_default="0"),
    Column("until_run", Id),
)

texts = Table(
    "texts",
    metadata,
    _monitor_id(primary_key=True),
    Column("digest", Text, primary_key=True),
    _required("since_run", Id),
    Column("until_run", Id),
    _required("text", UserText),
)

# A row for each firing of an alert. `incident_id` is the id of its incident's first row.
incidents = Table(
    "incidents",
    metadata,
    Column("id", Text, primary_key=True),
    _monitor_id(),
    _required("started_at", Moment),
    Column("ended_at", Moment),
    _required("run_id", Id),
    Column("baseline_run", Id),
    Column("measure", Text),
    _required("alert", Text),
    _required("resolution", UserText),
    Column("rule_id", Id),  # the series of the rule that breached
    Column("incident_id", Text, nullable=False, server_default=""),
    Column("began_at", Moment),
    Column("deploy", Text),
    Column("covers", Text, nullable=False, server_default="[]"),
    Column("recovered_at", Moment),
    Column("stated_cause", Text),
    Index("incidents_by_incident", "incident_id"),
    Index("incidents_by_end", "monitor_id", "ended_at"),
)

_PENDING = text("finished_at IS NULL")
outbox = Table(
    "outbox",
    metadata,
    _id(),
    _required("destination", Text),
    _required("created_at", Moment),
    _required("notification", Text),
    Column("finished_at", Moment),
    Column("monitor", Text, nullable=False, server_default=""),
    # It is partial on PostgreSQL too, but to say so here would import that dialect at every start.
    Index("outbox_pending", "destination", "id", sqlite_where=_PENDING),
)

leases = Table(
    "leases",
    metadata,
    Column("name", Text, primary_key=True),
    _required("owner", Text),
    _required("expires_at", Double),
    _required("note", Text),
)

silences = Table(
    "silences",
    metadata,
    _id(),
    _required("starts_at", Moment),
    _required("ends_at", Moment),
    _required("matchers", Text),
    _required("reason", UserText),
    Column("all_monitors", Boolean, nullable=False, server_default=false()),
    Index("silences_by_end", "ends_at"),
)

acceptances = Table(
    "acceptances",
    metadata,
    _id(),
    _monitor_id(),
    _required("accepted_at", Moment),
    _required("run_id", Id),
    _required("subjects", Text),
    _required("reason", UserText),
)

# One row, with a random id that tells this database from others that share an Alertmanager.
database_id = Table("database_id", metadata, Column("id", Text, primary_key=True))

deploys = Table(
    "deploys",
    metadata,
    _id(),
    Column("monitor", Text),
    _required("deployed_at", Moment),
    _required("label", UserText),
    Index("deploys_by_time", "deployed_at"),
)

ratings = Table(
    "ratings",
    metadata,
    _id(),
    _monitor_id(),
    _required("key", Text),  # a hash of `Rating.key`
    _required("content", Text),
    Index("ratings_in_order", "monitor_id", "id"),
    Index("ratings_by_key", "monitor_id", "key", "id"),
)
