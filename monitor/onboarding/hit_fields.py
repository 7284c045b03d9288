"""What a reply offers beside its ranking: a score, a total, fields to show, and a tenant."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from monitor.model.judgments import Judgments
from monitor.onboarding.reply_paths import HitField, Sample, columns, jmespath, scalars, words_of
from monitor.onboarding.target import Section
from monitor.retrievers.placeholders import FIELDS
from monitor.retrievers.replies import Steps, dig

# The usual keys, as their words joined, most telling first.
_SCORE = (
    *("rerankscore", "rerankerscore", "relevancescore", "score", "rankingscore", "similarity"),
    *("similarityscore", "relevance", "distance"),
)
_TOTAL = (
    *("total", "totalhits", "totalcount", "totalresults", "estimatedtotalhits", "numfound"),
    *("nbhits", "found"),
)
_SHOWN = {
    "image": ("thumbnail", "thumbnailurl", "image", "imageurl", "img"),
    "link": ("url", "link", "href", "permalink"),
    "category": ("category", "categoryname", "section", "doctype"),
    "brand": ("brand",),
    "price": ("price",),
}


def extra_paths(samples: Sequence[Sample], ids: HitField) -> Section:
    """The settings `score`, `total` and `show`, for those that the replies have."""
    hits = (hit for sample in samples for hit in _hits(sample, ids))
    fields = {steps: value for hit in hits for steps, value in scalars(hit, ())}
    around = dict(found for sample in samples for found in _around(sample.reply, ids.hits))
    # The keys deep inside a hit describe its parts.
    fields = {steps: value for steps, value in fields.items() if len(steps) <= 3}
    numbers = [steps for steps, value in fields.items() if not isinstance(value, str)]
    show = {name: path for name, keys in _SHOWN.items() if (path := _named(fields, keys))}
    paths = {"score": _named(numbers, _SCORE), "total": _named(around, _TOTAL), "show": show}
    return {key: path for key, path in paths.items() if path}


def _hits(sample: Sample, ids: HitField) -> list[Any]:
    hits = dig(sample.reply, *ids.hits)
    return hits if isinstance(hits, list) else []


def _around(reply: Any, hits: Steps) -> Iterator[tuple[Steps, int]]:
    """The whole numbers in the objects that hold the hits, and in their neighbours."""
    for end in range(len(hits)):
        if isinstance(holder := dig(reply, *hits[:end]), dict):
            for steps, value in scalars(holder, hits[:end]):
                is_near = len(steps) <= end + 2 and all(isinstance(s, str) for s in steps[end:])
                if is_near and isinstance(value, int) and "_shards" not in steps:
                    yield steps, value


def _named(paths: Collection[Steps], usual: Sequence[str]) -> str | None:
    def key(steps: Steps) -> str:
        names = [step for step in steps if isinstance(step, str) and step != "value"]
        return "".join(words_of(names[-1])) if names else ""

    known = [steps for steps in paths if key(steps) in usual]
    best = min(known, key=lambda steps: (usual.index(key(steps)), len(steps)), default=None)
    return jmespath(best) if best else None


def tenant_flags(
    samples: Sequence[Sample], ids: HitField, judgments: Judgments, sent: Collection[str]
) -> dict[str, str]:
    """A flag for each field of the queries that all of their hits repeat.

    One value for all queries proves little, unless the field is among the placeholders `sent`.
    """
    flags = {}
    fields = dict.fromkeys(name for sample in samples for name in sample.query.fields)
    in_hits = [column for column in columns(samples) if column.hits == ids.hits and column.field]
    for name in fields:
        if len({q.fields.get(name) for q in judgments.queries}) < 2 and FIELDS + name not in sent:
            continue
        wanted = tuple((s.query.fields.get(name),) * len(_hits(s, ids)) for s in samples)
        # A hit that repeats the field as its id is the query's one right answer.
        if column := next((c for c in in_hits if c.values == wanted and c != ids), None):
            slug = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:40] or "group"
            path, field = jmespath(("hit", *column.whole_field)), jmespath(("fields", name))
            flags[f"other_{slug}"] = f"{path} != {field}"
    return flags
