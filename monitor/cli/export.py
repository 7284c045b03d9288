"""`judgments export`: the files, live sources and stored ratings of a monitor as one file."""

from pathlib import Path

from monitor.cli.loading import load_leniently, require_database
from monitor.cli.output import Styled, print_line, print_table, write_file
from monitor.cycle.ratings import RatingsCache
from monitor.judgments.export import native_entries
from monitor.judgments.ratings import disagreements, standing
from monitor.model.errors import InputError, Problem
from monitor.onboarding.query_file import records_text
from monitor.store.database import read_if_stored
from monitor.text import counted, truncate

_SUFFIXES = (".yaml", ".yml", ".json", ".jsonl")


def export_judgments(config_path: Path, name: str | None, output: Path) -> None:
    if (suffix := output.suffix.lower()) not in _SUFFIXES:
        raise InputError(Problem(f"end the name in one of {', '.join(_SUFFIXES)}", output))
    config = load_leniently(config_path, name)
    require_database(config)
    monitor, ratings = config.one(name), RatingsCache()
    others = {config.path, *config.files} - set(monitor.judgment_files)
    if output.resolve() in {path.resolve() for path in others}:
        raise InputError(Problem("is another file of the config; choose another name", output))
    # Loading only warns if the database cannot be read, and the file must not lack the ratings.
    read_if_stored(config.database, lambda connection: ratings.read(connection, monitor))
    judgments = ratings.apply(monitor).judgments
    write_file(output, records_text(native_entries(judgments), suffix))
    queries, given = len(judgments.queries), len(standing(ratings.stored))
    summary = f": {counted(queries, 'query')}, with {counted(given, 'stored rating')}."
    print_line(Styled(f"Wrote {output}", "bold"), summary)
    if disputed := disagreements(monitor.unrated or monitor.judgments, ratings.stored):
        print_line(f"Grades differ for {counted(len(disputed), 'pair')}. The first one counts.")
        rows = [
            (truncate(query, 40), truncate(doc, 40), ", ".join(f"{g:g} ({by})" for by, g in votes))
            for (query, doc), votes in disputed.items()
        ]
        print_table(("query", "document", "grades"), rows)
