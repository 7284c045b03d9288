"""What commands print: results on stdout, complaints and progress on stderr.

Everything passes through `printable`, and nothing is read as markup, so users' text stays text.
"""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import IntEnum
from operator import attrgetter
from pathlib import Path
from typing import Literal

import click
import orjson

from monitor.analysis.table import NOTHING as NOTHING
from monitor.analysis.table import Line, Table, markdown, styled, text_lines
from monitor.analysis.table import Styled as Styled
from monitor.analysis.table import number as number
from monitor.analysis.table import printable as printable
from monitor.model.errors import InputError, Problem

_VERDICT_STYLES = {"pass": "green", "breach": "bold red", "learning": "cyan"}
_COLOURS = {"red", "green", "yellow", "cyan"}


class ExitStatus(IntEnum):
    PASS = 0
    BREACH = 1
    BAD_INPUT = 2
    UNKNOWN = 3


def verdict(name: str) -> Styled:
    return Styled(name, _VERDICT_STYLES.get(name, "yellow"))


def write(text: str) -> None:
    """Writes to stdout as is."""
    sys.stdout.write(text)
    sys.stdout.flush()


def write_file(path: Path, text: str, *, mode: Literal["w", "x"] = "w") -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode, encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(Problem(f"cannot be written: {error.strerror}", path)) from None


def print_json(value: object) -> None:
    """Takes dataclasses, enums, datetimes and numpy values too. NaN becomes null."""
    options = orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    text = orjson.dumps(value, option=options).decode()
    if not text.isascii():
        # Escapes suit every terminal and code page, and keep control characters inert.
        text = re.sub("[^\x00-\x7e]+", lambda m: json.dumps(m[0])[1:-1], text)
    write(text)


def print_line(*parts: object) -> None:
    """Prints the parts, some perhaps `Styled`, as one line. With none, an empty line."""
    write("".join(_painted(styled(part)) for part in parts) + "\n")


def print_heading(title: str) -> None:
    print_line()
    print_line(Styled(title, "bold"))


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, left: Sequence[int] = (0,)
) -> None:
    _print_table(Table(headers, list(rows), left))


def print_blocks(blocks: Iterable[Line | Table], *, as_markdown: bool = False) -> None:
    """Prints lines and tables, with an empty line between them."""
    for position, block in enumerate(blocks):
        if position:
            print_line()
        if as_markdown:
            write(markdown(block) + "\n")
        elif isinstance(block, Table):
            _print_table(block)
        elif block.level:
            print_line(*(Styled(styled(part).text, "bold") for part in block.parts))
        else:
            print_line(*block.parts)


def _print_table(table: Table) -> None:
    if table.title:
        print_line(Styled(table.title, "bold"))
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    paint = _painted if width else attrgetter("text")
    write("".join(f"{line}\n" for line in text_lines(table, paint, width)))
    if table.note:
        print_line(Styled(table.note, "dim"))


def _painted(part: Styled) -> str:
    """The text in its style, if stdout is a terminal that shows colours."""
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    if is_plain or not (part.text and part.style and sys.stdout.isatty()):
        return part.text
    words = part.style.split()
    colour = next((word for word in words if word in _COLOURS), None)
    return click.style(part.text, colour, bold="bold" in words or None, dim="dim" in words or None)


def complain(*problems: object, label: str = "error") -> None:
    for problem in problems:
        print(f"{label}: {printable(problem)}", file=sys.stderr)


def warn(*problems: object) -> None:
    complain(*problems, label="warning")


@contextmanager
def progress_bars(totals: Mapping[str, int]) -> Iterator[Callable[[str, int], None] | None]:
    """Gives a function that advances the named bar, or None when stderr is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    # Imported here, or `--help` and every piped command would wait for it.
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        tasks = {name: bars.add_task(printable(name), total=n) for name, n in totals.items()}
        yield lambda name, done: bars.advance(tasks[name], done)
