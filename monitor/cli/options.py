"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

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
        help="The lowest grade that counts as relevant. Default: any above 0.",
    ),
]
