"""`judgments`: making a query set from a log or from documents, and finding what has aged."""

from collections.abc import Sequence
from pathlib import Path

import click

from monitor.cli.options import (
    columns_option,
    config_argument,
    encoding_option,
    json_option,
    min_count_option,
    monitor_option,
    read_pairs,
    size_option,
)
from monitor.cli.output import Styled, print_line, write_file
from monitor.onboarding.log_events import Log
from monitor.onboarding.log_sample import sample_log
from monitor.onboarding.probes import CAUTION, probes_from_file
from monitor.onboarding.query_file import DEFAULT_SIZE, QuerySet, check_output, file_text
from monitor.text import counted

judgments = click.Group(
    "judgments", help="Make queries and judgments from what you have, and keep them fresh."
)

_output_option = click.option(
    "--output",
    "-o",
    type=Path,
    metavar="FILE",
    required=True,
    help="The new file: .csv, .yaml, .json or .jsonl.",
)
_seed_option = click.option(
    "--seed",
    type=int,
    metavar="N",
    default=0,
    show_default=True,
    help="Another seed gives another sample.",
)


@judgments.command("from-log")
@click.argument("log", type=Path, help="CSV, JSON Lines, Parquet, UBI or a query per line.")
@_output_option
@size_option
@_seed_option
@min_count_option
@click.option(
    "--keep-personal", is_flag=True, help="Keep what looks like an address, phone or card number."
)
@columns_option
@encoding_option
def from_log(
    log: Path,
    output: Path,
    size: int | None,
    seed: int,
    min_count: int | None,
    keep_personal: bool,
    columns: Sequence[str],
    encoding: str | None,
) -> None:
    """Sample a log's queries by traffic, with grades from its clicks.

    The roles for --columns are query, count, doc, position, clicks, shown, results, action and
    search.
    """
    check_output(output)
    events = Log(log, read_pairs("--columns", columns), encoding)
    made = sample_log(events, size, seed=seed, min_count=min_count, keep_personal=keep_personal)
    write_query_set(made, output)


@judgments.command("from-documents")
@click.argument(
    "documents", type=Path, metavar="FILE", help="Documents as CSV, JSON Lines or Parquet."
)
@_output_option
@size_option
@_seed_option
@columns_option
@encoding_option
def from_documents(
    documents: Path,
    output: Path,
    size: int | None,
    seed: int,
    columns: Sequence[str],
    encoding: str | None,
) -> None:
    """Write probes: each sampled document must be found by its title.

    One with no title must be found by its opening words. The roles for --columns are id, title
    and text.
    """
    check_output(output)
    chosen = read_pairs("--columns", columns)
    made = probes_from_file(documents, size or DEFAULT_SIZE, seed, chosen, encoding)
    write_query_set(made, output)


def write_query_set(made: QuerySet, output: Path) -> None:
    """Writes the file, and says what it holds and what was left out."""
    write_file(output, file_text(made, output), mode="x")
    print_line(Styled(f"Wrote {output}", "bold"), f": {made.summary}.")
    graded = [len(entry.grades) for entry in made.entries if entry.grades]
    if made.labelled_by == "generated":
        print_line(CAUTION)
    elif graded:
        grades, queries = counted(sum(graded), "grade"), counted(len(graded), "query")
        print_line(f"Clicks gave {grades} for {queries}. A person's label wins over them.")
    for note in made.notes:
        print_line(Styled("note: ", "yellow"), note)


@judgments.command()
@config_argument
@monitor_option
@click.option(
    "--since",
    metavar="TIME|DURATION",
    default="7d",
    show_default=True,
    help="List documents not returned since then.",
)
@json_option
def stale(config_path: Path, monitor: str | None, since: str, as_json: bool) -> None:
    """List relevant documents that no query returns any more, and the least judged queries."""
    # Imported here, as the other subcommands need no database.
    from monitor.cli.stale import show_stale

    show_stale(config_path, monitor, since, as_json=as_json)


@judgments.command()
@config_argument
@monitor_option
@click.option(
    "--output",
    "-o",
    type=Path,
    metavar="FILE",
    required=True,
    help="A .yaml, .json or .jsonl file.",
)
def export(config_path: Path, monitor: str | None, output: Path) -> None:
    """Write a monitor's judgments and stored ratings as one file."""
    from monitor.cli.export import export_judgments

    export_judgments(config_path, monitor, output)
