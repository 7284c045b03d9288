"""`judgments`: making a query set from a log or from documents, and finding what has aged."""

import asyncio
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from monitor.cli.options import (
    columns_option,
    config_argument,
    encoding_option,
    json_option,
    key_env_option,
    min_count_option,
    monitor_option,
    read_pairs,
    size_option,
    temperature_option,
)
from monitor.cli.output import ExitStatus, Styled, complain, print_line, progress_bars, write_file
from monitor.config.judge import ModelSettings
from monitor.model.errors import InputError
from monitor.onboarding.log_events import Log
from monitor.onboarding.log_sample import sample_log
from monitor.onboarding.passage_probes import (
    DocumentSource,
    probes_from,
    sample_passages,
    unique_entries,
)
from monitor.onboarding.probes import CAUTION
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
    "documents",
    type=Path,
    metavar="PATH",
    help="A folder of Markdown, text and HTML, or a table as CSV, JSON Lines or Parquet.",
)
@_output_option
@click.option("--url", metavar="URL", help="An OpenAI-compatible endpoint, to write questions.")
@click.option("--model", metavar="NAME", help="The model to ask.")
@key_env_option
@temperature_option
@size_option
@_seed_option
@columns_option
@encoding_option
def from_documents(
    documents: Path,
    output: Path,
    url: str | None,
    model: str | None,
    key_env: str | None,
    temperature: str,
    size: int | None,
    seed: int,
    columns: Sequence[str],
    encoding: str | None,
) -> None:
    """Write probes from documents or, with a model, a question for each sampled passage.

    A probe asks for a passage by its heading, or for a table's row by its title. The roles for
    --columns are id, title and text. With --url, the sampled passages are sent to that endpoint.
    """
    check_output(output)
    chosen = read_pairs("--columns", columns)
    source = DocumentSource(documents, size or DEFAULT_SIZE, seed, chosen, encoding)
    if url is None and model is None:
        write_query_set(probes_from(source), output)
        return
    # Imported here, as probes need no model.
    from monitor.cli.judge import read_model

    _write_questions(source, read_model(url or "", model or "", key_env, temperature), output)


def _write_questions(source: DocumentSource, model: ModelSettings, output: Path) -> None:
    from monitor.labelling.questions import write_questions

    excerpts, notes = sample_passages(source)
    passages = [excerpt.text for excerpt in excerpts[: source.size]]
    with progress_bars({"questions": len(passages)}) as progress:
        advance = progress and partial(progress, "questions")
        questions, failure = asyncio.run(write_questions(model, passages, advance))
    entries = unique_entries([(questions.get(passage, ""), passage) for passage in passages])
    if unused := len(questions) - len(entries):
        notes.append(f"left out {counted(unused, 'passage')} that got no question of its own")
    if entries:
        summary = f"{counted(len(entries), 'question')} by {model.model}, marked model-labelled"
        write_query_set(QuerySet(entries, "model-labelled", summary, notes), output)
    if failure:
        complain(f"the endpoint failed after {counted(len(questions), 'passage')}: {failure}")
        raise SystemExit(ExitStatus.UNKNOWN)
    if not entries:
        raise InputError(f"no reply of {model.model} was a single question; try another model")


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
