"""Where judgments come from, as the config says it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, FiniteFloat, model_validator

from monitor.judgments.source import Columns, Content, JudgmentSource
from monitor.settings import ConfigPath, Settings

Format = Literal[
    "native",
    "csv",
    "xlsx",
    "parquet",
    "trec",
    "beir",
    "ranklib",
    "quepid",
    "rre",
    "rank_eval",
    "workbench",
    "llamaindex",
    "ranx",
    "vertex",
    "queries",
]
_DEFAULT = JudgmentSource(Path())
_SAME_FORMAT = {"qrels": "trec", "tsv": "csv", "ltr": "ranklib", "_rank_eval": "rank_eval"}
_SAME_FORMAT |= dict.fromkeys(("yaml", "json", "jsonl", "ragas", "deepeval", "langsmith"), "native")


def _format_name(value: object) -> object:
    return _SAME_FORMAT.get(value.lower(), value.lower()) if isinstance(value, str) else value


def _text_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError("this is no known encoding; write one such as windows-1250") from None
    return name


def _position_as_text(value: object) -> object:
    return str(value) if type(value) is int else value


_Column = Annotated[
    str | None, BeforeValidator(_position_as_text, json_schema_input_type=str | int | None)
]


class ColumnSettings(Settings):
    """The columns to read: each a name, a nested path such as `inputs.question`, or a position."""

    query: _Column = None
    """Holds the query's text. In RRE and _rank_eval files, the placeholder or parameter."""
    doc: _Column = None
    """Holds a document's id, or a list of them."""
    grade: _Column = None
    """Holds the grade. Without one, every listed document has grade 1."""
    id: _Column = None
    """Holds the query's id. Without one, a query is known by its text."""
    passage: _Column = None
    """Holds a passage that the hits should cover, or a list of them."""
    contains: _Column = None
    """Holds short strings that the hits should contain whole."""


class ReadSettings(Settings):
    """How to read judgments, wherever they come from."""

    queries: ConfigPath | None = None
    """A file with the queries' text, for judgments that hold only their ids."""
    format: Annotated[Format | None, BeforeValidator(_format_name)] = None
    """Overrides the format that is recognised from the content."""
    columns: ColumnSettings = ColumnSettings.model_construct()
    """The columns or keys to read, where their names are not the usual ones."""
    relevant_from: FiniteFloat | None = None
    """The lowest grade that counts as relevant. By default, any grade above 0."""
    split: str = _DEFAULT.split
    """The qrels of a BEIR folder to read."""
    sheet: str | None = None
    """The sheet of a workbook to read. By default, the first that holds judgments."""
    separator: str | None = None
    """What separates the ids in a cell that lists several. An empty text keeps cells whole."""
    duplicates: Literal["first", "last", "highest", "lowest", "mean"] = "first"
    """The grade that wins when this file grades one pair in different ways."""
    grades: Mapping[str, FiniteFloat] = {}
    """The number for each word that is used as a grade, such as `{Exact: 2, Partial: 1}`."""
    match: Literal["id", "text"] = _DEFAULT.match
    """What scores a query that has both ids and passages."""
    encoding: Annotated[str, AfterValidator(_text_encoding)] | None = None
    """The text's encoding, such as `windows-1250`. By default it is detected."""

    def applied_to(self, path: Path, content: Content | None = None) -> JudgmentSource:
        given = self.model_fields_set & ReadSettings.model_fields.keys()
        values = {key: getattr(self, key) for key in given}
        values["columns"] = Columns(**dict(self.columns))
        return JudgmentSource(path, content, **values)


class FileSource(ReadSettings):
    """A file of judgments, or a BEIR folder."""

    path: ConfigPath
    """The file or folder."""

    @model_validator(mode="before")
    @classmethod
    def _from_bare_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str | Path) else value

    def source(self) -> JudgmentSource:
        return self.applied_to(self.path)
