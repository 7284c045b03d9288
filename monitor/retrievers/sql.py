"""A read-only SQL statement, with placeholders as bound parameters."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationInfo

from monitor.model.judgments import Judgments
from monitor.retrievers.base import Retriever, RetrieverSettings, Use
from monitor.retrievers.placeholders import BUILT_IN, PLACEHOLDER, known_placeholders

_COMMENT = r"--[^\n]*|/\*.*?\*/"
_QUOTED_OR_COMMENT = re.compile(rf"""'[^']*'|"[^"]*"|\$\$.*?\$\$|{_COMMENT}""", re.S)
_READS = re.compile(r"[\s(]*(select|with|values|table)\b", re.I)
# What SQLAlchemy takes for a bound parameter.
NAMED_PARAMETER = re.compile(r"(?<![:\w$\\]):([\w$]+)(?![:\w$])")
_POSTGRES = re.compile(r"^postgres(ql)?://")
_SQLITE_FILE = re.compile(r"(sqlite(?:\+\w+)?:///)(?!file:|:memory:)(.+)")


def _statement(text: str) -> str:
    def without_comment(match: re.Match[str]) -> str:
        return " " if match[0].startswith("--") else match[0]

    text = _QUOTED_OR_COMMENT.sub(without_comment, text).strip().rstrip("; \n")
    if any(PLACEHOLDER.search(quoted) for quoted in _QUOTED_OR_COMMENT.findall(text)):
        raise ValueError(
            "a placeholder is sent as a value, so it cannot stand inside quotes or a comment;"
            " write {{query}}, or '%' || {{query}} || '%'"
        )
    code = _QUOTED_OR_COMMENT.sub(" ", text)
    if not _READS.match(code) or ";" in code:
        raise ValueError("write one SELECT statement; PostgreSQL's settings go under `set`")
    for name in NAMED_PARAMETER.findall(code):
        if name in BUILT_IN:
            raise ValueError(f"write {{{{{name}}}}} in place of :{name}")
    return known_placeholders(text)


def _database_url(url: str, info: ValidationInfo) -> str:
    if not re.match(r"[\w+]+://", url):
        raise ValueError("write an SQLAlchemy URL, such as postgresql://user@host/db")
    if file := _SQLITE_FILE.fullmatch(url):
        folder: Path = (info.context or {}).get("folder", Path())
        return f"{file[1]}{folder / file[2]}"
    return _POSTGRES.sub("postgresql+psycopg://", url)


class SqlSettings(RetrieverSettings):
    """Each row is a hit, with its columns as keys. A single column is the id."""

    type: Literal["sql"] = "sql"
    url: Annotated[str, AfterValidator(_database_url)] = Field(repr=False)
    """An SQLAlchemy URL."""
    statement: Annotated[str, AfterValidator(_statement)]
    """One SELECT, best hit first, such as `... ORDER BY rank LIMIT {{k}}`."""
    session: dict[str, str] = Field({}, alias="set")
    """PostgreSQL settings for each query, such as `hnsw.ef_search: 100`."""
    concurrency: int = Field(4, ge=1, le=64)
    """The most statements under way at once, each on its own connection."""

    def templates(self) -> Any:
        return self.statement

    def check(self, judgments: Judgments) -> list[str]:
        faults = super().check(judgments)
        if self.session and not self.url.startswith("postgresql"):
            faults.append("`set` works only with PostgreSQL")
        return faults

    @asynccontextmanager
    async def open(self, use: Use) -> AsyncIterator[Retriever]:
        from monitor.retrievers.sql_client import SqlRetriever  # SQLAlchemy is slow to import

        yield SqlRetriever(self, use)
