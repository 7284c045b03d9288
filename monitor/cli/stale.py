"""`judgments stale`: what has aged in a judged set."""

from pathlib import Path

from monitor.analysis.archive import Archive, reading
from monitor.analysis.stale import Staleness, staleness
from monitor.cli.loading import load_for_database
from monitor.cli.output import print_json, print_line, print_table
from monitor.cli.times import parse_period
from monitor.model.schedule import utc_now
from monitor.text import counted, format_time, truncate

_SHOWN = 20


def show_stale(config_path: Path, monitor: str | None, since: str, *, as_json: bool) -> None:
    config, start = load_for_database(config_path, monitor), parse_period(since, None, utc_now())[0]
    assert start is not None
    with reading(config) as connection:
        found = staleness(Archive(connection, config.one(monitor)), start)
    if as_json:
        print_json(found)
    else:
        _print_documents(found)
        print_line()
        _print_queries(found)


def _print_documents(found: Staleness) -> None:
    since = format_time(found.since)
    documents = counted(len(found.documents), "relevant document")
    print_line(f"{found.monitor}: {documents} returned before {since}, but not since")
    if not found.documents:
        return
    rows = [
        (
            truncate(one.doc_id, 40),
            truncate(one.title, 40),
            format_time(one.last_returned_at),
            one.relevant_to,
        )
        for one in found.documents[:_SHOWN]
    ]
    print_line()
    print_table(["docid", "title", "last returned", "queries"], rows, left=(0, 1, 2))
    print_line()
    print_line("List those that no longer exist under `retired`. The others are misses: keep them.")


def _print_queries(found: Staleness) -> None:
    print_line(f"{counted(len(found.queries), 'query')} with unjudged results in the latest run")
    if found.queries:
        rows = [(truncate(q.query, 60), f"{q.unjudged} of {q.results}") for q in found.queries]
        print_line()
        print_table(["query", "unjudged"], rows[:_SHOWN])
        print_line()
        print_line("`pool` lists those results for grading.")
    if max(len(found.documents), len(found.queries)) > _SHOWN:
        print_line(f"Each table shows its first {_SHOWN} rows; --json has all.")
