"""Work that is done once for a judged query set, or for a run."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from monitor.model.judgments import Judgments

if TYPE_CHECKING:  # scoring a run file needs no rules or schedules
    from monitor.model.run import Run

_P = ParamSpec("_P")
_T = TypeVar("_T")
_K = TypeVar("_K", bound=Hashable)
_MOST_RESULTS = 128

_caches: list[WeakKeyDictionary[Judgments, Any]] = []


def forget(judgments: Judgments) -> None:
    """Free all that `per_judgments` has kept for these judgments."""
    for kept in _caches:
        kept.pop(judgments, None)


def per_judgments(
    function: Callable[Concatenate[Judgments, _P], _T],
) -> Callable[Concatenate[Judgments, _P], _T]:
    """Keeps results for as long as their judgments live.

    The other arguments must be hashable. A result that refers to the judgments would keep them
    alive for ever.
    """
    kept: WeakKeyDictionary[Judgments, dict[Hashable, _T]] = WeakKeyDictionary()
    _caches.append(kept)

    @wraps(function)
    def cached(judgments: Judgments, /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        results = kept.setdefault(judgments, {})
        key = (*args, *kwargs.items())
        try:
            return results[key]
        except KeyError:
            if len(results) >= _MOST_RESULTS:
                results.clear()
        results[key] = result = function(judgments, *args, **kwargs)
        return result

    return cached


def per_run(
    function: Callable[["Run", Judgments, _K], _T],
) -> Callable[["Run", Judgments, _K], _T]:
    """Keeps results while their run lives: under its own judgments, and the last other ones."""
    kept: WeakKeyDictionary[Run, dict[Hashable, tuple[Judgments, _T]]] = WeakKeyDictionary()

    @wraps(function)
    def cached(run: "Run", judgments: Judgments, subject: _K) -> _T:
        results, key = kept.setdefault(run, {}), (subject, judgments is run.judgments)
        entry = results.get(key)
        if entry is None or entry[0] is not judgments:
            entry = results[key] = judgments, function(run, judgments, subject)
        return entry[1]

    return cached
