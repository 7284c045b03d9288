"""What is known of the model that grades a monitor's results. The store saves it as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from statistics import fmean

from monitor.text import counted

_FEWEST_CHECKS, _CHECKS_KEPT = 10, 100


@dataclass(frozen=True)
class JudgeState:
    """A model's `calls` on one `day`, of which `checked` asked about results that people judged.

    `checks` has the latest of those by a hash of the pair: whether people, and whether the model,
    called it relevant. `error` says why the last request failed.
    """

    model: str = ""
    day: date = date.min
    calls: int = 0
    checked: int = 0
    checks: Mapping[str, tuple[bool, bool]] = field(default_factory=dict)
    error: str = ""

    def at(self, model: str, today: date) -> "JudgeState":
        """The state for this model and day. Another model gets only what is left of the cap."""
        state = self if model == self.model else JudgeState(model, self.day, self.calls)
        # Around midnight, a replica's clock may still be on the day before.
        is_same_day = 0 <= (state.day - today).days <= 1
        return state if is_same_day else replace(state, day=today, calls=0, checked=0)

    def with_check(self, pair: str, by_people: bool, by_model: bool) -> "JudgeState":
        earlier = [(key, check) for key, check in self.checks.items() if key != pair]
        checks = [*earlier, (pair, (by_people, by_model))][-_CHECKS_KEPT:]
        return replace(self, checks=dict(checks))

    @property
    def agreement(self) -> float | None:
        """Relevant and other results count equally, so a model that always says yes gets 0.5."""
        if len(self.checks) < _FEWEST_CHECKS:
            return None
        checks = self.checks.values()
        kinds = {by_people for by_people, _ in checks}
        return fmean(fmean(a == b for a, b in checks if a == kind) for kind in kinds)

    def is_under(self, floor: float) -> bool:
        return self.agreement is not None and round(self.agreement, 9) < floor

    def describe(self, floor: float) -> str:
        if self.agreement is None:
            text = f"The agreement of {self.model} with people is not measured yet."
        else:
            results = counted(len(self.checks), "result")
            text = f"{self.model} agrees with people on {self.agreement:.0%} of {results}."
        if self.is_under(floor):
            text += f" That is under {floor:.0%}, so its grades are not used."
        return f"{text} Its last request failed: {self.error}" if self.error else text
