"""Arguments and options that several commands share."""

import math
import re
from pathlib import Path
from typing import Annotated

import typer


def _finite(grade: float | None) -> float | None:
    if grade is not None and not math.isfinite(grade):
        raise typer.BadParameter("a grade must be a number")
    return grade


def read_pairs(option: str, given: list[str] | None) -> dict[str, str]:
    """Reads `a=b,c=d`, or `{a: b, c: d}` as a config has it, from an option that may repeat."""
    pairs = {}
    for text in given or ():
        for part in re.split(r",(?=[^,]+?(?:=|: ))", text.strip().removeprefix("{").rstrip("}")):
            if not (pair := re.fullmatch(r"(.+?)(?:=|: )(.*)", part)):
                raise typer.BadParameter("write NAME=VALUE, with commas between", param_hint=option)
            name, value = (side.strip().strip("\"'") for side in pair.groups())
            pairs[name] = value
    return pairs


def _known_encoding(name: str | None) -> str | None:
    try:
        "a".encode(name or "ascii")
    except (LookupError, ValueError):
        raise typer.BadParameter("write a known one, such as windows-1250") from None
    return name


ConfigArgument = Annotated[Path, typer.Argument(metavar="CONFIG", help="The config file.")]
JudgmentsArgument = Annotated[
    Path, typer.Argument(metavar="JUDGMENTS", help="A file or BEIR folder of judgments.")
]
MonitorOption = Annotated[
    str | None, typer.Option("--monitor", metavar="NAME", help="Only the monitor of this name.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]
RelevantFromOption = Annotated[
    float | None,
    typer.Option(
        "--relevant-from",
        metavar="GRADE",
        callback=_finite,
        help="The lowest grade that counts as relevant. Default: any above 0.",
    ),
]
ColumnsOption = Annotated[
    list[str] | None,
    typer.Option(metavar="ROLE=NAME,...", help="The columns whose names are not the usual ones."),
]
EncodingOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", callback=_known_encoding, help="The file's encoding. Default: detected."
    ),
]
MinCountOption = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=1, help="Leave out a log's queries with fewer searches. Default: 2."
    ),
]
SizeOption = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, max=100_000, help="The queries to sample. Default: 200."),
]
