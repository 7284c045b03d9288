"""Arguments and options that several commands share."""

import math
from pathlib import Path
from typing import Annotated

import typer


def _finite(grade: float | None) -> float | None:
    if grade is not None and not math.isfinite(grade):
        raise typer.BadParameter("a grade must be a number")
    return grade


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
