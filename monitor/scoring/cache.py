"""Work that is done once for a judged query set, or for a run under one.

All of it is kept in `Judgments.cache`, so it goes when the judgments do. No result depends on it,
and it may be cleared at any time.
"""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from monitor.model.judgments import Judgments
from monitor.model.run import Run

_P = ParamSpec("_P")
_T = TypeVar("_T")
_K = TypeVar("_K", bound=Hashable)
# Enough for hundreds of rules. Pages can ask for any measure, so there must be a limit.
_MOST_RESULTS = 2000


def per_judgments(
    function: Callable[Concatenate[Judgments, _P], _T],
) -> Callable[Concatenate[Judgments, _P], _T]:
    """Keeps results for as long as their judgments live. The other arguments must be hashable."""

    @wraps(function)
    def cached(judgments: Judgments, /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        key = (function, *args, *kwargs.items())
        try:
            result: _T = judgments.cache[key]
        except KeyError:
            if len(judgments.cache) >= _MOST_RESULTS:
                judgments.cache.clear()
            result = judgments.cache[key] = function(judgments, *args, **kwargs)
        return result

    return cached


def per_run(function: Callable[[Run, Judgments, _K], _T]) -> Callable[[Run, Judgments, _K], _T]:
    """Keeps results for as long as both their run and their judgments live."""

    @per_judgments
    def by_run(_judgments: Judgments, _subject: _K) -> WeakKeyDictionary[Run, Any]:
        return WeakKeyDictionary()

    @wraps(function)
    def cached(run: Run, judgments: Judgments, subject: _K) -> _T:
        results = by_run(judgments, subject)
        if run not in results:
            results[run] = function(run, judgments, subject)
        result: _T = results[run]
        return result

    return cached
