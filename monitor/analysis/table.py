"""Tables and lines of styled text, laid out as plain text or as Markdown.

`web/templates/period.html` shows the same tables as HTML. In each form, users' text stays text.
"""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple
from urllib.parse import quote

from rich.cells import cell_len

NOTHING = "-"
# The style for users' text in Markdown, where a code host reads no mention or issue number in it.
CODE = "code"

# Control characters, the marks that reorder text, and the halves of broken characters.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# What could start markup, a link or a mention.
_MARKUP = re.compile(r"[\\`*\[\]|~&#$]|<(?![ =])|\b_|_\b|(?<=:)/(?=/)|(?<=www)\.|(?<!\w)@")
_GAP = "  "
_NARROWEST_WRAP = 20


class Styled(NamedTuple):
    """A table's cell or a part of a line, with a style such as `bold red`, `dim` or `CODE`."""

    text: str
    style: str = ""
    link: str = ""


class Line(NamedTuple):
    """A paragraph or, with a `level`, a heading."""

    parts: Sequence[object]
    level: int = 0


class Table(NamedTuple):
    """`left` lists the columns that hold text; the others are set to the right, as numbers."""

    headers: Sequence[str]
    rows: Sequence[Sequence[object]]
    left: Sequence[int] = (0,)
    title: str = ""
    note: str = ""

    @property
    def cells(self) -> list[list[Styled]]:
        return [list(map(styled, row)) for row in self.rows]


def number(value: float | None, digits: int = 4) -> str:
    return NOTHING if value is None or value != value else f"{value:.{digits}f}"


def printable(text: object) -> str:
    """One line that a terminal shows and does not obey."""
    return _UNPRINTABLE.sub(lambda m: " " if m[0] in "\t\r\n" else ascii(m[0])[1:-1], str(text))


def styled(part: object) -> Styled:
    """Any value as printable text, with its style if it has one."""
    if isinstance(part, Styled):
        return Styled(printable(part.text), part.style, part.link)
    return Styled(printable(part))


def text_lines(table: Table, paint: Callable[[Styled], str], width: int | None) -> Iterator[str]:
    """The headers and rows in columns. Text is wrapped to fit a `width`, if there is one."""
    rows = [[styled(Styled(header, "dim")) for header in table.headers], *table.cells]
    if width:
        rows = list(_wrapped(rows, table.left, width))
    widths = _widths(rows)
    for row in rows:
        cells = []
        for at, cell in enumerate(row):
            padding = " " * (widths[at] - cell_len(cell.text))
            cells.append(paint(cell) + padding if at in table.left else padding + paint(cell))
        yield _GAP.join(cells).rstrip()


def _widths(rows: Sequence[Sequence[Styled]]) -> list[int]:
    columns = zip_longest(*rows, fillvalue=Styled(""))
    return [max(cell_len(cell.text) for cell in column) for column in columns]


def _wrapped(rows: list[list[Styled]], left: Sequence[int], width: int) -> Iterator[list[Styled]]:
    """Narrows the widest columns of text, and carries their cells over to further rows."""
    widths = _widths(rows)
    for _ in range(len(_GAP) * (len(widths) - 1) + sum(widths) - width):
        if wide := [at for at, one in enumerate(widths) if at in left and one > _NARROWEST_WRAP]:
            widths[max(wide, key=widths.__getitem__)] -= 1
    for row in rows:
        parts = [textwrap.wrap(cell.text, widths[at] or 1) for at, cell in enumerate(row)]
        for texts in zip_longest(*parts, fillvalue=""):
            yield [Styled(text, cell.style) for text, cell in zip(texts, row, strict=True)]


def markdown(block: Line | Table) -> str:
    if isinstance(block, Line):
        return f"{'#' * block.level} {''.join(map(_inline, block.parts))}".strip()
    rule = ["---" if at in block.left else "--:" for at in range(len(block.headers))]
    header, *rows = ([_cell(cell) for cell in row] for row in (block.headers, *block.rows))
    body = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    title = block.title and markdown(Line([block.title], level=3))
    return "\n\n".join(filter(None, (title, body, _inline(block.note))))


def _cell(part: object) -> str:
    """A bar ends a cell even inside a code span."""
    return _inline(part).replace("|", r"\|") if styled(part).style == CODE else _inline(part)


def _inline(part: object) -> str:
    text, style, link = styled(part)
    if style == CODE:
        fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
        return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"
    text = _MARKUP.sub(r"\\\g<0>", text)
    return f"[{text}]({quote(link, safe=':/%[]')})" if link else text
