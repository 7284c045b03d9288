"""A reply of unknown shape as columns: the values at each path inside each of its lists."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from monitor.model.judgments import Judgments, Query
from monitor.retrievers.replies import Reply, Steps

_DEEPEST = 6
_MOST_HITS = 100
_MOST_LISTED_STAGES = 8
_STAGE_LABELS = ("stage", "step", "name", "type")
# The usual keys, most telling first.
_TITLE_KEYS = ("title", "name", "headline", "heading", "subject", "label")
_TEXT_KEYS = (
    *("text", "content", "contents", "body", "passage", "snippet", "excerpt", "abstract"),
    *("description", "summary", "overview"),
)
# Solr's dynamic fields end in their type, as `title_txt_en` does.
_FIELD_TYPE = re.compile(r"_(t|s|ss|txt)(_\w\w)?$")
# These hold words about a hit, and not the document's own.
_NOT_CONTENT = re.compile(r"highlight|formatted|explan|reason|debug|query|error", re.IGNORECASE)
_ID_KEY = re.compile(r"(^|_)(id|uid|uuid)$|[a-z]I[dD]$")
# A chunk's id is often its document's id with a suffix: kb-12#3, kb-12_chunk_3, kb-12:3.
_CHUNK_PATTERNS = (
    r"^([^#]+)#",
    r"^(.+?)[-_:/.]+(?:chunk|part|passage)[-_:]?\d+$",
    r"^(.+)[-_:/]\d+$",
)


class Computed(str):
    """A step of a path that is JMESPath already, and no key."""

    __slots__ = ()


FROM_JSON = Computed("from_json(@)")


class Sample(NamedTuple):
    """A trial query and its unpacked reply. `again` is a second one, if it was asked twice."""

    query: Query
    reply: Any
    again: Any = None
    raw: Reply = Reply(None, 0)


@dataclass(frozen=True)
class HitField:
    """The values at one path inside each hit of one list, for each sample."""

    hits: Steps
    field: Steps
    values: tuple[tuple[str, ...], ...]
    pattern: str | None = None

    @property
    def count(self) -> int:
        return sum(map(len, self.values))

    @property
    def size(self) -> int:
        return sum(len(value) for values in self.values for value in values)

    @property
    def is_content(self) -> bool:
        return any(map(any, self.values)) and not _NOT_CONTENT.search(jmespath(self.field))

    @property
    def whole_field(self) -> Steps:
        """A field with several values, as Solr's are, is read whole."""
        is_item = len(self.field) > 1 and isinstance(self.field[-1], int)
        return self.field[:-1] if is_item else self.field

    @property
    def repeats(self) -> bool:
        return any(len(set(values)) < len(values) for values in self.values)

    @property
    def names_an_id(self) -> bool:
        return not self.field or bool(_ID_KEY.search(str(self.field[-1])))

    @property
    def is_prose(self) -> bool:
        """Whether most values are sentences: several words, or long in a script without spaces."""
        values = [value for values in self.values for value in values]
        prose = sum(v.count(" ") >= 5 or (len(v) >= 20 and not v.isascii()) for v in values)
        return 2 * prose > len(values)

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
    """The steps as a JMESPath expression."""
    text = ""
    for before, step in zip((None, *steps), steps, strict=False):
        if step == FROM_JSON:
            text = f"from_json({text or '@'})"
        elif isinstance(step, int):
            # After a filter, an index would apply to each item.
            is_filter = isinstance(before, Computed) and before.endswith("]")
            text += f" | [{step}]" if is_filter else f"[{step}]"
        else:
            is_plain = isinstance(step, Computed) or (step.isascii() and step.isidentifier())
            text += (text and ".") + (step if is_plain else json.dumps(step))
    return text or "@"


def columns(samples: Sequence[Sample]) -> list[HitField]:
    """Every field of every list in the replies."""
    found: dict[tuple[Steps, Steps], list[list[str]]] = defaultdict(lambda: [[] for _ in samples])
    for position, sample in enumerate(samples):
        for hits, items in lists(sample.reply):
            for item in items[:_MOST_HITS]:
                for field, value in scalars(item, ()):
                    if not isinstance(value, float):
                        found[hits, field][position].append(str(value))
    return [HitField(*paths, tuple(map(tuple, values))) for paths, values in found.items()]


def lists(value: Any, steps: Steps = ()) -> Iterator[tuple[Steps, list[Any]]]:
    """Each list in the value that may hold hits, with its path."""
    if len(steps) > _DEEPEST:
        return
    if isinstance(value, dict):
        for key, item in value.items():
            yield from lists(item, (*steps, key))
    elif isinstance(value, list):
        yield steps, value
        # A batch API wraps the one answer in a list, and a pipeline may list its stages.
        if len(value) == 1 or (len(value) <= _MOST_LISTED_STAGES and all(map(stage_label, value))):
            for index, item in enumerate(value):
                yield from lists(item, (*steps, index))


def list_paths(samples: Sequence[Sample]) -> list[Steps]:
    """The path of every list in the replies, in their order."""
    return list({steps: None for sample in samples for steps, _ in lists(sample.reply)})


def stage_label(item: Any) -> str:
    """The name in an item such as `{"stage": "rerank", "hits": [...]}`, or nothing."""
    if not isinstance(item, dict) or any(_ID_KEY.search(key) for key in item):
        return ""
    return next((item[key] for key in _STAGE_LABELS if isinstance(item.get(key), str)), "")


def words_of(key: str) -> list[str]:
    """The words of a key in snake case or camel case, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key).lower())


def scalars(value: Any, steps: Steps) -> Iterator[tuple[Steps, str | float]]:
    if len(steps) > _DEEPEST:
        return
    if isinstance(value, dict):
        for key, item in value.items():
            yield from scalars(item, (*steps, key))
    elif isinstance(value, list) and len(value) <= 3:
        # Pairs such as [document, score], and fields that Solr wraps in a list.
        for index, item in enumerate(value):
            yield from scalars(item, (*steps, index))
    elif isinstance(value, list) and steps and all(isinstance(item, str) for item in value):
        yield steps, " ".join(value)  # such as the paragraphs of a text
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield steps, value


def id_candidates(samples: Sequence[Sample]) -> list[HitField]:
    """Every column, and then each id column again without its chunk suffixes."""
    plain = columns(samples)
    ids = [column for column in plain if column.names_an_id]
    return plain + [_cut(column, pattern) for column in ids for pattern in _CHUNK_PATTERNS]


def judged_count(column: HitField, samples: Sequence[Sample], judgments: Judgments) -> int:
    """How many of the column's values are judged for their sample's query."""
    pairs = zip(samples, column.values, strict=True)
    return sum(len(judgments.grades[s.query.id].keys() & set(values)) for s, values in pairs)


def _cut(column: HitField, pattern: str) -> HitField:
    def cut(value: str) -> str:
        return found[1] if (found := re.search(pattern, value)) else value

    values = tuple(tuple(map(cut, values)) for values in column.values)
    return HitField(column.hits, column.field, values, pattern)


def chunk_id_column(samples: Sequence[Sample], documents: HitField) -> HitField | None:
    """Where hits are chunks of the judged documents, the column that tells them apart."""
    siblings = (column for column in columns(samples) if column.hits == documents.hits)
    return next((c for c in siblings if c.names_an_id and c.varies and not c.repeats), None)


def content_columns(
    samples: Sequence[Sample], ids: HitField, *, with_ids: bool = False
) -> list[HitField]:
    """The fields that hold something of the documents, in the list of `ids`."""
    return [
        column
        for column in columns(samples)
        if column.hits == ids.hits
        if (with_ids if column.field in ((), ids.field) else column.is_content)
    ]


def display_fields(
    samples: Sequence[Sample], ids: HitField, text: HitField | None = None
) -> dict[str, Steps]:
    """The paths of `title` and `text` inside the hits. Pass `text` if it is known."""
    others = [column for column in content_columns(samples, ids) if column != text]
    title = _named_column(others, _TITLE_KEYS)
    others = [column for column in others if column is not title]
    prose = [column for column in others if column.is_prose and column.varies]
    text = text or _named_column(others, _TEXT_KEYS)
    text = text or max(prose, key=lambda column: column.size, default=None)
    text = text or (ids if ids.values and ids.is_prose and not title else None)
    found = {"title": title, "text": text}
    return {key: column.whole_field for key, column in found.items() if column}


def _named_column(candidates: list[HitField], usual: tuple[str, ...]) -> HitField | None:
    """The column whose key is a usual one, or ends in one as `page_content` does."""
    ranked = []
    for position, column in enumerate(candidates):
        field = column.whole_field
        *qualifiers, last = words_of(_FIELD_TYPE.sub("", str(field[-1]))) or [""]
        # `author_name` and `category_label` name something else.
        is_other = last in ("name", "label") and qualifiers not in ([], ["product"], ["display"])
        if last in usual and not is_other:
            ranked.append((usual.index(last), bool(qualifiers), len(field), position))
    return candidates[min(ranked)[-1]] if ranked else None
