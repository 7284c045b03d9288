"""Telling which lists in a reply are the stages of a pipeline, and in which order they run."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from monitor.config.stages import MOST_STAGES
from monitor.model.judgments import Judgments
from monitor.onboarding.reply_paths import (
    HitField,
    Sample,
    id_candidates,
    jmespath,
    judged_count,
    list_paths,
    stage_label,
    words_of,
)
from monitor.retrievers.replies import Steps, dig
from monitor.text import listed

_RETRIEVAL, _FUSION, _UNNAMED, _RERANKING, _FINAL = range(5)
# The words by which a list's name gives its place in a pipeline.
_PHASES = {
    word: phase
    for phase, words in {
        _RETRIEVAL: "candidate candidates retrieved retrieval retriever recall recalled initial "
        "first raw original pool bm25 lexical keyword sparse dense vector knn ann",
        _FUSION: "fused fusion hybrid merged combined rrf",
        _RERANKING: "rerank reranked reranker reranking rescored reordered ltr second after post",
        _FINAL: "final selected served context",
    }.items()
    for word in words.split()
}
# These outweigh other words, as in `pre_rerank`.
_BEFORE = {"pre", "before", "input", "unranked", "debug", "trace", "explain", "diagnostics"}
# Names for the service's answer, which say nothing of the step that made it.
_GENERIC = re.compile(r"results?|hits|doc(ument)?s?|items|matches|ranked|ranking|output|data|ids")
# Lists that hold documents without being a step of the search.
_ASIDE = re.compile(
    r"related|similar|recommend.*|suggest.*|ads|sponsored|promoted|pinned|facets?|aggregations"
    r"|dropped|rejected|excluded|removed|discarded|queries|searches|tokens|terms|warnings|errors"
)
# Lists that run beside the hits, an item for each.
_PARALLEL = {"ids", "metadata", "metadatas", "highlights", "snippets", "scores", "explanations"}
_LONGEST_NAME = 40


class FoundStages(NamedTuple):
    """The id column of each stage by name, first to last.

    `maybe_last` are the earlier stages that could as well be the last. `doubts` are for the user.
    """

    ids: dict[str, HitField]
    maybe_last: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()


def find_stages(samples: Sequence[Sample], best: HitField, judgments: Judgments) -> FoundStages:
    """Every ranking in the replies. `best` is the column with the most judged ids."""
    found = _rankings(samples, best, judgments)
    if len(found) > MOST_STAGES:
        watched = f"only `{jmespath(best.hits)}` is watched"
        doubt = f"The reply holds more than {MOST_STAGES} rankings, so {watched}."
        return FoundStages({"retriever": best}, doubts=(doubt,))
    levels = zip(*(ids.hits for ids in found), strict=False)
    shared = len(list(takewhile(lambda steps: len(set(steps)) == 1, levels)))
    keys = {ids: _labelled(samples, ids.hits)[shared:] for ids in found}
    places = {ids: _place(keys[ids]) for ids in found}

    def order(ids: HitField) -> tuple[int, int, tuple[int, int]]:
        """Retrieval and fusion come first. After them, a stage picks from a longer one."""
        phase = min(places[ids][0], _UNNAMED)
        return phase, -ids.count if phase == _UNNAMED else 0, places[ids]

    found.sort(key=order)
    named = dict(zip(_stage_names([keys[ids] for ids in found]), found, strict=True))
    *earlier, last = named
    maybe_last = tuple(
        name
        for name in earlier
        if places[named[name]] >= places[named[last]] and not _picks_from(named[last], named[name])
    )
    doubts = list(_doubts(samples, found))
    if maybe_last:
        doubts.append(
            f"Cannot tell which of {listed([*maybe_last, last], 20)} your users get. The "
            f"thresholds watch {last}, which is written last; reorder `stages` if that is wrong."
        )
    return FoundStages(named, maybe_last, tuple(doubts))


def _rankings(samples: Sequence[Sample], best: HitField, judgments: Judgments) -> list[HitField]:
    """The id column of each list that is a ranking, in the reply's order."""

    def evidence(column: HitField) -> tuple[int, float, bool, bool]:
        judged = judged_count(column, samples, judgments) if column.varies else 0
        return judged, _overlap(column, best), column.field == best.field, column.names_an_id

    def is_ranking(column: HitField) -> bool:
        judged, overlap, same_field, _ = evidence(column)
        if column.varies and (overlap >= 0.5 or 4 * judged >= max(evidence(best)[0], 1)):
            return True
        # A stage that is broken today holds no judged id, and only its name tells.
        is_named = is_named_as_ranking(samples, column)
        return is_named and (same_field or (column.names_an_id and not column.is_prose))

    by_list = {best.hits: best}
    for column in sorted(id_candidates(samples), key=evidence, reverse=True):
        by_list.setdefault(column.hits, column)
    kept: dict[Steps, HitField] = {}
    for hits, column in sorted(by_list.items(), key=lambda item: _is_parallel(item[1], by_list)):
        is_part = _is_parallel(column, kept) or _is_nested(hits, kept)
        if not (is_aside(hits) or is_part) and is_ranking(column):
            kept[hits] = column
    return [kept[hits] for hits in list_paths(samples) if hits in kept] or [best]


def is_named_as_ranking(samples: Sequence[Sample], column: HitField) -> bool:
    keys = _labelled(samples, column.hits)
    return _phase(keys) != _UNNAMED or all(map(_GENERIC.fullmatch, _words(keys)))


def _doubts(samples: Sequence[Sample], found: Sequence[HitField]) -> Iterator[str]:
    """Signs that the users' ranking is not among those found, or not in every reply."""
    latest = max(_phase(_labelled(samples, column.hits)) for column in found)
    watched = [column.hits for column in found]
    later = [
        path
        for path in list_paths(samples)
        if _phase(path) > max(latest, _UNNAMED) and not is_aside(path)
        if not _is_nested(path, watched)
    ]
    for path in later:
        yield (
            f"`{jmespath(path)}` may be a ranking too, but held no known document id, so it "
            "is not watched. If your users get it, add it under `stages`."
        )
    if latest == _RETRIEVAL and not later:
        yield (
            f"The reply holds only {listed([f'`{jmespath(hits)}`' for hits in watched])}, so a "
            "later stage may be missing from it. If your users get one, switch it on with --param "
            "or --body, and run init again."
        )
    for hits in watched if len(watched) > 1 else ():
        if lacking := sum(dig(sample.reply, *hits) is None for sample in samples):
            yield (
                f"`{jmespath(hits)}` was null or missing in {lacking} of {len(samples)} "
                "replies. Such a query counts as failed at that stage."
            )


def _overlap(one: HitField, other: HitField) -> float:
    """The share of the shorter ranking's ids that the other has too."""
    pairs = [(set(a), set(b)) for a, b in zip(one.values, other.values, strict=True)]
    return sum(len(a & b) for a, b in pairs) / (sum(min(len(a), len(b)) for a, b in pairs) or 1)


def _picks_from(one: HitField, other: HitField) -> bool:
    return one.count < other.count and _overlap(one, other) == 1


def is_aside(hits: Steps) -> bool:
    return any(map(_ASIDE.fullmatch, _words(hits)))


def _is_nested(hits: Steps, others: Iterable[Steps]) -> bool:
    """Whether the list is one of the others, is inside one, or holds one."""
    return any(hits[: len(other)] == other[: len(hits)] for other in others)


def _is_parallel(column: HitField, others: dict[Steps, HitField]) -> bool:
    """Whether the list only adds details to another, as `metadatas` does to `ids`."""
    return bool(_PARALLEL.intersection(column.hits)) and any(
        other.hits != column.hits
        and other.values == column.values
        and _phase(other.hits) == _phase(column.hits)
        for other in others.values()
    )


def _labelled(samples: Sequence[Sample], hits: Steps) -> Steps:
    """The path, with each stage in a list of stages followed by the name that it gives itself."""
    steps: list[str | int] = []
    for end, step in enumerate(hits, 1):
        steps.append(step)
        if isinstance(step, int) and (label := stage_label(dig(samples[0].reply, *hits[:end]))):
            steps.append(label)
    return tuple(steps)


def _words(steps: Steps) -> list[str]:
    return [word for step in steps if isinstance(step, str) for word in words_of(step)]


def _phase(steps: Steps) -> int:
    """The innermost key that names a phase decides: `rerank.candidates` are candidates."""
    for step in reversed(steps):
        words = _words((step,))
        if _BEFORE.intersection(words):
            return _RETRIEVAL
        if phases := [_PHASES[word] for word in words if word in _PHASES]:
            return max(phases)
    return _UNNAMED


def _place(keys: Steps) -> tuple[int, int]:
    """Where its name puts a ranking: by its phase, or else by its number, as in `stage2`."""
    phase, number = _phase(keys), re.search(r"\d{1,3}", jmespath(keys))
    return phase, int(number[0]) if number and phase == _UNNAMED else 0


def _stage_names(paths: Sequence[Steps]) -> list[str]:
    """Each ranking's most telling key, made into a stage's name."""
    names: list[str] = []
    common = set.intersection(*map(set, paths))
    for position, path in enumerate(paths, 1):
        keys = [key for key in path if isinstance(key, str)]
        telling = [key for key in keys if not _GENERIC.fullmatch(key) and key not in common]
        key = (telling or keys or [""])[-1]
        name = re.sub(r"\W+", "_", key, flags=re.ASCII).strip("_")[:_LONGEST_NAME]
        name = name if name[:1].isalpha() else "stage"
        while name in names or name == "stage":
            name += f"_{position}"
        names.append(name)
    return names
