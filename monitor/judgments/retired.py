"""Documents that no longer exist, and so leave the judgments."""

from collections.abc import Set
from dataclasses import replace
from pathlib import Path

from monitor.files.text import read_text
from monitor.model.judgments import Judgments


def read_retired(path: Path) -> list[str]:
    return parse_retired(read_text(path))


def parse_retired(text: str) -> list[str]:
    """One id on each line. A line that starts with # is a comment."""
    lines = (line.strip() for line in text.splitlines())
    return [line.strip('"') for line in lines if line and not line.startswith("#")]


def without_retired(judgments: Judgments, retired: Set[str]) -> Judgments:
    """The judgments without these documents, marking the queries that had no other to find."""
    if not (retired := retired | judgments.retired_ids):
        return judgments
    changed = [query for query, grades in judgments.grades.items() if grades.keys() & retired]
    grades = dict(judgments.grades)
    for query in changed:
        grades[query] = {doc: grade for doc, grade in grades[query].items() if doc not in retired}
    rest = replace(judgments, grades=grades, retired_ids=frozenset(retired))
    emptied = (query for query in changed if judgments.relevant(query) and not rest.relevant(query))
    return replace(rest, retired=frozenset(emptied).difference(judgments.passages))
