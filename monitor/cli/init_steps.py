"""The steps of `init`, and what it tells the user."""

import asyncio
import os
import shlex
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from monitor.cli.output import Styled, counted, print_line, progress_bars, warn, write_file
from monitor.cli.scores import print_measures
from monitor.config.env import Expansion
from monitor.config.node import read_retriever
from monitor.judgments.advice import weaknesses
from monitor.judgments.load import load_judgments
from monitor.judgments.source import JudgmentSource
from monitor.model.errors import InputError, Problem
from monitor.model.secrets import Secrets
from monitor.onboarding.discovery import discover
from monitor.onboarding.first_config import Baseline, draft_config, measure_today
from monitor.onboarding.prober import Prober
from monitor.onboarding.target import Section, Vault
from monitor.text import format_duration

_NO_JUDGMENTS = (
    "there are queries but no judgments, and init finds the results in a reply by their judged "
    "ids; add a relevant id for a few queries, or write the retriever by hand and use `pool`"
)


@dataclass(frozen=True)
class Service:
    given: Section
    kind: str | None
    index: str | None
    vault: Vault


def write_first_config(source: JudgmentSource, service: Service, output: Path) -> None:
    if os.path.lexists(output):
        raise InputError(Problem("exists already; choose another name with --output", output))
    loaded = load_judgments([source])
    if not any(loaded.judgments.grades.values()):
        raise InputError(Problem(_NO_JUDGMENTS, source.path))
    warn(*loaded.notes)
    expansion = Expansion({**os.environ, **service.vault.to_set})
    expansion.expand(service.given)
    if expansion.unset:
        raise InputError(*(f"set the environment variable {name}" for _, name in expansion.unset))
    build = partial(read_retriever, expansion=expansion)
    prober = Prober(loaded.judgments, build, Secrets(expansion.values))

    retriever = asyncio.run(discover(prober, service.given, service.kind, service.index))
    name = retriever.get("index") or retriever.get("collection") or "search"
    with progress_bars({name: len(loaded.judgments.queries)}) as progress:
        baseline = asyncio.run(
            measure_today(prober, retriever, progress and partial(progress, name))
        )
    text = draft_config(name, _judgments_entry(source, output), retriever, baseline)
    write_file(output, text, mode="x")

    queries = counted(baseline.queries, "query", "queries")
    print_line(Styled(f"Wrote {output}", "bold"), f" for {queries}. Today:")
    print_measures(loaded.judgments, baseline.scores)
    print_line()
    for note in (*baseline.notes, *weaknesses(loaded.judgments)):
        print_line(Styled("note: ", "yellow"), note)
    _print_cost(baseline)
    _print_next_steps(
        output, {n: p for n, p in service.vault.purposes.items() if f"{{{n}}}" in text}
    )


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


def _print_cost(baseline: Baseline) -> None:
    cost = f"{baseline.requests_per_month:,} requests a month"
    if baseline.batch_size > 1:
        cost += f", which hold {baseline.searches_per_month:,} searches"
    print_line(f"A run every {format_duration(baseline.every)} makes {cost}. `every` changes that.")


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
