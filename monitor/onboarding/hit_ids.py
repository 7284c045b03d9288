"""Which list of a reply holds the hits, and which field their ids and their text.

Judged ids tell it best, then expected passages. With neither, names and values have to.
"""

import re
from collections.abc import Sequence

from monitor.model.judgments import Judgments
from monitor.onboarding.reply_paths import (
    HitField,
    Sample,
    columns,
    content_columns,
    id_candidates,
    judged_count,
    words_of,
)
from monitor.onboarding.stages import is_aside, is_named_as_ranking
from monitor.scoring.passages import match_answer
from monitor.text import truncate

_LOCATOR = re.compile(r"slug|sku|asin|key|url|uri|link|href|path|source|file(name)?|doc(no)?")
_NOT_AN_ID = re.compile(r"score|rank|position|distance|similarity|count|price|page|offset|index")
_OWN_IDS = (["id"], ["chunk", "id"], ["node", "id"], ["object", "id"], ["uid"], ["uuid"])


def find_ids(samples: Sequence[Sample], judgments: Judgments) -> HitField | None:
    """The column that tells the hits apart, if the replies show that the query was understood."""
    if any(judgments.grades.values()) and (judged := _judged_column(samples, judgments)):
        return judged
    if judgments.passages:
        text = passage_column(samples, columns(samples), judgments)
        return text and (_likely_ids(samples, text) or text)
    return None if any(judgments.grades.values()) else _likely_ids(samples)


def matched_share(samples: Sequence[Sample], ids: HitField, judgments: Judgments) -> float:
    """The share of the samples in which a judged id or an expected passage came back."""
    text = passage_column(samples, content_columns(samples, ids, with_ids=True), judgments)
    texts = text.values if text else [()] * len(samples)
    matched = (
        not judgments.grades[sample.query.id].keys().isdisjoint(docs)
        or _coverage(sample, of_sample, judgments) > 0
        for sample, docs, of_sample in zip(samples, ids.values, texts, strict=True)
    )
    return sum(matched) / len(samples)


def _judged_column(samples: Sequence[Sample], judgments: Judgments) -> HitField | None:
    def rank(column: HitField) -> tuple[int, bool, int]:
        count = judged_count(column, samples, judgments)
        return count, column.names_an_id, -len(column.hits) - len(column.field)

    best = max((c for c in id_candidates(samples) if c.varies), key=rank, default=None)
    return best if best and judged_count(best, samples, judgments) else None


def passage_column(
    samples: Sequence[Sample], candidates: Sequence[HitField], judgments: Judgments
) -> HitField | None:
    """The column that holds the most of the expected passages."""
    if not judgments.passages:
        return None

    def rank(column: HitField) -> tuple[float, bool, bool, int]:
        pairs = zip(samples, column.values, strict=True)
        covered = sum(_coverage(sample, texts, judgments) for sample, texts in pairs)
        return covered, not is_aside(column.hits), column.is_content, column.size

    ranked = [(rank(column), column) for column in candidates if column.varies]
    best = max(ranked, key=lambda pair: pair[0], default=None)
    return best[1] if best and best[0][0] else None


def _coverage(sample: Sample, texts: tuple[str, ...], judgments: Judgments) -> float:
    if not texts or sample.query.id not in judgments.passages:
        return 0
    return match_answer(judgments, sample.query.id, texts).coverage(len(texts))


def _likely_ids(samples: Sequence[Sample], text: HitField | None = None) -> HitField | None:
    """The column that looks most like the hits' ids, in the list of `text` if that is known."""
    every = columns(samples)
    longest = {column.hits: column.count for column in sorted(every, key=lambda c: c.count)}
    fleeting = _fleeting(samples, every)

    def rank(column: HitField) -> tuple[bool | int, ...]:
        words = _key_words(column)
        return (
            is_named_as_ranking(samples, column),
            column.count == longest[column.hits],
            bool(column.field) and column.names_an_id and not column.repeats,
            not column.repeats,
            column.names_an_id or any(map(_LOCATOR.fullmatch, words)),
            column == text,
            -len(column.field),
            words in _OWN_IDS,
            column.count,
            -column.size,
        )

    possible = (
        column
        for column in every
        if column.varies and (column.hits, column.field) not in fleeting
        if (column.hits == text.hits if text else not is_aside(column.hits))
        if column.names_an_id or not any(map(_NOT_AN_ID.fullmatch, _key_words(column)))
    )
    return max(possible, key=rank, default=None)


def _key_words(column: HitField) -> list[str]:
    return words_of(str(column.field[-1])) if column.field else []


def _fleeting(samples: Sequence[Sample], every: Sequence[HitField]) -> set[object]:
    """The paths whose values were all new when the first query was asked again."""
    first = {(column.hits, column.field): set(column.values[0]) for column in every}
    again = columns([samples[0]._replace(reply=samples[0].again)])
    return {
        path
        for column in again
        if first.get(path := (column.hits, column.field))
        and first[path].isdisjoint(column.values[0])
    }


def mismatch(samples: Sequence[Sample], judgments: Judgments) -> str | None:
    """For replies that match no judgment: what they hold instead, if they hold results at all."""
    likely = _likely_ids(samples)
    if likely is None:
        return None
    if judged := list(judgments.grades[samples[0].query.id]):
        return (
            f"the service answers, but no value in its results is a judged id. It returned "
            f"{_some(likely.values)}; judged ids look like {_some([judged])}. "
            "Check that the judgments are for this index, and that the results include their ids"
        )
    longest = max(content_columns(samples, likely, with_ids=True), key=lambda column: column.size)
    return (
        "the service answers, but its results hold none of the expected passages. Their longest "
        f"values are {_some(longest.values)}. Check that the passages are from this index, "
        "and that the results include their text"
    )


def _some(lists: Sequence[Sequence[str]]) -> str:
    return ", ".join([repr(truncate(text, 60)) for values in lists for text in values][:3])
