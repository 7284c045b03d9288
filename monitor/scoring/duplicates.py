"""The hits that repeat a higher one: by its id, or by nearly all of its text."""

from itertools import zip_longest

import numpy as np

from monitor.model.answer import Answer
from monitor.model.judgments import Judgments
from monitor.scoring.cache import per_judgments
from monitor.scoring.text import letters

_SAMPLE_SIZE = 96
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # that of Fibonacci hashing
# Two versions of a text share more than this. Neighbouring chunks seldom overlap by over half.
_ALIKE = 0.8
_ANSWERS_KEPT_PER_QUERY = 8


def duplicate_places(judgments: Judgments, answer: Answer, k: int | None) -> tuple[int, ...]:
    """The places in the top k, from 0, whose hit repeats a higher one.

    Hits count as they came. Chunks that `document` folds into one id are told by their text alone.
    """
    ids, texts = () if answer.text_ids else answer.ids[:k], answer.texts[:k]
    if not texts and len(set(ids)) == len(ids):
        return ()
    known = _known(judgments)
    if (places := known.get(key := hash((ids, texts)))) is None:
        if len(known) > _ANSWERS_KEPT_PER_QUERY * len(judgments.queries):
            known.clear()
        places = known[key] = _find(ids, texts)
    return places


@per_judgments
def _known(_judgments: Judgments) -> dict[int, tuple[int, ...]]:
    """Results by the hash of their answer, so that no text is kept alive."""
    return {}


def _find(ids: tuple[str, ...], texts: tuple[str, ...]) -> tuple[int, ...]:
    places, higher_ids = [], set()
    higher: list[set[int]] = []
    seen: set[int] = set()
    for place, (doc, text) in enumerate(zip_longest(ids, texts, fillvalue="")):
        sample = _sample(text)
        # Few hits pass the first test, so deep answers are not compared pair by pair.
        is_copy = len(sample & seen) > _ALIKE * len(sample) and any(
            len(sample & other) > _ALIKE * max(len(sample), len(other)) for other in higher
        )
        if is_copy or (doc and doc in higher_ids):
            places.append(place)
        higher_ids.add(doc)
        higher.append(sample)
        seen |= sample
    return tuple(places)


def _sample(text: str) -> set[int]:
    """MinHash: the lowest hashes of the text's 8-byte runs. It needs no words, in any script."""
    if not (data := letters(text).encode()):
        return set()
    runs = np.ndarray(max(len(data) - 7, 1), np.uint64, data.ljust(8), strides=1)
    return set(np.sort(runs * _MULTIPLIER)[:_SAMPLE_SIZE].tolist())
