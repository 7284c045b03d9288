"""A BEIR collection, with each query's best BM25 candidates worked out once."""

import gzip
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson

from monitor.model.judgments import Judgments, Query

CANDIDATES = 60
_K1, _B = 0.9, 0.4
_WORD = re.compile(r"[a-z0-9]+")
_STOP_WORDS = re.compile(
    r"\b(an?|and|are|as|at|be|but|by|for|if|in|into|is|it|no|not|of|on|or|such|that|the|their"
    r"|then|there|these|they|this|to|was|will|with)\b"
)
_SUFFIX = re.compile(r"(?<=...)(ations?|ities|ity|ings?|ies|ied|ed|es|al|ly|(?<!s)s|e|y)$")


class Candidates(NamedTuple):
    """For each query, document numbers and their scores, best first. A score of 0 is no match."""

    docs: np.ndarray
    scores: np.ndarray


@dataclass(frozen=True, eq=False)
class Collection:
    """`unstemmed` is what queries find when they are no longer analysed as the index was."""

    name: str
    doc_ids: np.ndarray
    judgments: Judgments
    bm25: Candidates
    unstemmed: Candidates
    grades: np.ndarray


@cache
def load_collection(folder: Path) -> Collection:
    corpus = _read_lines(folder, "corpus.jsonl")
    doc_ids = [doc["_id"] for doc in corpus]
    judgments = _read_judgments(folder)
    search = _index(f"{doc.get('title', '')}\n{doc['text']}" for doc in corpus)
    words = [_words(query.text) for query in judgments.queries]
    bm25 = _best([search(map(_stem, query)) for query in words])
    grades = [
        [judgments.grades[query].get(doc_ids[doc], 0) for doc in docs]
        for query, docs in zip(judgments.query_ids, bm25.docs, strict=True)
    ]
    unstemmed = _best([search(query) for query in words])
    ids = np.array(doc_ids, dtype=object)
    return Collection(folder.name, ids, judgments, bm25, unstemmed, np.array(grades))


def _read_lines(folder: Path, name: str) -> list[dict[str, str]]:
    plain = folder / name
    packed = folder / f"{name}.gz"
    data = plain.read_bytes() if plain.exists() else gzip.decompress(packed.read_bytes())
    return [orjson.loads(line) for line in data.splitlines()]


def _read_judgments(folder: Path) -> Judgments:
    grades: dict[str, dict[str, float]] = defaultdict(dict)
    for line in (folder / "qrels" / "test.tsv").read_text().splitlines()[1:]:
        query, doc, grade = line.split("\t")
        grades[query][doc] = float(grade)
    texts = {query["_id"]: query["text"] for query in _read_lines(folder, "queries.jsonl")}
    return Judgments(tuple(Query(query, texts[query]) for query in grades), dict(grades))


def _words(text: str) -> list[str]:
    return _WORD.findall(_STOP_WORDS.sub(" ", text.lower()))


@cache
def _stem(word: str) -> str:
    return _SUFFIX.sub("", word)


def _index(texts: Iterable[str]) -> Callable[[Iterable[str]], np.ndarray]:
    """A function from a query's terms to every document's score."""
    postings, lengths = defaultdict(list), []
    for number, text in enumerate(texts):
        terms = Counter(map(_stem, _words(text)))
        lengths.append(terms.total())
        for term, count in terms.items():
            postings[term].append((number, count))
    saturation = _K1 * (1 - _B + _B * np.array(lengths) / np.mean(lengths))

    def search(terms: Iterable[str]) -> np.ndarray:
        scores = np.zeros(len(lengths))
        for term in filter(postings.__contains__, terms):
            docs, counts = np.array(postings[term]).T
            rarity = math.log(1 + (len(lengths) - len(docs) + 0.5) / (len(docs) + 0.5))
            scores[docs] += rarity * counts / (counts + saturation[docs])
        return scores

    return search


def _best(rows: list[np.ndarray]) -> Candidates:
    scores = np.array(rows)
    docs = np.argsort(-scores, axis=1, kind="stable")[:, :CANDIDATES]
    return Candidates(docs, np.take_along_axis(scores, docs, axis=1))
