"""Telling which lists in a reply are the stages of a pipeline, and in which order they run."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, takewhile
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

_RETRIEVAL, _FUSION, _RERANKING, _FINAL = range(4)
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
_BEFORE = {"pre", "before", "input", "unranked"}
# Names for the service's answer, which say nothing of the step that made it.
_GENERIC = re.compile(r"results?|hits|doc(ument)?s?|items|matches|ranked|ranking|output|data|ids")
_DEBUG = {"debug", "trace", "explain", "diagnostics"}
# Lists that hold documents without being a step of the search.
_ASIDE = re.compile(
    r"related|similar|recommend.*|suggest.*|ads|sponsored|promoted|pinned|facets?|aggregations"
    r"|dropped|rejected|excluded|removed|discarded|queries|searches|tokens|terms|warnings|errors"
)
# Lists that run beside the hits, an item for each.
_PARALLEL = {"ids", "metadata", "metadatas", "highlights", "snippets", "scores", "explanations"}
# Names that promise a later stage.
_FIRST_OF_SEVERAL = {"candidate", "candidates", "initial", "first", *_BEFORE}
# As in `rerank_model` and `search_after`.
_NOT_A_LIST = {"model", "ms", "time", "took", "latency", "error", "score", "after", "id", "k"}
_DEEPEST_NULL = 4
_LONGEST_NAME = 40


class FoundStages(NamedTuple):
    """The id column of each stage by name, first to last.

    `maybe_last` are the earlier stages that could as well be the last. `doubts` are for the user.
    """

    ids: dict[str, HitField]
    maybe_last: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()


class _Ranking(NamedTuple):
    """`names` are the keys on its path that the other rankings do not share."""

    ids: HitField
    names: Steps

    @property
    def phase(self) -> int | None:
        return _phase(self.names)

    @property
    def is_generic(self) -> bool:
        return _is_generic(self.names)


def find_stages(samples: Sequence[Sample], best: HitField, judgments: Judgments) -> FoundStages:
    """Every ranking in the replies. `best` is the column with the most judged ids."""
    columns, doubts = _ranking_columns(samples, best, judgments)
    levels = zip(*(column.hits for column in columns), strict=False)
    shared = len(list(takewhile(lambda steps: len(set(steps)) == 1, levels)))
    rankings = [_Ranking(ids, _labelled(samples, ids.hits)[shared:]) for ids in columns]
    # The sort is stable, so the reply's own order stands where nothing else decides.
    ordered = sorted(rankings, key=lambda one: sum(_follows(one, other) for other in rankings))
    named = dict(zip(_stage_names(ordered), ordered, strict=True))
    *earlier, last = named
    maybe_last = tuple(name for name in earlier if not _follows(named[last], named[name]))
    if maybe_last:
        doubts.append(
            f"Cannot tell which of {listed([*maybe_last, last], 20)} your users get. The "
            f"thresholds watch {last}, which is written last; reorder `stages` if that is wrong."
        )
    elif any(_order_is_unknown(named[a], named[b]) for a, b in combinations(earlier, 2)):
        doubts.append(f"Cannot tell the order of {listed(earlier, 20)}; check it in `stages`.")
    return FoundStages({name: one.ids for name, one in named.items()}, maybe_last, tuple(doubts))


def _ranking_columns(
    samples: Sequence[Sample], best: HitField, judgments: Judgments
) -> tuple[list[HitField], list[str]]:
    """The id column of each list that is a ranking, in the reply's order, and the doubts left."""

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
        repeated = _is_parallel(column, kept)
        if not (is_aside(hits) or repeated or _is_nested(hits, kept)) and is_ranking(column):
            kept[hits] = column
        if len(kept) > MOST_STAGES:
            watched = f"only `{jmespath(best.hits)}` is watched"
            return [best], [f"The reply holds more than {MOST_STAGES} rankings, so {watched}."]
    kept = kept or {best.hits: best}

    paths, doubts = list_paths(samples), []
    for hits in paths:
        if is_aside(hits) or _is_nested(hits, kept):
            continue
        other = by_list.get(hits)
        if other and _is_parallel(other, kept):
            continue
        looks_alike = other and other.field and other.field == best.field
        if looks_alike or _phase(_labelled(samples, hits)) in (_FUSION, _RERANKING, _FINAL):
            doubts.append(
                f"`{jmespath(hits)}` may be a ranking too, but held no known document id, so it "
                "is not watched. If your users get it, add it under `stages`."
            )
    found = [kept[hits] for hits in paths if hits in kept]
    return found, doubts or list(_absent_stages(samples, found))


def is_named_as_ranking(samples: Sequence[Sample], column: HitField) -> bool:
    name = _labelled(samples, column.hits)
    return _phase(name) is not None or _Ranking(column, name).is_generic


def _absent_stages(samples: Sequence[Sample], found: Sequence[HitField]) -> Iterator[str]:
    """Doubts about a later stage that the replies name, or imply, but do not hold."""
    phases = [_phase(_labelled(samples, column.hits)) for column in found]
    latest = max(phase or _RETRIEVAL for phase in phases)
    fix = "If your users get it, switch it on with --param or --body, and run init again."
    nulls = {path: None for sample in samples for path in _nulls(sample.reply, ())}
    unseen = [
        path
        for path in nulls
        if (_phase(path) or _RETRIEVAL) > latest or (phases[-1] == _RETRIEVAL and _is_generic(path))
        if not _NOT_A_LIST.intersection(_words(path[-1:]))
        if not any(column.hits[: len(path)] == path for column in found)
    ]
    for path in unseen:
        yield f"`{jmespath(path)}` looks like a later stage, but is null and so unwatched. {fix}"
    if not unseen and all(_FIRST_OF_SEVERAL.intersection(_words(c.hits)) for c in found):
        names = listed([f"`{jmespath(column.hits)}`" for column in found])
        yield f"The reply holds only {names}, so a later stage may be missing from it. {fix}"
    for column in found if len(found) > 1 else ():
        if lacking := sum(dig(sample.reply, *column.hits) is None for sample in samples):
            yield (
                f"`{jmespath(column.hits)}` was null or missing in {lacking} of {len(samples)} "
                "replies. Such a query counts as failed at that stage."
            )


def _nulls(value: object, steps: Steps) -> Iterator[Steps]:
    if value is None or value == {}:
        yield steps
    elif isinstance(value, dict) and len(steps) < _DEEPEST_NULL:
        for key, item in value.items():
            yield from _nulls(item, (*steps, key))


def _is_generic(steps: Steps) -> bool:
    return all(map(_GENERIC.fullmatch, _words(steps)))


def _overlap(one: HitField, other: HitField) -> float:
    """The share of the shorter ranking's ids that the other has too."""
    pairs = [(set(a), set(b)) for a, b in zip(one.values, other.values, strict=True)]
    return sum(len(a & b) for a, b in pairs) / (sum(min(len(a), len(b)) for a, b in pairs) or 1)


def is_aside(hits: Steps) -> bool:
    return any(map(_ASIDE.fullmatch, _words(hits)))


def _is_nested(hits: Steps, others: dict[Steps, HitField]) -> bool:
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


def _phase(steps: Steps) -> int | None:
    """The innermost key that names a phase decides: `rerank.candidates` are candidates."""
    for step in reversed(steps):
        words = _words((step,))
        if _BEFORE.intersection(words):
            return _RETRIEVAL
        if phases := [_PHASES[word] for word in words if word in _PHASES]:
            return max(phases)
    return None


def _follows(one: _Ranking, other: _Ranking) -> bool:
    """Whether `one` is known to come after `other`. The first sign that differs decides."""
    for sign in (_later_phase, _higher_number, _is_answer, _is_selection, _is_reranked):
        if (after := sign(one, other)) != sign(other, one):
            return after
    return False


def _order_is_unknown(one: _Ranking, other: _Ranking) -> bool:
    side_by_side = one.phase == other.phase == _RETRIEVAL
    return not (side_by_side or _follows(one, other) or _follows(other, one))


def _later_phase(one: _Ranking, other: _Ranking) -> bool:
    return one.phase is not None and other.phase is not None and one.phase > other.phase


def _higher_number(one: _Ranking, other: _Ranking) -> bool:
    """As in `stage2` and `stage1`, or in a list of stages."""
    numbered = [re.match(r"(\D*)(\d{1,3})(?!\d)", jmespath(r.names)) for r in (one, other)]
    mine, theirs = numbered
    return bool(mine and theirs and mine[1] == theirs[1] and int(mine[2]) > int(theirs[2]))


def _is_answer(one: _Ranking, other: _Ranking) -> bool:
    """As `results` is, beside `candidates` or anything under `debug`."""
    is_debug = [bool(_DEBUG.intersection(_words(ranking.names))) for ranking in (one, other)]
    return is_debug == [False, True] or (one.is_generic and other.phase in (_RETRIEVAL, _FUSION))


def _is_selection(one: _Ranking, other: _Ranking) -> bool:
    """A later stage picks from an earlier one's documents."""
    pairs = zip(one.ids.values, other.ids.values, strict=True)
    return one.phase != _RETRIEVAL and all(set(mine) <= set(theirs) for mine, theirs in pairs)


def _is_reranked(one: _Ranking, other: _Ranking) -> bool:
    return one.phase in (_RERANKING, _FINAL)


def _stage_names(rankings: Sequence[_Ranking]) -> list[str]:
    """Each ranking's most telling key, made into a stage's name."""
    names: list[str] = []
    common = _DEBUG | set.intersection(*(set(ranking.names) for ranking in rankings))
    for position, ranking in enumerate(rankings, 1):
        keys = [key for key in ranking.names if isinstance(key, str)]
        telling = [key for key in keys if not _GENERIC.fullmatch(key) and key not in common]
        key = (telling or keys or [""])[-1]
        name = re.sub(r"\W+", "_", key, flags=re.ASCII).strip("_")[:_LONGEST_NAME]
        name = name if name[:1].isalpha() else "stage"
        while name in names or name == "stage":
            name += f"_{position}"
        names.append(name)
    return names
