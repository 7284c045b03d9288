"""Run files: each query's documents, in the order that trec_eval gives them."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path

from monitor.files.text import read_blocks
from monitor.judgments.formats.trees import parse_json_or_yaml
from monitor.judgments.values import quote, unpadded
from monitor.model.errors import InputError, Problem
from monitor.model.ids import are_canonical, canonical_id
from monitor.model.judgments import Judgments

# A query, a document and its score.
_Results = Iterator[tuple[str, str, float]]


def read_run(path: Path, judgments: Judgments | None = None) -> dict[str, list[str]]:
    """Documents by falling score, ties by falling id. Queries take the judgments' ids."""
    blocks = read_blocks(path)
    first = next(blocks, "")
    read = _from_json if first.lstrip().startswith("{") else _from_lines
    docs: defaultdict[str, list[str]] = defaultdict(list)
    scores: defaultdict[str, array[float]] = defaultdict(lambda: array("d"))
    for query_id, results in groupby(read(chain([first], blocks), path), itemgetter(0)):
        _, some_docs, some_scores = zip(*results, strict=True)
        docs[query_id].extend(some_docs)
        scores[query_id].extend(some_scores)
    if not docs:
        raise InputError(Problem("the run holds no results", path))
    names = _judged_names(docs, judgments) if judgments else {}
    run = {}
    for query_id, unranked in docs.items():
        ranked = sorted(zip(scores[query_id], unranked, strict=True), reverse=True)
        ids = [doc for _, doc in ranked]
        run[names.get(query_id, query_id)] = (
            ids if are_canonical(ids) else [*map(canonical_id, ids)]
        )
    return run


def _judged_names(run: Mapping[str, object], judgments: Judgments) -> dict[str, str]:
    absent = {unpadded(q): q for q in judgments.query_ids if q not in run}
    unjudged = (q for q in run if q not in judgments.grades)
    return {q: absent.pop(unpadded(q)) for q in unjudged if unpadded(q) in absent}


def _from_lines(blocks: Iterable[str], path: Path) -> _Results:
    lines = chain.from_iterable(block.removesuffix("\n").split("\n") for block in blocks)
    for number, line in enumerate(lines, 1):
        words = line.split()
        # Nearly every line passes this quick test.
        is_plain = len(words) > 4 and words[3].isdecimal() and "#" not in line
        if is_plain or _is_result(line, path, number):
            yield words[0], words[2], _score(words[4], path, number)


def _is_result(line: str, path: Path, number: int) -> bool:
    """False for a blank line, a comment or a header. Any other line that is no result raises."""
    words = line.split()
    if not words or words[0].startswith("#"):
        return False
    if len(words) < 5:
        message = f"expected `query Q0 document rank score tag`, but found {quote(line)}"
        if len(words) == 4:
            message += ", which looks like judgments; they come first, and the run second"
        raise InputError(Problem(message, path, number))
    if number == 1 and words[4].lower() == "score":
        return False
    if len(words) > 5 and not words[3].lstrip("-").replace(".", "").isdecimal():
        message = f"the rank {quote(words[3])} is not a number; ids cannot hold spaces"
        raise InputError(Problem(message, path, number))
    return True


def _score(text: str, path: Path, line: int | None) -> float:
    try:
        score = float(text.replace(",", "."))
    except ValueError:
        score = math.nan
    if math.isnan(score):
        raise InputError(Problem(f"the score {quote(text)} is not a number", path, line))
    return score


def _from_json(blocks: Iterable[str], path: Path) -> _Results:
    tree = parse_json_or_yaml("".join(blocks), path)
    shape = 'a JSON run has the shape {"query": {"document": score}}'
    if not isinstance(tree.data, dict):
        raise InputError(Problem(shape, path))
    for query_id, results in tree.data.items():
        if not isinstance(results, dict):
            raise InputError(Problem(shape, path, tree.line((query_id,))))
        for doc, score in results.items():
            yield query_id, doc, _score(str(score), path, None)
