"""How far a monitor's judgments have fallen behind its index. The store saves it as JSON."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Ageing:
    """The top results of the latest run, against those of the `reference_run`.

    The reference run had `judged` results in its top `depth`. There are `lost` more unrated ones
    now, of which `sudden` came in large steps. The rest came in `rises` small ones. `jitter` is
    how far that count moves by chance. `runs_over` counts the latest runs in a row that needed
    ratings.
    """

    reference_run: int
    depth: int = 0
    judged: int = 0
    lost: int = 0
    sudden: int = 0
    rises: int = 0
    jitter: float = 0.0
    runs_over: int = 0

    @property
    def ratings_needed(self) -> int:
        """The unrated results that came a few at a time. As many ratings make up for them."""
        return max(self.lost - self.sudden, 0)

    @property
    def is_confirmed(self) -> bool:
        return self.runs_over > 1

    @property
    def sentence(self) -> str:
        return (
            f"Since run {self.reference_run}, unrated documents have taken {self.ratings_needed:,} "
            f"of the {self.judged:,} judged places in the top {self.depth}, a few at a time."
        )
