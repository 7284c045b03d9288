"""A table's rows, one at a time, from CSV, TSV, JSON Lines or Parquet."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from json import JSONDecodeError
from pathlib import Path
from typing import Any

import orjson

from monitor.files.text import MAX_BYTES, MIB, read_blocks, starts_with, unpacked_limit
from monitor.model.errors import InputError, Problem

Row = dict[str, Any]
# How files begin.
PARQUET = b"PAR1"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
SEPARATORS = ",\t;|"
_MAX_STREAMED = 1024 * 1024 * MIB
_BATCH = 4096
_TITLE_ROWS = 50
_TRAILING_COMMA = re.compile(r",\s*[\]}]?$")
_OBJECT_OVER_LINES = re.compile(r"\s*\{ *\n")


def stream_rows(
    path: Path, *, encoding: str | None = None, is_header: Callable[[list[str]], bool] = any
) -> Iterator[Row]:
    """Each row by its columns' names, in constant memory. The file may be gzipped.

    A CSV file's header is the first row that `is_header` takes, or else the first, and its cells
    are text. The other formats keep their types and nesting. A JSON array is read too, but whole.
    """
    if starts_with(path, PARQUET):
        yield from parquet_rows(path, path)
        return
    blocks = read_blocks(path, limit=_MAX_STREAMED, encoding=encoding)
    first = next(blocks, "")
    blocks, start = chain([first], blocks), first.lstrip()[:1]
    if start == "[":
        yield from _mappings(_json("".join(blocks), path, 1), path, None)
    elif _OBJECT_OVER_LINES.match(first):
        message = "this JSON object spans lines; save the rows as JSON Lines, or as a JSON array"
        raise InputError(Problem(message, path))
    elif start == "{":
        for number, line in enumerate(_lines(blocks), 1):
            if not line.isspace():
                yield from _mappings([_json(line, path, number)], path, number)
    else:
        head = first.split("\n", _TITLE_ROWS)[:_TITLE_ROWS]
        named = (n for n, line in enumerate(head) if is_header(re.split(f"[{SEPARATORS}]", line)))
        titles = next(named, 0)
        header_line = next(filter(str.strip, head[titles:]), "")
        # Blank lines in their place keep the line numbers right.
        lines = chain(["\n"] * titles, islice(_lines(blocks), titles, None))
        yield from _csv_rows(lines, header_line, path)


def parquet_rows(content: bytes | Path, path: Path) -> Iterator[Row]:
    """The rows of a Parquet file. Content that is already in memory has a size limit."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        fix = "pip install 'retrieval-monitor[parquet]', or save the table as CSV"
        raise InputError(Problem(f"Parquet needs an extra: {fix}", path)) from None
    limit = _MAX_STREAMED if isinstance(content, Path) else unpacked_limit(len(content))
    try:
        source = content if isinstance(content, Path) else pyarrow.BufferReader(content)
        with pyarrow.parquet.ParquetFile(source, pre_buffer=False) as file:
            size = 0
            for batch in file.iter_batches(_BATCH):
                if (size := size + batch.nbytes) > limit:
                    message = f"the file unpacks to more than the limit of {limit / MIB:.3g} MiB"
                    raise InputError(Problem(message, path))
                plain = pyarrow.schema((f.name, _plain_type(f.type)) for f in batch.schema)
                yield from batch.cast(plain).to_pylist(maps_as_pydicts="lossy")
    except (pyarrow.ArrowException, OSError, UnicodeError, OverflowError) as error:
        raise InputError(Problem(f"cannot read this as Parquet: {error}", path)) from None


def _plain_type(kind: Any) -> Any:
    """The same Arrow type with text for times in nanoseconds, which Python's cannot hold."""
    import pyarrow

    types = pyarrow.types
    if types.is_struct(kind):
        return pyarrow.struct((field.name, _plain_type(field.type)) for field in kind)
    if types.is_map(kind):
        return pyarrow.map_(kind.key_type, _plain_type(kind.item_type))
    if types.is_list(kind) or types.is_large_list(kind):
        return pyarrow.large_list(_plain_type(kind.value_type))
    return pyarrow.string() if getattr(kind, "unit", None) == "ns" else kind


def _lines(blocks: Iterable[str]) -> Iterator[str]:
    return chain.from_iterable(map(io.StringIO, blocks))


def _json(text: str, path: Path, line: int) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise InputError(json_problem(error, path, line)) from None


def json_problem(error: JSONDecodeError, path: Path, first_line: int = 1) -> Problem:
    """A syntax error, with its cause in plain words where that is a comment or a comma."""
    text, at = error.doc, min(error.pos, len(error.doc.rstrip()))
    if text.startswith(("//", "/*"), at):
        message = "this is a comment, which JSON does not allow; remove it"
    elif _TRAILING_COMMA.search(text[max(at - 80, 0) : at + 1].rstrip()):
        message = "there is a trailing comma, which JSON does not allow; remove it"
    else:
        message = f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}"
    return Problem(message, path, first_line + text.count("\n", 0, at))


def _mappings(values: list[Any], path: Path, line: int | None) -> Iterator[Row]:
    for value in values:
        if not isinstance(value, dict):
            raise InputError(Problem('each row must be an object, as in {"a": 1}', path, line))
        yield value


def _csv_rows(lines: Iterator[str], header_line: str, path: Path) -> Iterator[Row]:
    csv.field_size_limit(MAX_BYTES)
    separator = max(SEPARATORS, key=header_line.count)
    # Scripts write TSV without quoting, and a single column's commas are text.
    plain = separator == "\t" or separator not in header_line
    reader = csv.reader(lines, delimiter="\t" if plain else separator, strict=not plain)
    rows = filter(any, map(_plain_cells, lines) if plain else reader)
    try:
        header = [name.strip() for name in next(rows, [])]
        for cells in rows:
            if len(cells) > len(header) and any(cells[len(header) :]):
                message = (
                    f"a row has {len(cells)} cells, but the header has {len(header)}; put double "
                    "quotes around a cell that holds the separator"
                )
                raise InputError(Problem(message, path, reader.line_num or None))
            yield dict(zip(header, cells, strict=False))
    except csv.Error:
        message = "a quote that opens a cell does not close at the cell's end"
        raise InputError(Problem(message, path, reader.line_num)) from None


def _plain_cells(line: str) -> list[str]:
    cells = line.rstrip("\n").split("\t")
    if '"' not in line:
        return cells
    return [c[1:-1].replace('""', '"') if c[:1] + c[1:][-1:] == '""' else c for c in cells]
