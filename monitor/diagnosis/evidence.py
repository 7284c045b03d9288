"""All that is known about the change between two runs, worked out as it is needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from monitor.diagnosis.details import Unjudged
from monitor.diagnosis.moves import Effect, Moves
from monitor.diagnosis.phrases import counted
from monitor.diagnosis.shapes import Shapes
from monitor.diagnosis.subject import Subject


@dataclass(frozen=True)
class Evidence:
    subject: Subject
    unjudged: Unjudged
    unstable: Sequence[str]

    @cached_property
    def shapes(self) -> Shapes:
        return Shapes(self.subject)

    @cached_property
    def moves(self) -> Moves:
        return Moves(self.subject, self.shapes.queries[None])

    @cached_property
    def loss(self) -> Effect:
        return Effect(self.subject.losses)

    def of_all(self, count: int) -> str:
        return f"{count:,} of {counted(len(self.subject.query_ids), 'query')}"
