"""`judgments`: making a query set from a log or from documents, and finding what has aged."""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.options import (
    ColumnsOption,
    ConfigArgument,
    EncodingOption,
    JsonOption,
    MinCountOption,
    MonitorOption,
    SizeOption,
    read_pairs,
)
from monitor.cli.output import Styled, print_line, write_file
from monitor.onboarding.log_events import Log
from monitor.onboarding.log_sample import sample_log
from monitor.onboarding.probes import CAUTION, probes_from_file
from monitor.onboarding.query_file import DEFAULT_SIZE, QuerySet, check_output, file_text
from monitor.text import counted

judgments = typer.Typer(
    help="Make queries and judgments from what you have, and keep them fresh.", no_args_is_help=True
)

_OutputOption = Annotated[
    Path,
    typer.Option(
        "--output", "-o", metavar="FILE", help="The new file: .csv, .yaml, .json or .jsonl."
    ),
]
_SeedOption = Annotated[int, typer.Option(metavar="N", help="Another seed gives another sample.")]


@judgments.command("from-log")
def from_log(
    log: Annotated[
        Path,
        typer.Argument(metavar="LOG", help="CSV, JSON Lines, Parquet, UBI or a query per line."),
    ],
    output: _OutputOption,
    size: SizeOption = None,
    seed: _SeedOption = 0,
    min_count: MinCountOption = None,
    keep_personal: Annotated[
        bool,
        typer.Option(
            "--keep-personal", help="Keep what looks like an address, phone or card number."
        ),
    ] = False,
    columns: ColumnsOption = None,
    encoding: EncodingOption = None,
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
def from_documents(
    documents: Annotated[
        Path, typer.Argument(metavar="FILE", help="Documents as CSV, JSON Lines or Parquet.")
    ],
    output: _OutputOption,
    size: SizeOption = None,
    seed: _SeedOption = 0,
    columns: ColumnsOption = None,
    encoding: EncodingOption = None,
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
def stale(
    config_path: ConfigArgument,
    monitor: MonitorOption = None,
    since: Annotated[
        str,
        typer.Option(metavar="TIME|DURATION", help="List documents not returned since then."),
    ] = "7d",
    as_json: JsonOption = False,
) -> None:
    """List relevant documents that no query returns any more, and the least judged queries."""
    # Imported here, as the other subcommands need no database.
    from monitor.cli.stale import show_stale

    show_stale(config_path, monitor, since, as_json=as_json)
