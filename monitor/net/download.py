"""Fetching all that a URL gives: through redirects to other hosts, and over several pages."""

import re
from typing import Any

import orjson
from yarl import URL

from monitor.model.secrets import Secrets
from monitor.net.client import HttpClient, Response
from monitor.net.errors import OtherOriginError, RequestError
from monitor.net.settings import HttpSettings

_MOST_HOSTS = 5
_MOST_PAGES = 2000
_NEXT_LINK = re.compile(r'<([^>]+)>[^,<]*;\s*rel="?next\b', re.IGNORECASE)
# Where a JSON reply says that it has more pages, besides its top level.
_HOLDERS = ("meta", "pagination", "links")
_PAGE_COUNTS = ("totalPages", "total_pages")
_CURSORS = {"next_cursor": "cursor", "nextCursor": "cursor", "nextPageToken": "pageToken"}
_HAS_MORE = ("has_more", "hasMore")


async def download(url: str, settings: HttpSettings, secrets: Secrets) -> bytes:
    """The content. Pages of JSON are joined into one, as if the server had sent it whole."""
    first = await _get(at := URL(url), settings, secrets)
    if (following := _next_page(at, first)) is None:
        return first.body
    whole, size, seen = _json(first), len(first.body), {at}
    while following:
        if following in seen or len(seen) == _MOST_PAGES:
            raise RequestError(f"its pages repeat, or there are over {_MOST_PAGES:,} of them")
        if following.origin() != at.origin():
            raise RequestError("its next page is on another host")
        seen.add(following)
        page = await _get(following, settings, secrets)
        if (size := size + len(page.body)) > settings.max_reply:
            limit = settings.max_reply.human_readable()
            raise RequestError(f"its pages are larger than `max_reply` ({limit})")
        _extend(whole, _json(page))
        following = _next_page(following, page)
    return orjson.dumps(whole)


async def _get(url: URL, settings: HttpSettings, secrets: Secrets) -> Response:
    """Another host gets none of the user's headers or credentials."""
    for _ in range(_MOST_HOSTS):
        try:
            async with HttpClient(settings, secrets) as client:
                client.redactor.keep(re.split(r"[/.]", url.path))
                return await client.response("GET", str(url))
        except OtherOriginError as error:
            if error.target.scheme not in ("https", url.scheme):
                raise
            url = error.target.with_user(None)
        tls = settings.tls and settings.tls.model_copy(update={"cert": None, "key": None})
        settings = settings.model_copy(update={"headers": {}, "auth": None, "tls": tls})
    raise RequestError("too many redirects")


def _next_page(url: URL, page: Response) -> URL | None:
    said = _paging(page)
    link = _NEXT_LINK.search(",".join(v for k, v in page.headers.items() if k.lower() == "link"))
    if isinstance(target := link[1] if link else said.get("next"), str) and target:
        try:
            return url.join(URL(target))
        except ValueError:
            raise RequestError("the link to its next page is not a URL") from None
    number, counts = said.get("page"), [said[key] for key in _PAGE_COUNTS if key in said]
    if isinstance(number, int) and counts and isinstance(counts[0], int):
        return url.update_query(page=number + 1) if number < counts[0] else None
    for key, parameter in _CURSORS.items():
        if said.get(key):
            return url.update_query({parameter: str(said[key])})
    if any(said.get(key) is True for key in _HAS_MORE):
        raise RequestError("it has more pages, and gives no link, page count or cursor for them")
    return None


def _paging(page: Response) -> dict[str, Any]:
    try:
        data = orjson.loads(page.body) if page.body.lstrip().startswith(b"{") else {}
    except orjson.JSONDecodeError:
        return {}
    holders = [data, *(data[key] for key in _HOLDERS if isinstance(data.get(key), dict))]
    return {key: value for holder in holders for key, value in holder.items()}


def _json(page: Response) -> Any:
    try:
        return orjson.loads(page.body)
    except orjson.JSONDecodeError:
        raise RequestError("it has several pages, and one of them is not JSON") from None


def _extend(whole: Any, page: Any) -> None:
    """Adds each of the page's lists to the list in the same place."""
    if isinstance(whole, list) and isinstance(page, list):
        whole += page
    elif isinstance(whole, dict) and isinstance(page, dict):
        for key, value in whole.items():
            if isinstance(value, list | dict) and key not in _HOLDERS:
                _extend(value, page.get(key))
    else:
        raise RequestError("its pages differ in shape")
