"""Arguments and options that several commands share."""

import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import click

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def _finite(_context: click.Context, _option: click.Parameter, grade: float | None) -> float | None:
    if grade is not None and not math.isfinite(grade):
        raise click.BadParameter("a grade must be a number")
    return grade


KEY_VARIABLE = "OPENAI_API_KEY"
key_env_option = click.option(
    "--key-env", metavar="NAME", help=f"The variable with the model's key. Default: {KEY_VARIABLE}."
)
temperature_option = click.option(
    "--temperature",
    metavar="T",
    default="0",
    show_default=True,
    help="0 to 2, or none to leave it out.",
)


def read_pairs(option: str, given: Sequence[str]) -> dict[str, str]:
    """Reads `a=b,c=d`, or `{a: b, c: d}` as a config has it, from an option that may repeat."""
    pairs = {}
    for text in given:
        for part in re.split(r",(?=[^,]+?(?:=|: ))", text.strip().removeprefix("{").rstrip("}")):
            if not (pair := re.fullmatch(r"(.+?)(?:=|: )(.*)", part)):
                raise click.BadParameter("write NAME=VALUE, with commas between", param_hint=option)
            name, value = (side.strip().strip("\"'") for side in pair.groups())
            pairs[name] = value
    return pairs


def _known_encoding(
    _context: click.Context, _option: click.Parameter, name: str | None
) -> str | None:
    try:
        "a".encode(name or "ascii")
    except (LookupError, ValueError):
        raise click.BadParameter("write a known one, such as windows-1250") from None
    return name


config_argument = click.argument(
    "config_path", type=Path, metavar="CONFIG", help="The config file."
)
judgments_argument = click.argument(
    "judgments_path", type=Path, metavar="JUDGMENTS", help="A file or BEIR folder of judgments."
)
monitor_option = click.option("--monitor", metavar="NAME", help="Only the monitor of this name.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
relevant_from_option = click.option(
    "--relevant-from",
    type=float,
    metavar="GRADE",
    callback=_finite,
    help="The lowest grade that counts as relevant. Default: any above 0.",
)
columns_option = click.option(
    "--columns",
    metavar="ROLE=NAME,...",
    multiple=True,
    help="The columns whose names are not the usual ones.",
)
encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    callback=_known_encoding,
    help="The file's encoding. Default: detected.",
)
min_count_option = click.option(
    "--min-count",
    type=click.IntRange(1),
    metavar="N",
    help="Leave out a log's queries with fewer searches. Default: 2.",
)
size_option = click.option(
    "--size",
    type=click.IntRange(1, 100_000),
    metavar="N",
    help="The queries to sample. Default: 200.",
)


def measures_parameters(meaning: str) -> Decorator:
    """Measures, which may be given with `--measure` or as the last arguments."""
    argument = click.argument(
        "more_measures", nargs=-1, metavar="[MEASURE]...", help="The same as --measure."
    )
    option = click.option(
        "--measure", "-m", "measures", metavar="MEASURE...", multiple=True, help=meaning
    )
    return lambda command: argument(option(command))
