"""`init`: a first config from a URL and judgments, queries, a log, documents or the index."""

import asyncio
import os
import re
import shlex
import socket
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import click
from pydantic import ValidationError

from monitor.cli.judgments import write_query_set
from monitor.cli.options import (
    columns_option,
    encoding_option,
    min_count_option,
    read_pairs,
    relevant_from_option,
    size_option,
)
from monitor.cli.output import Styled, print_line, progress_bars, warn, write_file
from monitor.cli.scores import print_measures
from monitor.config.env import Expansion
from monitor.config.node import read_retriever
from monitor.judgments.advice import weaknesses
from monitor.judgments.values import setting
from monitor.model.alert import short_hash
from monitor.model.errors import InputError, Problem
from monitor.model.judgments import Judgments
from monitor.model.measure import FINAL
from monitor.model.secrets import Secrets
from monitor.model.spot_check import describe_load
from monitor.onboarding.discovery import Discovery, discover, identify
from monitor.onboarding.first_config import FirstRun, draft_config, measure_today
from monitor.onboarding.first_rules import RulePlan
from monitor.onboarding.index_sample import sample_index
from monitor.onboarding.passage_probes import DocumentSource, probes_from
from monitor.onboarding.prober import Prober
from monitor.onboarding.probes import without_shared_titles
from monitor.onboarding.query_file import DEFAULT_SIZE, check_output
from monitor.onboarding.readings import Reading, choose_reading, read_input, reading_of
from monitor.onboarding.target import SecretVariables, Section, read_embed, read_target
from monitor.scoring.answers import scorable
from monitor.scoring.notes import probes_note
from monitor.text import counted, format_duration


@click.command()
@click.option("--url", metavar="URL", required=True, help="The search service.")
@click.argument(
    "file",
    type=Path,
    required=False,
    help="Judgments, a list of queries or a log. Without it, the index is sampled.",
)
@click.option(
    "--documents",
    type=Path,
    metavar="PATH",
    help="A folder or a table of documents to make probes from, in place of FILE.",
)
@click.option(
    "--type",
    "kind",
    metavar="TYPE",
    help="http, mcp, opensearch, elasticsearch, meilisearch, solr, vespa, qdrant, chroma or "
    "pinecone. Default: worked out from the URL.",
)
@click.option("--index", metavar="NAME", help="The engine's index or collection.")
@click.option("--tool", metavar="NAME", help="The MCP server's tool that searches.")
@click.option(
    "--header",
    metavar="'NAME: VALUE'",
    multiple=True,
    help="A header. Its value stays out of the config.",
)
@click.option("--param", metavar="NAME=VALUE", multiple=True, help="A URL parameter.")
@click.option("--body", metavar="JSON", help="The request, with {{query}} and {{k}} in it.")
@click.option(
    "--embed-url", metavar="URL", help="An OpenAI-compatible endpoint, for a search by vector."
)
@click.option("--embed-model", metavar="NAME", help="The embedding model.")
@click.option(
    "--embed-header", metavar="'NAME: VALUE'", multiple=True, help="A header for that endpoint."
)
@click.option("--queries", type=Path, metavar="FILE", help="The queries' text, for TREC qrels.")
@relevant_from_option
@columns_option
@click.option(
    "--grades",
    metavar="WORD=N,...",
    multiple=True,
    help="The number for each word used as a grade.",
)
@encoding_option
@click.option("--format", metavar="NAME", help="The file's format. Default: detected.")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
@click.option("--split", metavar="NAME", help="The qrels of a BEIR folder.")
@click.option("--separator", metavar="TEXT", help="What separates the ids in a cell.")
@click.option(
    "--duplicates",
    metavar="WHICH",
    help="The grade that wins: first, last, highest, lowest or mean.",
)
@click.option("--match", metavar="text", help="Score by passages, and not by ids.")
@size_option
@min_count_option
@click.option(
    "--output",
    "-o",
    type=Path,
    metavar="FILE",
    default=Path("monitor.yaml"),
    show_default=True,
    help="The config to write.",
)
def init(
    url: str,
    file: Path | None,
    documents: Path | None,
    kind: str | None,
    index: str | None,
    tool: str | None,
    header: Sequence[str],
    param: Sequence[str],
    body: str | None,
    embed_url: str | None,
    embed_model: str | None,
    embed_header: Sequence[str],
    size: int | None,
    min_count: int | None,
    output: Path,
    **source_options: Any,
) -> None:
    """Try a search service, and write a config that it passes today.

    It needs no judgments: queries, a log, documents or the index itself will do. It never
    overwrites a file.
    """
    variables = SecretVariables(os.environ)
    given = read_target(url, header, param, body, variables) | ({"tool": tool} if tool else {})
    given |= read_embed(embed_url, embed_model, embed_header, variables)
    if os.path.lexists(output):
        raise InputError(Problem("exists already; choose another name with --output", output))
    for key in "columns", "grades":
        source_options[key] = read_pairs(f"--{key}", source_options[key]) or None
    settings = {key: value for key, value in source_options.items() if value is not None}
    readings = _read(file, documents, settings, size, min_count)

    prober = _prober(given, variables)
    section = asyncio.run(identify(prober, given, kind and kind.lower(), index))
    if readings is None:
        sampling = sample_index(prober, section, size or DEFAULT_SIZE, settings.get("columns", {}))
        readings = [[reading_of(asyncio.run(sampling))]]
    reading, found = asyncio.run(
        choose_reading(readings, lambda it: discover(prober.of(it), section))
    )
    text = _measure_and_write(prober.of(reading.judgments), reading, found, output)
    _print_next_steps(output, {n: p for n, p in variables.purposes.items() if f"{{{n}}}" in text})


def _read(
    file: Path | None,
    documents: Path | None,
    settings: Mapping[str, Any],
    size: int | None,
    min_count: int | None,
) -> Iterable[list[Reading]] | None:
    """None if there is no file, so that the index must be sampled."""
    if file and documents:
        raise InputError("give FILE or --documents, and not both")
    if file:
        try:
            # The first readings are made now, so that a bad file is refused before any request.
            groups = read_input(file, settings, size, min_count)
            return chain([next(groups)], groups)
        except ValidationError as error:
            faults = ((".".join(map(str, f["loc"])), f["msg"]) for f in error.errors())
            raise InputError(*(f"--{name}: {why}" for name, why in faults)) from None
    for key in settings.keys() - {"columns", "encoding"}:
        raise InputError(f"--{key.replace('_', '-')} is for a file of judgments, and there is none")
    if documents is None:
        return None
    chosen, encoding = settings.get("columns", {}), settings.get("encoding")
    source = DocumentSource(documents, size or DEFAULT_SIZE, 0, chosen, encoding)
    return [[reading_of(probes_from(source))]]


def _prober(given: Section, variables: SecretVariables) -> Prober:
    expansion = Expansion({**os.environ, **variables.to_set})
    expansion.expand(given)
    if expansion.unset:
        raise InputError(*(f"set the environment variable {name}" for _, name in expansion.unset))
    build = partial(read_retriever, expansion=expansion)
    return Prober(Judgments((), {}), build, Secrets(expansion.values))


def _measure_and_write(prober: Prober, reading: Reading, found: Discovery, output: Path) -> str:
    """Runs every query, writes the config and any queries that were made, and says so."""
    are_probes = reading.made and reading.made.labelled_by == "generated"
    made_path = output.with_name(f"{output.stem}-{'probes' if are_probes else 'queries'}.csv")
    if reading.made:
        check_output(made_path)
    else:
        warn(*(note for note in reading.loaded.notes if "`pool`" not in note.message))
    name = _name(found.retriever, output)
    with progress_bars({name: len(reading.judgments.queries)}) as progress:
        first_run = asyncio.run(measure_today(prober, found, progress and partial(progress, name)))
    if reading.made and are_probes:
        reading = reading_of(without_shared_titles(reading.made, first_run.run))
        first_run = first_run.only(reading.judgments)

    is_ranked = any(len(one.chunks) > 1 for one in first_run.run.answers[FINAL].values())
    plan = RulePlan(reading.judgments, reading.loaded.origins, found.has_text, is_ranked)
    entry = _judgments_entry(reading, made_path, output)
    text = draft_config(_config_id(output), name, entry, found, first_run, plan)
    if reading.made:
        write_query_set(reading.made, made_path)
    write_file(output, text, mode="x")
    _print_scores(output, reading, found, first_run, plan)
    _print_cost(first_run)
    return text


def _config_id(output: Path) -> str:
    """Unique, yet the same when the file is written anew beside the database of the last one."""
    return f"{_name({}, output)}-{short_hash(socket.gethostname(), str(output.resolve()))[:6]}"


def _name(retriever: Section, output: Path) -> str:
    """Configs in one folder share a database, so their monitors need different names."""
    own = re.sub(r"[^A-Za-z0-9]+", "-", output.stem).strip("-")[:40]
    base: str = retriever.get("index") or retriever.get("collection") or "search"
    return base if own in ("", "monitor", base) else f"{base}-{own}"


def _judgments_entry(reading: Reading, made_path: Path, output: Path) -> object:
    """The source with the choices that were made for it, so that an edit cannot change them."""
    entry: dict[str, Any] = {"path": made_path}
    if reading.source:
        entry |= reading.source.model_dump(exclude_unset=True, exclude_none=True)
        entry |= reading.loaded.choices
    for key in entry.keys() & {"path", "queries"}:
        entry[key] = _as_seen_from(output.parent, entry[key])
    return entry if len(entry) > 1 else entry["path"]


def _as_seen_from(folder: Path, path: Path) -> str:
    """Relative when the two are near each other, so that they can move together."""
    relative = Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve()))
    chosen = relative if relative.parts.count("..") <= 2 else path.absolute()
    return chosen.as_posix().replace("${", "$${")


def _print_scores(
    output: Path, reading: Reading, found: Discovery, run: FirstRun, plan: RulePlan
) -> None:
    queries = counted(run.queries, "probe" if plan.is_probes else "query")
    print_line(Styled(f"Wrote {output}", "bold"), f" for {queries}. Today:")
    print_measures(plan.judgments, run.scores(plan))
    print_line()
    if len(found.stages) > 1:
        stages = ", then ".join(found.stages)
        print_line(f"The reply holds the stages {stages}. The scores and rules are for the last.")
    notes = [*found.doubts, *run.notes(found, plan)]
    if reading.made:  # its summary has said what probes are
        notes = [note for note in notes if note != probes_note(plan.judgments)]
    if reading.guess:
        notes.append(
            f"Going by what the service returns, the file is read with `{setting(reading.guess)}`."
        )
    if not reading.is_judged:
        notes.append(
            "With no judgments, the rules see answers that break or change, but not whether they "
            "are good. `pool` and `judge` add judgments. Check `hits` and `id` in the config."
        )
    elif reading.made and not plan.is_probes:
        judged = counted(int(scorable(plan.judgments).sum()), "query")
        notes.append(f"The relevance scores cover only the {judged} that clicks could judge.")
    elif not reading.made:
        notes += weaknesses(plan.judgments)
    for note in notes:
        print_line(Styled("note: ", "yellow"), note)


def _print_cost(run: FirstRun) -> None:
    runs, checks = map(format_duration, (run.every, run.spot_check.schedule.interval))
    load = describe_load(run.per_month(run.batch_size), run.per_month())
    print_line(f"A run every {runs} and a spot check every {checks} make {load}.")


def _print_next_steps(output: Path, variables: dict[str, str]) -> None:
    config = shlex.quote(str(output))
    steps = {f"export {name}=...": purpose for name, purpose in variables.items()} | {
        f"retrieval-monitor check {config} --record": "one stored run; exits 0",
        f"retrieval-monitor run {config}": "the daemon",
    }
    print_line()
    print_line(Styled("Next:", "bold"))
    for command, purpose in steps.items():
        print_line(f"  {command:<{max(map(len, steps))}}  ", Styled(f"# {purpose}", "dim"))
    print_line(
        "Without --record, check exits 3 until no_regression has a stored run to compare with."
    )
