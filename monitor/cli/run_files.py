"""Judgments, run files and measures as they are named on the command line."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from monitor.cli.output import Styled, print_line, warn
from monitor.judgments.load import load_judgments
from monitor.judgments.runs import read_run
from monitor.judgments.source import JudgmentSource
from monitor.model.answer import Answer
from monitor.model.errors import InputError, Problem
from monitor.model.judgments import Judgments
from monitor.model.measure import COVERAGE, WORDS, Measure
from monitor.scoring.measures import parse_measure
from monitor.text import counted, listed

_NO_TEXT = "a run file holds no text; use `check`, or the Python API"


def read_judgments(path: Path, relevant_from: float | None) -> Judgments:
    source = JudgmentSource(path, relevant_from=relevant_from)
    loaded = load_judgments([source], need_text=False)
    warn(*loaded.notes)
    judgments = loaded.judgments
    if by_text := len(judgments.by_text):
        skipped = f"skipping {counted(by_text, 'query')} judged by passages alone"
        warn(Problem(f"{skipped}, as {_NO_TEXT}", path))
    return replace(judgments, passages={})


def read_answers(path: Path, judgments: Judgments) -> tuple[dict[str, Answer], list[str]]:
    """An answer, perhaps empty, for each judged query, and notes on what did not match."""
    run = read_run(path, judgments)
    absent = [query_id for query_id in judgments.query_ids if query_id not in run]
    if run and len(absent) == len(judgments.queries):
        message = (
            f"none of its queries ({listed(list(run), 3)}) is among the judged ones "
            f"({listed(absent, 3)}); check that the two files belong together"
        )
        raise InputError(Problem(message, path))
    answers = {query_id: Answer(tuple(run.pop(query_id, ()))) for query_id in judgments.query_ids}
    notes = []
    if absent:
        notes.append(f"Judged queries that the run lacks score 0: {listed(absent, 5)}.")
    if run:
        notes.append(f"Queries with no judgments are left out: {listed(list(run), 5)}.")
    return answers, notes


def parse_measures(typed: Sequence[str]) -> list[Measure]:
    measures, problems = [], []
    for name in split_list(typed) or typed:
        try:
            measures.append(parse_measure(name))
        except ValueError as error:
            problems.append(str(error))
    problems += [
        f"a run file has no stages; write {m._replace(stage='')}" for m in measures if m.stage
    ]
    problems += [f"{m} needs text, and {_NO_TEXT}" for m in measures if m.kind in (COVERAGE, WORDS)]
    if problems:
        raise InputError(*problems)
    return measures


def split_list(typed: Iterable[str]) -> list[str]:
    """The items of an option that may be repeated, or hold several with commas between."""
    return " ".join(typed).replace(",", " ").split()


def print_notes(notes: Iterable[str]) -> None:
    for position, note in enumerate(notes):
        if not position:
            print_line()
        print_line(Styled("note: ", "yellow"), note)
