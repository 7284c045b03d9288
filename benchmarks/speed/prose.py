"""Made-up text, in which a few words are common and most are rare."""

import random
from itertools import accumulate

_LETTERS = "eeeeeetttttaaaaoooiiiinnnnsssshhhrrrddllcumwfgypbvk"
_VOCABULARY = 20_000
# Real documents are seldom plain ASCII throughout.
_ENDINGS = (".", ".", ".", "?", ":", ".\n", "\N{RIGHT SINGLE QUOTATION MARK}s.")


class Prose:
    def __init__(self, seed: int) -> None:
        self.chance = chance = random.Random(seed)
        ranks = range(1, _VOCABULARY + 1)
        lengths = (chance.randint(2, 2 + rank.bit_length() // 2) for rank in ranks)
        self._words = ["".join(chance.choices(_LETTERS, k=length)) for length in lengths]
        self._weights = list(accumulate(1 / rank for rank in ranks))

    def words(self, count: int) -> str:
        return " ".join(self.chance.choices(self._words, cum_weights=self._weights, k=count))

    def text(self, characters: int) -> str:
        text = ""
        while len(text) < characters:
            sentence = self.words(self.chance.randint(6, 24)).capitalize()
            text += f"{sentence}{self.chance.choice(_ENDINGS)} "
        return text[:characters]
