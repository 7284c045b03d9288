"""Finding the columns of a log or of a file of documents by their usual names."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from monitor.judgments.names import normalise
from monitor.model.errors import InputError
from monitor.text import did_you_mean

Row = Mapping[str, Any]
_NOTHING = frozenset(("null", "NULL", "None", "nan", "NaN", "\\N", "n/a", "N/A", "#N/A"))


def flattened(row: Row, prefix: str = "") -> Row:
    """The row with each nested key as a column, such as `request.q`."""
    if not prefix and dict not in map(type, row.values()):
        return row
    flat: dict[str, Any] = {}
    for key, value in row.items():
        if isinstance(value, dict):
            flat |= flattened(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def check_roles(chosen: Mapping[str, str], usual: Mapping[str, Sequence[str]]) -> None:
    for role in chosen.keys() - usual.keys():
        raise InputError(f"--columns has no `{role}` here; {did_you_mean(role, usual)}")


def find_columns(
    present: Iterable[str], usual: Mapping[str, Sequence[str]], chosen: Mapping[str, str]
) -> dict[str, str]:
    """The column of each role that has one: the chosen, or the most usual and least nested."""
    free = sorted(present, key=lambda name: name.count("."))
    found = {}
    for role, wanted in chosen.items():
        alike = (name for name in free if normalise(name) == normalise(wanted))
        if wanted and (name := wanted if wanted in free else next(alike, None)):
            found[role] = name
    for role, known in usual.items():
        ranked = [
            (name.count("."), known.index(spelling), position)
            for position, name in enumerate(free)
            for spelling in (normalise(name), normalise(name.rpartition(".")[2]))
            if spelling in known and name not in found.values()
        ]
        if ranked and role not in chosen:
            found[role] = free[min(ranked)[-1]]
    return found


def header_with(
    role: str, usual: Mapping[str, Sequence[str]], chosen: Mapping[str, str]
) -> Callable[[list[str]], bool]:
    """A test for the header row, which passes over an export's titles and remarks."""

    def is_header(cells: list[str]) -> bool:
        filled = [cell for cell in cells if cell.strip(' "')]
        return len(filled) > 1 and role in find_columns(filled, usual, chosen)

    return is_header


def cell_text(value: object) -> str:
    """A cell as text, which is empty for a null, and for a structure other than a list of texts."""
    if isinstance(value, bytes):  # as older Parquet writers store text
        value = value.decode(errors="replace")
    if isinstance(value, str):
        return "" if value in _NOTHING else value.strip()
    if isinstance(value, list):
        return " ".join(filter(None, map(cell_text, value)))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None or value != value or isinstance(value, dict) else str(value)
