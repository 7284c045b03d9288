"""Pages you when search or RAG results go bad, and says what broke."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from monitor.scoring.evaluator import Evaluator, Scores

__version__ = "0.3.0"
__all__ = ["Evaluator", "Scores"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that `--help` does not wait for numpy.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from monitor.scoring import evaluator

    return getattr(evaluator, name)
