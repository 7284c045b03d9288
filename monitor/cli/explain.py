"""`explain`: what changed in a run, and why."""

import shlex
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from secrets import token_hex

import click

from monitor.alerting.messages import coverage_line, failure_lines
from monitor.analysis.archive import Archive, owner_of, reading
from monitor.analysis.explain import (
    Explanation,
    Question,
    asked_measure,
    explain_live,
    only_firing_monitor,
)
from monitor.analysis.explain import explain as explain_run
from monitor.analysis.lookup import find_query
from monitor.analysis.rankings import GradedRanking, Hit, Missed, SideBySide
from monitor.cli.live import ask
from monitor.cli.loading import load_for_database, load_leniently, require_database
from monitor.cli.options import config_argument, json_option, monitor_option
from monitor.cli.output import (
    ExitStatus,
    Styled,
    number,
    print_json,
    print_line,
    print_table,
    warn,
)
from monitor.cli.scores import query_label
from monitor.config.models import Config, Monitor
from monitor.diagnosis.advice import advise
from monitor.diagnosis.describe import describe
from monitor.model.answer import Outcome
from monitor.model.errors import InputError
from monitor.model.incident import describe_deploy
from monitor.model.run import UNSTORED, Run
from monitor.net.settings import HttpSettings
from monitor.replay import Stage
from monitor.scoring.notes import probes_note
from monitor.scoring.passages import MarkedText
from monitor.store.errors import StoreError
from monitor.text import format_time, truncate

_WORST_SHOWN = 10
_MISSED_SHOWN = 5
_LONGEST_PART = 400


@click.command()
@config_argument
@monitor_option
@click.option("--run", type=int, metavar="ID", help="The run to explain. Default: the latest.")
@click.option(
    "--against",
    type=int,
    metavar="ID",
    help="The run to compare it with. Default: the breached rule's baseline.",
)
@click.option("--query", metavar="ID|TEXT", help="Show this query instead of the worst.")
@click.option("--measure", "-m", metavar="MEASURE", help="Default: the breached rule's.")
@click.option("--live", is_flag=True, help="Ask the retriever now. Nothing is stored.")
@json_option
def explain(
    config_path: Path,
    monitor: str | None,
    run: int | None,
    against: int | None,
    query: str | None,
    measure: str | None,
    live: bool,
    as_json: bool,
) -> None:
    """Say what changed in a run, and name the likely cause.

    Exit status 3 means that the retriever failed: on the query shown, or on all of them.
    """
    if live and run is not None:
        raise InputError("--live takes the place of --run; name the stored run with --against")
    config = (load_leniently if live else load_for_database)(config_path, monitor)
    question = Question(run, against, query, measure)
    trace_id = None
    if live:
        traced, trace_id = _traced(config.one(monitor))
        found = _live(config, traced, question)
    else:
        found = _stored(config, monitor, question)
    target = [str(config_path), *(["--monitor", found.monitor] if len(config.monitors) > 1 else [])]
    if as_json:
        print_json(_as_json(found) | {"trace_id": trace_id})
    else:
        _print_explanation(found, target, whole=query is None)
        if trace_id:
            print_line(Styled("trace id: ", "dim"), trace_id)
    asked = [q.query_id for q in found.queries] if query else found.after.judgments.query_ids
    if all(query_id in found.result.failures for query_id in asked):
        raise SystemExit(ExitStatus.UNKNOWN)


def _stored(config: Config, name: str | None, question: Question) -> Explanation:
    config.select(name)
    with reading(config) as connection:
        if name is None and (run_id := question.run or question.against):
            name = owner_of(connection, run_id)
        monitor = config.one(name or only_firing_monitor(connection, config.monitors))
        return explain_run(connection, monitor, question)


def _traced(monitor: Monitor) -> tuple[Monitor, str | None]:
    """The monitor with a W3C `traceparent` in its requests, and the trace's id if it has any."""
    trace_id = token_hex(16)
    parent = {"traceparent": f"00-{trace_id}-{token_hex(8)}-01"}  # 01 asks that it be sampled

    def traced(stage: Stage) -> Stage:
        if not isinstance(stage.settings, HttpSettings):
            return stage
        own = {k: v for k, v in stage.settings.headers.items() if k.lower() not in parent}
        return stage._replace(settings=stage.settings.model_copy(update={"headers": own | parent}))

    stages = tuple(map(traced, monitor.stages))
    return replace(monitor, stages=stages), None if stages == monitor.stages else trace_id


def _live(config: Config, traced: Monitor, question: Question) -> Explanation:
    monitor, asked = config.one(traced.name), traced
    if question.measure is not None:
        asked = traced.deepened([asked_measure(monitor, question.measure)])
    if question.query is not None:
        query = find_query(monitor.judgments, question.query)
        asked = replace(asked, judgments=monitor.judgments.only([query]))
    after = ask(config, asked)
    try:
        require_database(config)
        with reading(config) as connection:
            return explain_live(Archive(connection, monitor), monitor, question, after)
    except (InputError, StoreError) as error:
        if question.against is not None:
            raise
        warn(f"there is nothing to compare with: {error}")
        return explain_live(None, monitor, question, after)


def _print_explanation(found: Explanation, target: list[str], *, whole: bool) -> None:
    """Prints the whole run's explanation, or without `whole` that of the one query asked for."""
    print_line(Styled(f"{found.monitor}: ", "bold"), f"{found.measure} in {_dated(found.after)}")
    if found.before:
        basis = f", {found.basis}" if found.basis else ""
        print_line(f"against {_dated(found.before)}{basis}")
    if found.diagnosis:
        lines = describe(replace(found.diagnosis, queries=()))  # they get a table
        if not whole:
            lines = [f"Over all queries: {found.diagnosis.sentence}"]
        if found.covers:
            lines.append(coverage_line(found.covers))
        print_line()
        for line in lines:
            print_line(line)
    if found.deploy and found.began_at:
        print_line(describe_deploy(found.deploy, found.began_at))
    if whole:
        _print_advice(found, target)
        for line in failure_lines(found.result):
            print_line(Styled("failed: ", "yellow"), line)
        _print_worst(found)
        _print_slowest(found)
    for query in found.queries:
        _print_query(found, query)
    _print_legend(found)


def _print_legend(found: Explanation) -> None:
    if found.queries:
        print_line()
        print_line(Styled("+ relevant, x not relevant, ? unjudged; grades follow the mark", "dim"))
    if any(query.after.passages for query in found.queries):
        print_line(Styled("[-text-] is missing from the top results", "dim"))
    if note := probes_note(found.after.judgments):
        print_line()
        print_line(note)


def _as_json(found: Explanation) -> dict[str, object]:
    def stamp(run: Run) -> dict[str, object]:
        return {"id": None if run.run_id == UNSTORED else run.run_id, "started_at": run.started_at}

    return {
        "monitor": found.monitor,
        "measure": str(found.measure),
        "rule": found.rule.name if found.rule else None,
        "run": stamp(found.after),
        "against": stamp(found.before) if found.before else None,
        "diagnosis": found.diagnosis,
        "check": advise(found.diagnosis).check if found.diagnosis else None,
        "began_at": found.began_at,
        "deploy": found.deploy,
        "queries": found.queries,
        "failures": found.result.failures,
        "seconds": found.seconds,
        "slow": [
            {"rule": rule.name, "value": result.value, "slowest": dict(result.worst)}
            for rule, result in found.slow
        ],
    }


def _name(run: Run) -> str:
    return "the live answer" if run.run_id == UNSTORED else f"run {run.run_id}"


def _dated(run: Run) -> str:
    return f"{_name(run)} ({format_time(run.started_at)})"


def _print_advice(found: Explanation, target: list[str]) -> None:
    if found.diagnosis and (advice := advise(found.diagnosis)).check:
        print_line()
        print_line(advice.check)
        for purpose, name, options in advice.commands:
            print_line(f"{purpose}: ", shlex.join(["retrieval-monitor", name, *target, *options]))


def _print_worst(found: Explanation) -> None:
    if found.diagnosis and found.diagnosis.queries:
        rows = [
            (query_label(found.after.judgments, q.query_id), number(q.before), number(q.after))
            for q in found.diagnosis.queries[:_WORST_SHOWN]
        ]
        which = "worst" if found.diagnosis.scored else "most changed"
        print_line()
        print_table([f"{which} queries", "before", "after"], rows)


def _print_slowest(found: Explanation) -> None:
    for rule, result in found.slow:
        expect, judgments = rule.expect, found.after.judgments
        print_line()
        print_line(
            Styled("breached: ", "bold red"), expect, f" ({expect.format(result.value or 0)})"
        )
        rows = [(query_label(judgments, q), f"{took * 1000:,.0f}ms") for q, took in result.worst]
        print_table(["slowest queries", "time"], rows)


def _print_query(found: Explanation, query: SideBySide) -> None:
    sides = [(_name(found.after), query.after)]
    if found.before and query.before:
        sides.insert(0, (_name(found.before), query.before))
    print_line()
    scores = " -> ".join(_score(ranking) for _, ranking in sides)
    label = query_label(found.after.judgments, query.query_id)
    took = f", answered in {found.seconds * 1000:,.0f}ms" if found.seconds is not None else ""
    scored = f"  {found.measure} {scores}" if found.measure.is_scored else ""
    print_line(Styled(label, "bold"), scored, took)
    if query.before and query.before.outcome is not Outcome.OK:
        print_line(Styled(f"{sides[0][0]} failed: ", "yellow"), query.before.reason)
    if reason := found.result.failures.get(query.query_id):
        print_line(Styled(f"{sides[-1][0]} failed: ", "yellow"), reason)
    elif not query.after.hits:
        print_line(Styled(f"{sides[-1][0]} has no results", "yellow"))
    if hits := list(zip_longest(*(ranking.hits for _, ranking in sides))):
        headers = ["rank", *(name for name, _ in sides), *(["move"] if query.before else [])]
        rows = [
            [rank, *map(_cell, row), *([_move(row[-1])] if query.before else [])]
            for rank, row in enumerate(hits, 1)
        ]
        print_table(headers, rows, left=(1, 2, 3))
    for missed in query.missed[:_MISSED_SHOWN]:
        print_line("missed: ", _cell(missed), _ranks_of(missed))
    if query.missed_count > _MISSED_SHOWN:
        print_line(f"missed: {query.missed_count - _MISSED_SHOWN:,} more relevant documents")
    for at, passage in enumerate(query.after.passages):
        shares = " -> ".join(f"{side.passages[at].share:.0%}" for _, side in sides if side.passages)
        print_line(f"expected, {shares} found: ", *map(_marked, passage.parts))


def _marked(part: MarkedText) -> Styled:
    text = part.text
    if len(text) > _LONGEST_PART:
        text = f"{text[: _LONGEST_PART // 2]} ... {text[-_LONGEST_PART // 2 :]}"
    return Styled(text, "green") if part.found else Styled(f"[-{text}-]", "red")


def _score(ranking: GradedRanking) -> str:
    return "no score" if ranking.score is None else number(ranking.score)


def _cell(hit: Hit | None) -> Styled:
    if hit is None:
        return Styled("", "")
    mark, style = ("+", "green") if hit.relevant else ("x", "red")
    if hit.grade is None:
        mark, style = "? ", "yellow"
    else:
        mark += f"{hit.grade:g}"
    name = f"{truncate(hit.doc_id, 60)} {truncate(hit.text or hit.title, 40)}"
    return Styled(f"{mark} {name}".rstrip(), style)


def _move(hit: Hit | None) -> str:
    if hit is None or hit.rank == hit.other_rank:
        return ""
    return "new" if hit.other_rank is None else f"was {hit.other_rank}"


def _ranks_of(missed: Missed) -> str:
    places = [f"was rank {missed.other_rank}"] if missed.other_rank else []
    places.append(f"is rank {missed.rank}" if missed.rank else "not returned")
    places += [f"rank {rank} in {stage or 'the end'}" for stage, rank in missed.stage_ranks.items()]
    return f" ({', '.join(places)})"
