"""The grades that a judged set uses."""

from collections.abc import Iterable

from monitor.model.judgments import is_relevant

_USUAL_TOP = 3
_MOST_LEVELS = 11
_LEVELS_OF_A_CONTINUUM = 5


def scale_of(grades: Iterable[float], relevant_from: float | None) -> tuple[float, ...]:
    """Lowest first, with at least one that is not relevant. A set with no scale yet gets 0 to 3."""
    # Negative grades mark spam and the like, which is not a degree of relevance.
    used = {float(grade) for grade in grades if grade >= 0}
    if not any(is_relevant(grade, relevant_from) for grade in used):
        used = {0.0, max(_USUAL_TOP, relevant_from or 0) * 1.0}
    if all(is_relevant(grade, relevant_from) for grade in used):
        used.add(0.0)
    low, high = min(used), max(used)
    if all(grade.is_integer() for grade in used) and high - low < _MOST_LEVELS:
        return tuple(map(float, range(int(low), int(high) + 1)))
    if len(used) <= _MOST_LEVELS:
        return tuple(sorted(used))
    step = (high - low) / (_LEVELS_OF_A_CONTINUUM - 1)
    return (*(float(f"{low + step * at:.4g}") for at in range(_LEVELS_OF_A_CONTINUUM - 1)), high)
