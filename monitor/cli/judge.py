"""`judge`: a model grades the pool."""

import asyncio
import math
import os
import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
from pydantic import TypeAdapter, ValidationError

from monitor.cli.loading import load_leniently
from monitor.cli.options import (
    KEY_VARIABLE,
    config_argument,
    json_option,
    key_env_option,
    monitor_option,
    temperature_option,
)
from monitor.cli.output import (
    ExitStatus,
    complain,
    print_json,
    print_line,
    print_table,
    progress_bars,
)
from monitor.cli.pool import live_option, recent_results
from monitor.config.judge import ModelSettings
from monitor.cycle.ratings import RatingsCache
from monitor.labelling import judge as judging
from monitor.labelling.files import LabelsFile, read_pool
from monitor.labelling.judge import (
    Agreement,
    GradingPlan,
    GradingResult,
    PeoplesJudgments,
    still_to_grade,
)
from monitor.labelling.pool import candidates
from monitor.labelling.recent import RECENT_RUNS
from monitor.model.errors import InputError
from monitor.net.settings import Url
from monitor.store.database import read_if_stored
from monitor.text import counted

_RETRIES = 3


@click.command()
@config_argument
@click.option(
    "--url",
    metavar="URL",
    required=True,
    envvar="OPENAI_BASE_URL",
    show_envvar=True,
    help="The endpoint's base, such as http://127.0.0.1:11434/v1.",
)
@click.option("--model", metavar="NAME", required=True, help="The model to ask.")
@monitor_option
@click.option(
    "--pool",
    "pool_file",
    type=Path,
    metavar="FILE",
    help="Grade the unrated rows of a file from `pool`.",
)
@click.option(
    "--output",
    "-o",
    type=Path,
    metavar="FILE",
    help="The file of labels. Default: MONITOR.model-labelled.csv beside the config.",
)
@click.option(
    "--max-calls",
    metavar="N",
    type=click.IntRange(1),
    default=200,
    show_default=True,
    help="The most requests, sample and retries too.",
)
@click.option(
    "--sample",
    metavar="N",
    type=click.IntRange(0),
    default=20,
    show_default=True,
    help="Judged pairs to check the model against.",
)
@click.option("--scale", metavar="G,G...", default="", help="The grades. Default: the set's own.")
@key_env_option
@temperature_option
@click.option(
    "--concurrency",
    metavar="N",
    type=click.IntRange(1, 256),
    default=4,
    show_default=True,
    help="Requests under way at once.",
)
@live_option
@json_option
def judge(
    config_path: Path,
    url: str,
    model: str,
    monitor: str | None,
    pool_file: Path | None,
    output: Path | None,
    max_calls: int,
    sample: int,
    scale: str,
    key_env: str | None,
    temperature: str,
    concurrency: int,
    live: bool,
    as_json: bool,
) -> None:
    """Have a model grade the pool, into a file of its own. Run it again to go on where it stopped.

    Queries and the results' text are sent to the endpoint. Exit status 3 means a request failed.
    """
    endpoint = read_model(url, model, key_env, temperature)
    config = load_leniently(config_path, monitor)
    chosen = config.one(monitor)
    ratings = RatingsCache()
    if chosen.unrated:
        read_if_stored(config.database, partial(ratings.read, monitor=chosen))
    people = PeoplesJudgments(chosen, ratings.stored)
    grades = people.scale(_grades(scale))
    stem = re.sub(r"[^\w.-]+", "-", chosen.name)
    path = output or config_path.parent / f"{stem}.model-labelled.csv"
    file = LabelsFile(path, endpoint.model, chosen.judgments)
    pairs = read_pool(pool_file, chosen.judgments) if pool_file else None
    checks = {}
    if pairs is None or sample:
        with recent_results(config, chosen, 0 if live else RECENT_RUNS) as (recent, documents):
            if pairs is None:
                pairs = [*candidates(chosen.judgments, recent.queue(chosen).entries, documents)]
            checks = people.sample(recent.runs, documents, min(sample, max_calls // 2))
    waiting = still_to_grade(pairs, chosen, file)
    items = [item for item in waiting if item.title or item.text]
    if waiting and not items:
        complain("set the retriever's `title` and `text`, so that there is text", label="note")
    limits = judging.CallLimits(max_calls, concurrency)
    with progress_bars({"judging": min(max_calls, len(items) + len(checks))}) as progress:
        advance = progress and partial(progress, "judging")
        plan = GradingPlan(items, checks, grades)
        outcome = asyncio.run(judging.judge(plan, endpoint, file, limits, advance))
    in_use = any(path.resolve() == file.path.resolve() for path in chosen.judgment_files)
    not_sent = _NotSent(len(pairs) - len(waiting), len(waiting) - len(items), in_use)
    _print_outcome(outcome, file, not_sent, as_json=as_json)
    if outcome.error:
        complain(f"the endpoint failed on {outcome.failed:,} of the pairs: {outcome.error}")
        raise SystemExit(ExitStatus.UNKNOWN)


def read_model(url: str, model: str, key_env: str | None, temperature: str) -> ModelSettings:
    try:
        url = TypeAdapter(Url).validate_python(url)
    except ValidationError:
        raise InputError("--url takes a URL such as https://api.openai.com/v1") from None
    if not model.strip() or not model.isprintable():
        raise InputError("--model takes the model's name")
    key = os.environ.get(key_env or KEY_VARIABLE, "").strip()
    if key_env and not key:
        # Not repeated here, in case it is the key itself.
        raise InputError("--key-env takes the name of an environment variable, and this is not set")
    if not key.isprintable():
        raise InputError(f"the key in {key_env or KEY_VARIABLE} must be one line of text")
    return ModelSettings(
        url=url,
        model=model.strip(),
        headers={"Authorization": f"Bearer {key}"} if key else {},
        temperature=_temperature(temperature),
        retries=_RETRIES,
    )


def _temperature(typed: str) -> float | None:
    if typed.lower() == "none":
        return None
    with suppress(ValueError):
        if 0 <= float(typed) <= 2:
            return float(typed)
    raise InputError("--temperature takes a number from 0 to 2, or none")


def _grades(typed: str) -> list[float]:
    try:
        grades = [float(grade) for grade in typed.replace(",", " ").split()]
        if all(0 <= grade < math.inf for grade in grades):
            return grades
    except ValueError:
        pass
    raise InputError("--scale takes grades from 0 up, such as 0,1,2,3")


class _NotSent(NamedTuple):
    """The pairs that were not sent, and whether the monitor's `judgments` list the file."""

    done_before: int
    without_text: int
    file_in_use: bool


def _print_outcome(
    outcome: GradingResult, file: LabelsFile, not_sent: _NotSent, *, as_json: bool
) -> None:
    if as_json:
        print_json(
            {"model": file.model, "file": str(file.path), **vars(outcome), **not_sent._asdict()}
        )
        return
    print_line(f"{file.model}: {counted(outcome.calls, 'call')}")
    rows = {
        **{f"graded {grade}": count for grade, count in outcome.grades.items()},
        "reply was no grade": outcome.no_grade,
        "done before": not_sent.done_before,
        "no title or text, so not sent": not_sent.without_text,
        "left for the next time": outcome.left,
    }
    if shown := [(name, f"{count:,}") for name, count in rows.items() if count]:
        print_line()
        print_table(["", "pairs"], shown)
    print_line()
    if outcome.agreement:
        _print_agreement(outcome.agreement)
    elif outcome.graded:
        print_line("Agreement was not measured: the model graded no pair that is judged already.")
    if outcome.graded:
        next_step = (
            "" if not_sent.file_in_use else " Review them, and list the file in `judgments`."
        )
        print_line(f"The labels are in {file.path}, marked model-labelled.{next_step}")
    elif not outcome.calls:
        print_line("There is nothing to grade.")


def _print_agreement(found: Agreement) -> None:
    kappa = "" if found.kappa is None else f" (kappa {found.kappa:.2f})"
    print_line(
        f"Agreement on {counted(found.pairs, 'judged pair')}: {found.on_relevance:.0%} on whether "
        f"it is relevant{kappa}, {found.exact:.0%} on the grade. The model was stricter on "
        f"{found.model_stricter:,} and laxer on {found.model_laxer:,}."
    )
    if found.relevant == found.pairs:
        print_line(
            "All of them are relevant, so a model that calls everything relevant agrees too."
        )
