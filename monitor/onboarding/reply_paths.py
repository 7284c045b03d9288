"""Finding the hits and their ids in a reply of unknown shape, by matching judged ids."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from monitor.model.judgments import Judgments, Query

Steps = tuple[str | int, ...]

_DEEPEST = 6
_MOST_HITS = 100
_TITLE_KEYS = ("title", "name", "headline", "subject", "label")
_ID_KEY = re.compile(r"(^|_)(id|uid|uuid)$|[a-z]I[dD]$")
# A chunk's id is often its document's id with a suffix: kb-12#3, kb-12_chunk_3, kb-12:3.
_CHUNK_PATTERNS = (
    r"^([^#]+)#",
    r"^(.+?)[-_:/.]+(?:chunk|part|passage)[-_:]?\d+$",
    r"^(.+)[-_:/]\d+$",
)


class Sample(NamedTuple):
    query: Query
    reply: Any


@dataclass(frozen=True)
class Column:
    """The values at one path inside each hit of one list, for each sample."""

    hits: Steps
    field: Steps
    values: tuple[tuple[str, ...], ...]
    pattern: str | None = None

    @property
    def repeats(self) -> bool:
        return any(len(set(values)) < len(values) for values in self.values)

    @property
    def varies(self) -> bool:
        """False for ranks and constants, and for a service that did not see the query."""
        if len(self.values) == 1:
            return True
        return len(set(self.values)) > 1 and not all(map(_counts_up, self.values))


def _counts_up(values: tuple[str, ...]) -> bool:
    runs = (tuple(map(str, range(first, first + len(values)))) for first in (0, 1))
    return values in runs


def jmespath(steps: Steps) -> str:
    text = "".join(f"[{step}]" if isinstance(step, int) else f".{_quoted(step)}" for step in steps)
    return text.removeprefix(".") or "@"


def _quoted(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else json.dumps(key)


def columns(samples: Sequence[Sample]) -> list[Column]:
    found: dict[tuple[Steps, Steps], list[list[str]]] = defaultdict(lambda: [[] for _ in samples])
    for position, sample in enumerate(samples):
        for hits, items in _lists(sample.reply, ()):
            for item in items[:_MOST_HITS]:
                for field, value in _scalars(item, ()):
                    found[hits, field][position].append(value)
    return [Column(*paths, tuple(map(tuple, values))) for paths, values in found.items()]


def _lists(value: Any, steps: Steps) -> Iterator[tuple[Steps, list[Any]]]:
    if len(steps) > _DEEPEST:
        return
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _lists(item, (*steps, key))
    elif isinstance(value, list):
        yield steps, value
        # A batch API wraps the one answer in a list.
        if len(value) == 1:
            yield from _lists(value[0], (*steps, 0))


def _scalars(value: Any, steps: Steps) -> Iterator[tuple[Steps, str]]:
    if len(steps) > _DEEPEST:
        return
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _scalars(item, (*steps, key))
    elif isinstance(value, list) and len(value) <= 3:
        # Pairs such as [document, score], and fields that Solr wraps in a list.
        for index, item in enumerate(value):
            yield from _scalars(item, (*steps, index))
    elif isinstance(value, str | int) and not isinstance(value, bool):
        yield steps, str(value)


def judged_column(samples: Sequence[Sample], judgments: Judgments) -> Column | None:
    """The column that holds most of the ids judged for each sample's own query."""
    candidates = [column for column in columns(samples) if column.varies]
    grades = [judgments.grades[sample.query.id] for sample in samples]

    def matches(column: Column) -> int:
        pairs = zip(grades, column.values, strict=True)
        return sum(len(judged.keys() & set(values)) for judged, values in pairs)

    def rank(column: Column) -> tuple[int, bool, int]:
        return matches(column), _names_an_id(column), -len(column.hits) - len(column.field)

    ids = [column for column in candidates if _names_an_id(column)]
    candidates += [_cut(column, pattern) for column in ids for pattern in _CHUNK_PATTERNS]
    best = max(candidates, key=rank, default=None)
    return best if best and matches(best) else None


def _names_an_id(column: Column) -> bool:
    return not column.field or bool(_ID_KEY.search(str(column.field[-1])))


def _cut(column: Column, pattern: str) -> Column:
    def cut(value: str) -> str:
        return found[1] if (found := re.search(pattern, value)) else value

    values = tuple(tuple(map(cut, values)) for values in column.values)
    return Column(column.hits, column.field, values, pattern)


def chunk_id_column(samples: Sequence[Sample], documents: Column) -> Column | None:
    """Where hits are chunks of the judged documents, the column that tells them apart."""
    siblings = (column for column in columns(samples) if column.hits == documents.hits)
    return next((c for c in siblings if _names_an_id(c) and c.varies and not c.repeats), None)


def title_column(samples: Sequence[Sample], ids: Column) -> Column | None:
    titles = [
        (len(column.field), _TITLE_KEYS.index(key), position, column)
        for position, column in enumerate(columns(samples))
        if column.hits == ids.hits and column.field and column.field != ids.field
        if (key := str(column.field[-1]).lower()) in _TITLE_KEYS
    ]
    return min(titles)[-1] if titles else None


def mismatch(samples: Sequence[Sample], judgments: Judgments) -> str | None:
    """For replies with no judged id: what they seem to use as ids, if they hold results at all."""
    varied = [column for column in columns(samples) if column.varies]
    if not varied:
        return None
    likely = max(varied, key=lambda column: (_names_an_id(column), sum(map(len, column.values))))
    returned = [repr(value[:60]) for values in likely.values for value in values][:3]
    judged = [repr(doc[:60]) for doc in judgments.grades[samples[0].query.id]][:3]
    return (
        f"the service answers, but no value in its results is a judged id. It returned "
        f"{', '.join(returned)}; judged ids look like {', '.join(judged)}. "
        "Check that the judgments are for this index, and that the results include their ids"
    )
