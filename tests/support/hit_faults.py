"""A collection whose hits have text and scores, and faults that show in those."""

from functools import cache
from random import Random
from string import ascii_lowercase

import numpy as np

from monitor.model.answer import Answer
from monitor.model.measure import TOP_SCORE, Measure
from tests.support.histories import collection, spread

JUDGMENTS, IDS = collection(40)


@cache
def text_of(doc):
    """`d1-2` is a copy of `d1`, and `d1-old` lacks its last words."""
    page, _, version = doc.partition("-")
    random = Random(page)
    words = ["".join(random.choices(ascii_lowercase, k=5)) for _ in range(40)]
    return " ".join(words[:-2] if version == "old" else words)


def with_text(rankings=IDS, text=text_of):
    return {q: Answer(tuple(docs), texts=tuple(map(text, docs))) for q, docs in rankings.items()}


def copied(every, suffix):
    """One document in `every` is followed by a copy."""
    twice = spread(IDS, every)
    return {
        query: [one for doc in docs for one in (doc, doc + suffix)[: 1 + (doc in twice)]][:10]
        for query, docs in IDS.items()
    }


def deleted():
    """Some irrelevant documents leave, and nothing takes their places."""
    gone = {doc for doc in spread(IDS, 5) if int(doc[-1]) > 3}
    return {query: [doc for doc in docs if doc not in gone] for query, docs in IDS.items()}


def other_model():
    """The relevant documents keep their ranks. Of the rest, some leave and some change places."""
    return {
        query: [*docs[:4], f"{query}a", f"{query}b", *docs[:5:-1]] for query, docs in IDS.items()
    }


def top_scores(mean):
    return {Measure(TOP_SCORE): mean * np.linspace(0.8, 1.2, len(IDS))}
