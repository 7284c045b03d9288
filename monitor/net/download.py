"""Fetching all that a URL gives: through redirects to other hosts, and over several pages."""

import re
from collections.abc import Iterator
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
# The keys with which JSON says that it has more pages, in lower case and without punctuation.
_HOLDER = re.compile(r"(response)?meta(data)?|pagination|paging|pageinfo|links|next")
_NEXT = re.compile(r"(odata)?next(page)?(url|uri|link|href)?")
_PAGE = re.compile(r"(current)?page|(page)?number")
_PAGE_COUNT = re.compile(r"(total|num|nb)pages|pagecount|lastpage")
_HAS_MORE = re.compile(r"has(more|next)(page)?")
_OTHER_NEXT = re.compile(r"next((page|cursor|token|offset).*)?")
_OFFSET, _LIMIT, _TOTAL = map(re.compile, ("offset", "limit", "total(count|items)?"))
# The parameter that takes each cursor.
_CURSORS = {
    "next_cursor": "cursor",
    "nextCursor": "cursor",
    "nextPageToken": "pageToken",
    "next_page_token": "page_token",
}


async def download(url: str, settings: HttpSettings, secrets: Secrets) -> bytes:
    """The content. Pages of JSON are joined into one, as if the server had sent it whole."""
    first = await _get(at := URL(url), settings, secrets)
    if (following := _next_page(at, first, 1)) is None:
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
        following = _next_page(following, page, len(seen))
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


def _next_page(url: URL, page: Response, pages_read: int) -> URL | None:
    data = _json_object(page.body)
    paging = dict(_paging(data))

    def said(name: re.Pattern[str]) -> list[Any]:
        return [value for key, value in paging.items() if name.fullmatch(_plain(key))]

    def number(name: re.Pattern[str]) -> int | None:
        return next((int(value) for value in said(name) if str(value).isdecimal()), None)

    if False in said(_HAS_MORE):
        return None
    links = _NEXT_LINK.findall(",".join(v for k, v in page.headers.items() if k.lower() == "link"))
    links += [one for one in said(_NEXT) if one and isinstance(one, str) and not one.isdecimal()]
    if links:
        try:
            return (page.url if page.url.origin() == url.origin() else url).join(URL(links[0]))
        except ValueError:
            raise RequestError("the link to its next page is not a URL") from None
    at, count, offset, limit, total = map(number, (_PAGE, _PAGE_COUNT, _OFFSET, _LIMIT, _TOTAL))
    if "page" in paging and not count:  # alone, `pages` may be about something else
        count = number(re.compile("pages"))
    if at is not None and count:  # some services count from 0
        return url.update_query(page=at + 1) if max(at, pages_read) < count else None
    for key, parameter in _CURSORS.items():
        if paging.get(key):
            return url.update_query({parameter: str(paging[key])})
    if offset is not None and limit and total:
        return url.update_query(offset=offset + limit) if offset + limit < total else None
    is_whole = any(isinstance(one, list) and len(one) == total for one in data.values())
    if (
        any(said(_HAS_MORE))
        or (not is_whole and any(said(_OTHER_NEXT)))
        or (count or 0) > pages_read
    ):
        raise RequestError("it has more pages, and gives no link, page count or cursor for them")
    return None


def _paging(data: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The values at the top of a reply, and in the objects that describe its pages."""
    for key, value in data.items():
        if isinstance(value, dict) and _HOLDER.fullmatch(_plain(key)):
            yield from _paging(value, key if key == "next" else "")
        elif not isinstance(value, list | dict):
            yield prefix + key, value


def _plain(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        return dict(orjson.loads(body)) if body.lstrip().startswith(b"{") else {}
    except orjson.JSONDecodeError:
        return {}


def _json(page: Response) -> Any:
    try:
        data = orjson.loads(page.body)
    except orjson.JSONDecodeError:
        raise RequestError("it has several pages, and one of them is not JSON") from None
    if isinstance(data, dict) and (data.get("error") or data.get("errors")):
        raise RequestError("one of its pages reports an error")
    return data


def _extend(whole: Any, page: Any) -> None:
    """Adds each of the page's lists to the list in the same place."""
    if isinstance(whole, list) and isinstance(page, list):
        whole += page
    elif isinstance(whole, dict) and isinstance(page, dict):
        for key, value in whole.items():
            if isinstance(value, list | dict) and not _HOLDER.fullmatch(_plain(key)):
                _extend(value, page.get(key))
    else:
        raise RequestError("its pages differ in shape")
