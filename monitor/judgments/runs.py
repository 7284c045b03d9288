"""Run files: each query's documents, in the order that trec_eval gives them."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import gt
from pathlib import Path

from monitor.files.text import read_blocks
from monitor.judgments.trees import parse_json_or_yaml
from monitor.judgments.values import shown, unpadded
from monitor.model.errors import InputError, Problem
from monitor.model.judgments import Judgments

# Queries, documents and scores, a row at each index.
_Columns = tuple[list[str], list[str], "array[float]"]
_WIDTH = 6


def read_run(path: Path, judgments: Judgments | None = None) -> dict[str, list[str]]:
    """Documents by falling score, ties by falling id. Queries take the judgments' ids."""
    docs: defaultdict[str, list[str]] = defaultdict(list)
    scores: defaultdict[str, array[float]] = defaultdict(lambda: array("d"))
    for block_queries, block_docs, block_scores in _read_columns(path):
        start = 0
        for query_id, rows in groupby(block_queries):
            end = start + len(list(rows))
            docs[query_id] += block_docs[start:end]
            scores[query_id] += block_scores[start:end]
            start = end
    if not docs:
        raise InputError(Problem("the run holds no results", path))
    names = _judged_names(docs, judgments) if judgments else {}
    return {names.get(q, q): _ranked(docs.pop(q), scores.pop(q).tolist()) for q in list(docs)}


def _ranked(docs: list[str], scores: list[float]) -> list[str]:
    if all(map(gt, scores, scores[1:])):
        return docs
    return [doc for _, doc in sorted(zip(scores, docs, strict=True), reverse=True)]


def _judged_names(run: dict[str, list[str]], judgments: Judgments) -> dict[str, str]:
    absent = {unpadded(q): q for q in judgments.query_ids if q not in run}
    unjudged = (q for q in run if q not in judgments.grades)
    return {q: absent.pop(unpadded(q)) for q in unjudged if unpadded(q) in absent}


def _read_columns(path: Path) -> Iterator[_Columns]:
    blocks = read_blocks(path)
    first = next(blocks, "")
    if first.lstrip().startswith("{"):
        yield from _json_columns("".join([first, *blocks]), path)
        return
    line = 1
    for block in chain([first], blocks):
        lines = block.count("\n")
        yield _regular_columns(block, lines) or _checked_columns(block, line, path)
        line += lines


def _regular_columns(block: str, lines: int) -> _Columns | None:
    """The fast way, for a block whose every line has six words."""
    words = block.split()
    if "#" in block and any(word.startswith("#") for word in words[::_WIDTH]):
        return None
    if not words or len(words) != lines * _WIDTH or words[1::_WIDTH].count(words[1]) != lines:
        return None
    try:
        scores = array("d", list(map(float, words[4::_WIDTH])))
    except ValueError:
        return None
    return None if math.isnan(sum(scores)) else (words[::_WIDTH], words[2::_WIDTH], scores)


def _checked_columns(block: str, first_line: int, path: Path) -> _Columns:
    queries, docs, scores = [], [], array("d")
    for number, line in enumerate(block.split("\n"), first_line):
        words = line.split()
        if not words or words[0].startswith("#"):
            continue
        if len(words) < _WIDTH - 1:
            message = f"expected `query Q0 document rank score tag`, but found {shown(line)}"
            if len(words) == 4:
                message += ", which looks like judgments; they come first, and the run second"
            raise InputError(Problem(message, path, number))
        if number == 1 and words[4].lower() == "score":
            continue
        if len(words) > _WIDTH - 1 and not words[3].lstrip("-").replace(".", "").isdecimal():
            message = f"the rank {shown(words[3])} is not a number; ids cannot hold spaces"
            raise InputError(Problem(message, path, number))
        queries.append(words[0])
        docs.append(words[2])
        scores.append(_score(words[4], path, number))
    return queries, docs, scores


def _score(value: object, path: Path, line: int | None) -> float:
    try:
        score = float(str(value).replace(",", "."))
    except ValueError:
        score = math.nan
    if math.isnan(score):
        raise InputError(Problem(f"the score {shown(value)} is not a number", path, line))
    return score


def _json_columns(text: str, path: Path) -> Iterable[_Columns]:
    tree = parse_json_or_yaml(text, path)
    shape = 'a JSON run has the shape {"query": {"document": score}}'
    if not isinstance(tree.data, dict):
        raise InputError(Problem(shape, path))
    for query_id, results in tree.data.items():
        if not isinstance(results, dict):
            raise InputError(Problem(shape, path, tree.line((query_id,))))
        scores = array("d", [_score(score, path, None) for score in results.values()])
        yield [query_id] * len(results), list(results), scores
