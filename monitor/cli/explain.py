"""`explain`: what changed in a run, and why."""

from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli.options import ConfigArgument, JsonOption, MonitorOption
from monitor.cli.output import ExitStatus, progress_bars, warn
from monitor.model.errors import InputError

if TYPE_CHECKING:
    from monitor.analysis.explain import Explanation, Question
    from monitor.config.models import Config, Monitor


def explain(
    config_path: ConfigArgument,
    monitor: MonitorOption = None,
    run: Annotated[
        int | None,
        typer.Option("--run", metavar="ID", help="The run to explain. Default: the latest."),
    ] = None,
    against: Annotated[
        int | None,
        typer.Option(
            "--against",
            metavar="ID",
            help="The run to hold it against. Default: the breached rule's baseline.",
        ),
    ] = None,
    query: Annotated[
        str | None,
        typer.Option("--query", metavar="ID|TEXT", help="Show this query instead of the worst."),
    ] = None,
    measure: Annotated[
        str | None,
        typer.Option("--measure", "-m", metavar="MEASURE", help="Default: the breached rule's."),
    ] = None,
    live: Annotated[
        bool, typer.Option("--live", help="Ask the retriever now. Nothing is stored.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Say what changed in a run, and name the likely cause.

    Exit status 3 means that the retriever failed: on the query shown, or on all of them.
    """
    from monitor.analysis.explain import Question
    from monitor.cli.explain_tables import print_explanation
    from monitor.cli.loading import load_for_database, load_leniently

    if live and run is not None:
        raise InputError("--live takes the place of --run; name the stored run with --against")
    config = load_leniently(config_path) if live else load_for_database(config_path)
    question = Question(run, against, query, measure)
    found = (
        _live(config, config.one(monitor), question) if live else _stored(config, monitor, question)
    )
    print_explanation(found, whole=query is None, as_json=as_json)
    asked = [q.query_id for q in found.queries] if query else found.after.judgments.query_ids
    if all(query_id in found.failures for query_id in asked):
        raise typer.Exit(ExitStatus.UNKNOWN)


def _stored(config: "Config", name: str | None, question: "Question") -> "Explanation":
    from monitor.analysis.archive import owner_of, reading
    from monitor.analysis.baseline import only_one_in_trouble
    from monitor.analysis.explain import explain as explain_run

    config.select(name)
    with reading(config) as connection:
        if name is None and (run_id := question.run or question.against):
            name = owner_of(connection, run_id)
        monitor = config.one(name or only_one_in_trouble(connection, config.monitors))
        return explain_run(connection, monitor, question)


def _live(config: "Config", monitor: "Monitor", question: "Question") -> "Explanation":
    import asyncio
    from dataclasses import replace

    from monitor.analysis.archive import Archive, reading
    from monitor.analysis.explain import explain_live
    from monitor.analysis.live import deepened, narrowed
    from monitor.analysis.naming import find_measure, find_query
    from monitor.cli.loading import require_database, require_retriever
    from monitor.cycle.check import replay_once
    from monitor.store.errors import StoreError

    require_retriever(config, monitor)
    asked = monitor
    if question.measure is not None:
        asked = deepened(monitor, [find_measure(monitor, question.measure)])
    if question.query is not None:
        query = find_query(monitor.judgments, question.query)
        asked = replace(asked, judgments=narrowed(monitor.judgments, [query]))
    with progress_bars({monitor.name: len(asked.judgments.queries)}) as progress:
        after = asyncio.run(replay_once(asked, config.secrets, progress))
    try:
        require_database(config)
        with reading(config) as connection:
            return explain_live(Archive(connection, monitor), monitor, question, after)
    except (InputError, StoreError) as error:
        if question.against is not None:
            raise
        warn(f"there is nothing to compare with: {error}")
        return explain_live(None, monitor, question, after)
