"""Keeping secrets out of text."""

import json
import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

# Shorter values, such as a port from the environment, would garble ordinary words and numbers.
_SHORTEST_SECRET = 6


class Secrets:
    """Known secret values, also in the forms in which URLs and JSON carry them."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self.values = frozenset(value for value in values if len(value) >= _SHORTEST_SECRET)
        forms = {
            form
            for value in self.values
            for form in (value, quote(value, safe=""), quote_plus(value), json.dumps(value)[1:-1])
        }
        longest_first = sorted(forms, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first))) if forms else None

    def redact(self, text: str) -> str:
        return self._pattern.sub("***", text) if self._pattern else text
