"""Choosing the tool of an MCP server that searches, and filling in its arguments."""

from typing import Any

from monitor.model.errors import InputError
from monitor.model.judgments import Query
from monitor.net.errors import RequestError
from monitor.onboarding.prober import LIMIT_KEYS, QUERY_KEYS, Prober, credentials_error
from monitor.onboarding.reply_paths import words_of
from monitor.onboarding.target import Section
from monitor.retrievers.base import RetrieverContext
from monitor.retrievers.mcp import McpRetriever
from monitor.retrievers.placeholders import QueryRequest, names_in
from monitor.retrievers.presets import QUERY, K
from monitor.retrievers.replies import dig
from monitor.text import listed

_SEARCHES = {"search", "retrieve", "find", "lookup"}
_WRITES = {"replace", "delete", "remove", "update", "create", "add", "save", "set", "clear"}


async def list_tools(prober: Prober, section: Section) -> dict[str, Any]:
    """Each tool's description, by its name. Raises `RequestError`."""
    access = {key: section[key] for key in ("url", "params", "headers", "auth") if key in section}
    settings = prober.build(access | {"type": "mcp", "tool": "-"})
    async with settings.open(RetrieverContext(prober.secrets)) as server:
        assert isinstance(server, McpRetriever)
        reply = await server.call(QueryRequest(0, Query("", ""), 0), "tools/list", {})
    return {str(dig(tool, "name")): tool for tool in dig(reply.data, "result", "tools") or ()}


async def with_tool(prober: Prober, section: Section) -> Section:
    """The section with its `tool` and `args`. The user's `body` gives arguments."""
    try:
        tools = await list_tools(prober, section)
    except RequestError as error:
        message = f"cannot list the MCP server's tools: {error}; check --url"
        raise credentials_error(error) or InputError(message) from None
    # Trying a tool that is no search could do harm, so an unclear choice is left to the user.
    names = [section["tool"]] if "tool" in section else [n for n in tools if _searches(tools[n])]
    if len(names) != 1 or names[0] not in tools:
        known = listed(sorted(tools), 20) or "none"
        raise InputError(f"name the tool that searches with --tool; the server has {known}")
    args = dict(section.get("body", {}))
    takes = dig(tools[names[0]], "inputSchema", "properties") or {}
    needs = dig(tools[names[0]], "inputSchema", "required") or []
    texts = [key for key in needs if key not in args and dig(takes, key, "type") == "string"]
    for value, keys in (QUERY, [*QUERY_KEYS, *texts * (len(texts) == 1)]), (K, LIMIT_KEYS):
        if set(names_in(args)).isdisjoint(names_in(value)):
            args |= dict.fromkeys([key for key in keys if key in takes][:1], value)
    if missing := [key for key in needs if key not in args]:
        raise InputError(
            f"the tool {names[0]} needs {listed(missing, 20)}; give its arguments with --body, "
            f'as in \'{{"{missing[0]}": "..."}}\''
        )
    return {k: v for k, v in section.items() if k != "body"} | {"tool": names[0], "args": args}


def _searches(tool: Any) -> bool:
    words = set(words_of(str(dig(tool, "name"))))
    writes = words & _WRITES or dig(tool, "annotations", "readOnlyHint") is False
    return bool(words & _SEARCHES) and not writes
