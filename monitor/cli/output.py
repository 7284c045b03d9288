"""What commands print: results on stdout, complaints and progress on stderr.

Everything passes through `printable`, and nothing is read as markup, so users' text stays text.
rich is imported where it is used, as only a terminal needs it.
"""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import IntEnum
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import orjson

from monitor.model.errors import InputError, Problem

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.text import Text

# Control characters, the marks that reorder text, and the halves of broken characters.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_VERDICT_STYLES = {"pass": "green", "breach": "bold red", "learning": "cyan"}
NOTHING = "-"


class ExitStatus(IntEnum):
    PASS = 0
    BREACH = 1
    BAD_INPUT = 2
    UNKNOWN = 3


class Styled(NamedTuple):
    """Text with a rich style, such as `bold red`, for a table cell or a part of a line."""

    text: str
    style: str


def verdict(name: str) -> Styled:
    return Styled(name, _VERDICT_STYLES.get(name, "yellow"))


def number(value: float | None, digits: int = 4) -> str:
    return NOTHING if value is None or value != value else f"{value:.{digits}f}"


def printable(text: object) -> str:
    """One line that a terminal shows and does not obey."""
    return _UNPRINTABLE.sub(lambda m: " " if m[0] in "\t\r\n" else ascii(m[0])[1:-1], str(text))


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
    if not sys.stdout.isatty():
        write("".join(map(_plain, parts)) + "\n")
        return
    from rich.text import Text

    write(_render(Text.assemble(*map(_as_text, parts)), soft_wrap=True))


def print_heading(title: str) -> None:
    print_line()
    print_line(Styled(title, "bold"))


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, left: Sequence[int] = (0,)
) -> None:
    """`left` lists the columns that hold text; the others are set to the right, as numbers."""
    if not sys.stdout.isatty():
        write(_plain_table([headers, *rows], left))
        return
    from rich.table import Table

    table = Table(box=None, pad_edge=False, header_style="dim")
    for position, header in enumerate(headers):
        justify_left = position in left
        table.add_column(
            _as_text(header), justify="left" if justify_left else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(_as_text, row))
    write("".join(line.rstrip() + "\n" for line in _render(table).splitlines()))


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
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        tasks = {name: bars.add_task(printable(name), total=n) for name, n in totals.items()}
        yield lambda name, done: bars.advance(tasks[name], done)


def _plain(part: object) -> str:
    return printable(part.text if isinstance(part, Styled) else part)


def _plain_table(rows: Sequence[Sequence[object]], left: Sequence[int]) -> str:
    """For a pipe or a file, which has no colours and no width to fold cells into."""
    columns = []
    for position, column in enumerate(zip_longest(*rows, fillvalue="")):
        cells = list(map(_plain, column))
        widths = list(map(_width, cells))
        widest, pad = max(widths), str.ljust if position in left else str.rjust
        columns.append([pad(c, len(c) + widest - w) for c, w in zip(cells, widths, strict=True)])
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _as_text(part: object) -> "Text":
    from rich.text import Text

    text, style = part if isinstance(part, Styled) else (part, "")
    return Text(printable(text), style=style)


def _render(renderable: "RenderableType", *, soft_wrap: bool = False) -> str:
    from rich.console import Console

    console = Console()
    with console.capture() as capture:
        console.print(renderable, soft_wrap=soft_wrap)
    return capture.get()
