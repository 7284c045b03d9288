"""Hits that are no plain list: in a stream, in JSON inside a string, or in parallel lists."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from monitor.net.errors import RequestError
from monitor.onboarding.reply_paths import FROM_JSON, Computed, Sample, jmespath, lists, words_of
from monitor.retrievers.replies import JsonPath, Reply, Steps, dig, parse
from monitor.retrievers.streams import END_OF_REPLY, KIND_KEYS, Event, is_end, kind_at

_DEEPEST = 12
# The usual names of lists that run in parallel, and the key that each gives to a hit.
_COLUMNS = {
    **dict.fromkeys(("documents", "document", "texts", "contents", "chunks", "passages"), "text"),
    **{f"{key}s": key for key in ("id", "title", "metadata", "score", "distance")},
    "metadata": "metadata",
}
_ID_WORDS = {"id", "url", "uri", "link", "path", "source", "filename"}


def unpacked(reply: Reply) -> Any:
    """The reply with such hits as plain lists, each under the JMESPath that computes it."""
    return _unpack(dict(_lists_in_stream(reply.data)) if reply.is_stream else reply.data, 0)


def _unpack(value: Any, depth: int) -> Any:
    if depth > _DEEPEST:
        return value
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(RequestError):
            return {FROM_JSON: _unpack(parse(value.encode(errors="replace")), depth + 1)}
    if isinstance(value, list):
        return [_unpack(item, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    value = {key: _unpack(item, depth + 1) for key, item in _joined(value).items()}
    if any(lists(value.get("structuredContent"))):
        value.pop("content", None)  # an MCP tool repeats its result there
    return value


def _joined(holder: dict[str, Any]) -> dict[str, Any]:
    """The object, with a list of texts and the lists beside it as one list."""
    paths = {
        name: (key, 0) if isinstance(dig(holder, key, 0), list) else (key,)
        for key, name in _COLUMNS.items()
        if isinstance(holder.get(key), list)
    }
    texts = dig(holder, *paths["text"]) if "text" in paths else [None]
    paths = {name: path for name, path in paths.items() if len(dig(holder, *path)) == len(texts)}
    if len(paths) < 2 or not all(isinstance(text, str) for text in texts):
        return holder
    columns = ", ".join(f"{name}: {jmespath(path)}" for name, path in paths.items())
    joined, used = Computed(f"from_columns({{{columns}}})"), {path[0] for path in paths.values()}
    rest = {key: item for key, item in holder.items() if key not in used}
    return rest | {joined: JsonPath(joined).find(holder)}


def _lists_in_stream(events: list[Event]) -> Iterator[tuple[str, list[Any]]]:
    """Each list that comes whole in an event, and each that comes in parts, as sources may."""
    parts: dict[str, list[list[Any]]] = defaultdict(list)
    for event in events:
        kind = _kind_test(event)
        for steps, items in lists(event):
            if items and _may_be_sources(steps):
                parts[f"[{kind and '?'}{kind}].{jmespath(steps)}[]"].append(items)
        for key in _id_keys(event)[:1]:
            parts[f"[?{jmespath((key,))}]"].append([event])
            if kind:
                parts[f"[?{kind}]"].append([event])
    taken: set[int] = set()
    for path, (first, *later) in parts.items():
        together = [item for part in (first, *later) for item in part]
        if later and _are_sources(together) and id(first[0]) not in taken:
            taken.update(map(id, together))
            yield Computed(path), together
        elif path.endswith("[]") and all(part == first for part in later):
            yield Computed(path), first


def _may_be_sources(steps: Steps) -> bool:
    """A chat in OpenAI's format puts all that it says into `choices[0]`, which is no source."""
    keys = steps[2:] if steps[:1] == ("choices",) else steps
    return bool(keys) and all(isinstance(step, str) for step in keys)


def _are_sources(items: list[Any]) -> bool:
    """Sources are of one kind or shape. Each has its own id, and the words of an answer do not."""
    objects = [item for item in items if isinstance(item, dict)]
    if len(set(map(_kind_test, objects))) > 1 and len(set(map(frozenset, objects))) > 1:
        return False
    values = ({repr(dig(item, key)) for item in items} - {"None"} for key in _id_keys(items[0]))
    return any(len(distinct) == len(items) for distinct in values)


def _id_keys(item: Any) -> list[str]:
    keys = item if isinstance(item, dict) else ()
    return [key for key in keys if _ID_WORDS.intersection(words_of(key))]


def _kind_test(event: Event) -> str:
    """JMESPath that is true for events of this one's kind, if it names one."""
    kinds = ((jmespath(keys), kind_at(keys, event)) for keys in KIND_KEYS)
    usable = ((path, kind) for path, kind in kinds if kind and not {"'", "\\"} & set(kind))
    return next((f"{path} == '{kind}'" for path, kind in usable), "")


def find_until(samples: Sequence[Sample], paths: Sequence[str]) -> str | None:
    """The `until` that stops each sampled stream soonest, once the lists at `paths` are whole."""
    streams = [sample.raw.data for sample in samples if sample.raw.is_stream]
    if not streams:
        return None
    wanted = [dict(_lists_in_stream(events)) for events in streams]

    def is_enough(until: JsonPath, events: list[Event], whole: dict[str, Any]) -> bool:
        end = next((n for n, event in enumerate(events, 1) if until.find(event)), None)
        return (end is not None or any(map(is_end, events))) and all(
            JsonPath(path).find(events[:end]) == whole[path] for path in paths if path in whole
        )

    for test in dict.fromkeys(test for events in streams for e in events for test in _tests(e)):
        until = JsonPath(test)
        if all(is_enough(until, *pair) for pair in zip(streams, wanted, strict=True)):
            return test
    return None if all(any(map(is_end, events)) for events in streams) else END_OF_REPLY


def _tests(event: Event) -> Iterator[str]:
    if kind := _kind_test(event):
        yield kind
    for steps, _ in lists(event):
        yield from (f"{jmespath(steps)} != `null`", jmespath(steps))
