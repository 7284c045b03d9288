"""Run files: each query's documents, in the order that trec_eval gives them."""

import math
from array import array
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, compress, count, groupby
from operator import eq
from pathlib import Path

import orjson

from monitor.files.text import read_blocks
from monitor.judgments.formats.trees import parse_json_or_yaml
from monitor.judgments.values import quote, unpadded
from monitor.model.errors import InputError, Problem
from monitor.model.ids import are_canonical, canonical_id
from monitor.model.judgments import Judgments

# Queries, documents and scores, a row at each index.
_Columns = tuple[list[str], list[str], "array[float]"]
_WIDTH = 6
_BETWEEN = "\0"
_ALWAYS_NAMED = 10


def read_run(
    path: Path, judgments: Judgments | None = None, *, only_judged: bool = False
) -> dict[str, list[str]]:
    """Documents by falling score, ties by falling id. Queries take the judgments' ids.

    With `only_judged`, unjudged documents below the tenth rank get stand-in ids that all queries
    share. Every measure stays the same, and a deep run takes a fraction of the memory.
    """
    # A string object costs several times its text, so ids wait joined until their query is ranked.
    docs: defaultdict[str, list[str]] = defaultdict(list)
    scores: defaultdict[str, array[float]] = defaultdict(lambda: array("d"))
    for block_queries, block_docs, block_scores in _read_columns(path):
        start = 0
        for query_id, rows in groupby(block_queries):
            end = start + len(list(rows))
            docs[query_id].append(_BETWEEN.join(block_docs[start:end]))
            scores[query_id] += block_scores[start:end]
            start = end
    if not docs:
        raise InputError(Problem("the run holds no results", path))
    names = _judged_names(docs, judgments) if judgments else {}
    deepest = max(map(len, scores.values())) if only_judged else 0
    stand_ins = [f"\0{rank}" for rank in range(deepest)]
    run = {}
    for query_id in list(docs):
        name = names.get(query_id, query_id)
        joined = _BETWEEN.join(docs.pop(query_id))
        ids = _ranked(joined.split(_BETWEEN), scores.pop(query_id).tolist())
        ids = ids if are_canonical([joined]) else list(map(canonical_id, ids))
        if only_judged and judgments and len(ids) > _ALWAYS_NAMED:
            ids = _only_judged(ids, judgments.grades.get(name, ()), stand_ins)
        run[name] = ids
    return run


def _ranked(docs: list[str], scores: list[float]) -> list[str]:
    if scores != sorted(scores, reverse=True):
        return [doc for _, doc in sorted(zip(scores, docs, strict=True), reverse=True)]
    # The usual case: the file is in order, but for its ties.
    end = 0
    for start in compress(count(), map(eq, scores, scores[1:])):
        if start >= end:
            end = start + 2
            while end < len(scores) and scores[end] == scores[start]:
                end += 1
            docs[start:end] = sorted(docs[start:end], reverse=True)
    return docs


def _only_judged(docs: list[str], judged: Container[str], stand_ins: list[str]) -> list[str]:
    kept = docs[:_ALWAYS_NAMED] + stand_ins[_ALWAYS_NAMED : len(docs)]
    for rank in compress(count(), map(judged.__contains__, docs)):
        kept[rank] = docs[rank]
    return kept


def _judged_names(run: Mapping[str, object], judgments: Judgments) -> dict[str, str]:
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
    # A JSON parser reads numbers three times as fast as float() does, and refuses NaN.
    numbers = f"[{','.join(words[4::_WIDTH])}]"
    with suppress(ValueError, TypeError):
        scores = array("d", orjson.loads(numbers))
        if len(scores) == lines and "true" not in numbers and "false" not in numbers:
            return words[::_WIDTH], words[2::_WIDTH], scores
    return None


def _checked_columns(block: str, first_line: int, path: Path) -> _Columns:
    queries, docs, scores = [], [], array("d")
    for number, line in enumerate(block.split("\n"), first_line):
        words = line.split()
        if not words or words[0].startswith("#"):
            continue
        if len(words) < _WIDTH - 1:
            message = f"expected `query Q0 document rank score tag`, but found {quote(line)}"
            if len(words) == 4:
                message += ", which looks like judgments; they come first, and the run second"
            raise InputError(Problem(message, path, number))
        if number == 1 and words[4].lower() == "score":
            continue
        if len(words) > _WIDTH - 1 and not words[3].lstrip("-").replace(".", "").isdecimal():
            message = f"the rank {quote(words[3])} is not a number; ids cannot hold spaces"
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
        raise InputError(Problem(f"the score {quote(value)} is not a number", path, line))
    return score


def _json_columns(text: str, path: Path) -> Iterable[_Columns]:
    tree = parse_json_or_yaml(text, path)
    shape = 'a JSON run has the shape {"query": {"document": score}}'
    if not isinstance(tree.data, dict):
        raise InputError(Problem(shape, path))
    for query_id, results in tree.data.items():
        if not isinstance(results, dict) or _BETWEEN in "".join(results):
            raise InputError(Problem(shape, path, tree.line((query_id,))))
        scores = array("d", [_score(score, path, None) for score in results.values()])
        yield [query_id] * len(results), list(results), scores
