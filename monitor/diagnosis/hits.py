"""What a hit is known by, and whether it is relevant, for queries judged by id or by passage."""

from collections import Counter

from monitor.model.answer import Answer
from monitor.model.judgments import Judgments, is_relevant
from monitor.model.measure import COVERAGE, Measure
from monitor.scoring.passages import match_answer


def judged_by_text(judgments: Judgments, query_id: str, measure: Measure) -> bool:
    """Whether the measure scores this query by its passages."""
    return query_id in (judgments.passages if measure.kind == COVERAGE else judgments.by_text)


def relevant_hits(
    judgments: Judgments, query_id: str, answer: Answer, measure: Measure
) -> list[bool]:
    """For each hit in order, whether it is relevant."""
    if judged_by_text(judgments, query_id, measure):
        return list(map(bool, match_answer(judgments, query_id, answer.texts).relevant))
    grades, least = judgments.grades[query_id], judgments.relevant_from
    return [doc in grades and is_relevant(grades[doc], least) for doc in answer.ids]


class HitNames:
    """Names for hits that are known by their text, so that they can be handled as ids are.

    A text keeps the id that it was first seen with. Another text under that id is `id (2)`.
    """

    def __init__(self) -> None:
        self._names: dict[str | tuple[str], str] = {}
        self._uses: Counter[str] = Counter()
        self.texts: dict[str, str] = {}

    def ranking(self, answer: Answer) -> tuple[str, ...]:
        chunks = answer.chunks or [(doc, "") for doc in answer.ids]
        return tuple(self._name(doc, text) for doc, text in chunks)

    def answer(self, names: tuple[str, ...]) -> Answer:
        return Answer(names, texts=tuple(self.texts.get(name, "") for name in names))

    def _name(self, doc: str, text: str) -> str:
        key = text or (doc,)
        if key not in self._names:
            name = doc
            while name in self.texts:
                self._uses[doc] += 1
                name = f"{doc} ({self._uses[doc] + 1})"
            self._names[key], self.texts[name] = name, text
        return self._names[key]
