"""Corpora cut into chunks, a BM25 search over them, and the true coverage by offsets."""

import csv
import json
import math
import re
from collections import Counter, defaultdict

import numpy as np

from monitor.model.judgments import Judgments, Passage, Query


def fixed(text, size, overlap=0):
    return [(at, min(at + size, len(text))) for at in range(0, len(text), size - overlap)]


def overlapping(text, size):
    return fixed(text, size, size // 4)


def by_sentence(text, size):
    spans, start, last = [], 0, 0
    for end in [*(found.end() for found in re.finditer(r"[.!?]\s+|\n+", text)), len(text)]:
        if end - start > size and last > start:
            spans.append((start, last))
            start = last
        last = end
    return [*spans, (start, len(text))]


def words(text):
    return re.findall(r"\w+", text.lower())


def bm25(chunks):
    """A function from a query to the positions of its best five chunks."""
    counts = [Counter(words(chunk)) for chunk in chunks]
    lengths = np.array([count.total() for count in counts])
    norms, postings = 1.2 * (0.25 + 0.75 * lengths / lengths.mean()), defaultdict(list)
    for position, count in enumerate(counts):
        for word, times in count.items():
            postings[word].append((position, times))
    arrays = {}

    def search(query):
        scores = np.zeros(len(chunks))
        for word in sorted(postings.keys() & words(query)):
            if word not in arrays:
                arrays[word] = np.array(postings[word]).T
            at, times = arrays[word]
            scores[at] += math.log(1 + len(chunks) / len(at)) * times / (times + norms[at])
        return np.argsort(-scores, kind="stable")[:5].tolist()

    return search


def corpus(data, name):
    """The text of one of the corpora, and each question with the offsets of its passages."""
    folder = data / "passages"
    with (folder / "questions.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["corpus_id"] == name]
    questions = {
        row["question"]: [(r["start_index"], r["end_index"]) for r in json.loads(row["references"])]
        for row in rows
    }
    return (folder / f"{name}.md").read_text(encoding="utf-8"), questions


def true_coverage(passages, hits):
    held = set().union(*(range(*hit) for hit in hits))
    return np.mean([len(held.intersection(range(*span))) / len(range(*span)) for span in passages])


def truly_relevant(passages, hit):
    start, end = hit
    return any(2 * (min(b, end) - max(a, start)) >= min(b - a, end - start) for a, b in passages)


def by_passages(passages, grades=None):
    """Judgments from `{query: [text or Passage]}`, and `{query: {doc: grade}}`."""
    grades = {query: {} for query in passages} | (grades or {})
    expected = {
        query: tuple(one if isinstance(one, Passage) else Passage(one) for one in given)
        for query, given in passages.items()
    }
    return Judgments(tuple(Query(query, query) for query in grades), grades, None, expected)
