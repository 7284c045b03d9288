"""`init`: a first config from judgments and a URL."""

import asyncio
import os
import shlex
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.options import JudgmentsArgument, RelevantFromOption
from monitor.cli.output import Styled, print_line, progress_bars, warn, write_file
from monitor.cli.scores import print_measures
from monitor.config.env import Expansion
from monitor.config.node import read_retriever
from monitor.judgments.advice import weaknesses
from monitor.judgments.load import load_judgments
from monitor.judgments.source import JudgmentSource
from monitor.model.errors import InputError, Problem
from monitor.model.judgments import Judgments
from monitor.model.secrets import Secrets
from monitor.onboarding.discovery import Discovery, discover
from monitor.onboarding.first_config import FirstRun, draft_config, measure_today
from monitor.onboarding.prober import Prober
from monitor.onboarding.target import SecretVariables, Section, read_target
from monitor.text import counted, format_duration

_NO_JUDGMENTS = (
    "there are queries but no judgments, and init finds the results in a reply by their judged "
    "ids; add a relevant id for a few queries, or write the retriever by hand and use `pool`"
)


def init(
    judgments: JudgmentsArgument,
    url: Annotated[str, typer.Option("--url", metavar="URL", help="The search service.")],
    kind: Annotated[
        str | None,
        typer.Option(
            "--type",
            metavar="TYPE",
            help="http, opensearch, elasticsearch, meilisearch, solr, vespa or pinecone. "
            "Default: worked out from the URL.",
        ),
    ] = None,
    index: Annotated[
        str | None, typer.Option(metavar="NAME", help="The engine's index or collection.")
    ] = None,
    header: Annotated[
        list[str] | None,
        typer.Option(metavar="'NAME: VALUE'", help="A header. Its value stays out of the config."),
    ] = None,
    param: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A URL parameter.")
    ] = None,
    body: Annotated[
        str | None,
        typer.Option(metavar="JSON", help="The request, with {{query}} and {{k}} in it."),
    ] = None,
    queries: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The queries' text, for TREC qrels.")
    ] = None,
    relevant_from: RelevantFromOption = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The config to write.")
    ] = Path("monitor.yaml"),
) -> None:
    """Try a search service, and write a config that it passes today.

    Finds the request and the paths in the reply by matching judged ids. It never overwrites a file.
    """
    variables = SecretVariables(os.environ)
    given = read_target(url, header or (), param or (), body, variables)
    source = JudgmentSource(path=judgments, queries=queries, relevant_from=relevant_from)
    if os.path.lexists(output):
        raise InputError(Problem("exists already; choose another name with --output", output))
    loaded = load_judgments([source])
    if not any(loaded.judgments.grades.values()):
        raise InputError(Problem(_NO_JUDGMENTS, source.path))
    warn(*loaded.notes)
    prober = _prober(loaded.judgments, given, variables)

    found = asyncio.run(discover(prober, given, kind and kind.lower(), index))
    name = found.retriever.get("index") or found.retriever.get("collection") or "search"
    with progress_bars({name: len(loaded.judgments.queries)}) as progress:
        first_run = asyncio.run(measure_today(prober, found, progress and partial(progress, name)))
    text = draft_config(name, _judgments_entry(source, output), found, first_run)
    write_file(output, text, mode="x")

    _print_scores(output, loaded.judgments, found, first_run)
    _print_cost(first_run)
    _print_next_steps(output, {n: p for n, p in variables.purposes.items() if f"{{{n}}}" in text})


def _prober(judgments: Judgments, given: Section, variables: SecretVariables) -> Prober:
    expansion = Expansion({**os.environ, **variables.to_set})
    expansion.expand(given)
    if expansion.unset:
        raise InputError(*(f"set the environment variable {name}" for _, name in expansion.unset))
    build = partial(read_retriever, expansion=expansion)
    return Prober(judgments, build, Secrets(expansion.values))


def _judgments_entry(source: JudgmentSource, output: Path) -> object:
    entry = source.model_dump(exclude_defaults=True)
    for key in entry.keys() & {"path", "queries"}:
        entry[key] = _as_seen_from(output.parent, entry[key])
    return entry if len(entry) > 1 else entry["path"]


def _as_seen_from(folder: Path, path: Path) -> str:
    """Relative when the two are near each other, so that they can move together."""
    relative = Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve()))
    chosen = relative if relative.parts.count("..") <= 2 else path.absolute()
    return chosen.as_posix().replace("${", "$${")


def _print_scores(output: Path, judgments: Judgments, found: Discovery, run: FirstRun) -> None:
    print_line(Styled(f"Wrote {output}", "bold"), f" for {counted(run.queries, 'query')}. Today:")
    print_measures(judgments, run.scores)
    print_line()
    if len(found.stages) > 1:
        stages = ", then ".join(found.stages)
        print_line(f"The reply holds the stages {stages}. The scores and rules are for the last.")
    for note in (*found.doubts, *run.notes, *weaknesses(judgments)):
        print_line(Styled("note: ", "yellow"), note)


def _print_cost(run: FirstRun) -> None:
    cost = f"{run.requests_per_month:,} requests a month"
    if run.batch_size > 1:
        cost += f", which hold {run.searches_per_month:,} searches"
    print_line(f"A run every {format_duration(run.every)} makes {cost}. `every` changes that.")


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
    print_line("Without --record, check exits 3 until no_regression has stored runs to learn from.")
