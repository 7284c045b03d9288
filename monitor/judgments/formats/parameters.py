"""Finding a query's text among the parameters of a search template."""

from typing import Any

from monitor.judgments import names
from monitor.judgments.draft import Draft
from monitor.judgments.values import UnreadableError, listed, text_of


def split_parameters(draft: Draft, parameters: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The query's text, and the other parameters."""
    chosen = draft.source.columns.query
    found = names.matching([names.plain(chosen)] if chosen else names.QUERY, parameters)
    if not found and not chosen and len(parameters) == 1:
        found = list(parameters)
    if not found:
        raise UnreadableError(
            "cannot tell which parameter holds the query's text "
            f"(found {listed(parameters) or 'none'}); name it in `columns.query`"
        )
    others = {key.lstrip("$"): value for key, value in parameters.items() if key != found[0]}
    return text_of(parameters[found[0]], "the query"), others
