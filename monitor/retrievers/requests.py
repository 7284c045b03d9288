"""An HTTP request with placeholders in it."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple
from urllib.parse import quote, urlsplit

import orjson
from multidict import CIMultiDict
from pydantic import AfterValidator, BeforeValidator
from yarl import URL

from monitor.net.client import HttpClient, Request
from monitor.net.settings import Url
from monitor.retrievers.placeholders import (
    NO_QUERY,
    PLACEHOLDER,
    Fill,
    QueryRequest,
    Template,
    as_text,
    compile_text,
    compile_value,
    known_placeholders,
    names_in,
)

_URL_SIGNS = "%/:@?&=+,;$!*'()[]"
_NEEDS_NO_ESCAPE = re.compile(r"[\w .~-]*", re.ASCII)


class RequestSpec(NamedTuple):
    """A request as the settings describe it."""

    method: str
    url: str
    params: Mapping[str, Any] = {}
    body: Any = None
    headers: Mapping[str, str] = {}


class RequestTemplate:
    """A request compiled once, and filled in for each query."""

    def __init__(self, request_spec: RequestSpec, client: HttpClient) -> None:
        self._method = request_spec.method
        self._url = _compile_url(request_spec.url, request_spec.params)
        self._body = None if request_spec.body is None else compile_value(request_spec.body)
        content = {} if request_spec.body is None else {"Content-Type": "application/json"}
        self._headers = _compile_headers(
            client.headers({"Accept": "application/json", **content, **request_spec.headers})
        )

    def fill(self, ask: QueryRequest) -> Request:
        body = orjson.dumps(self._body(ask)) if self._body else None
        return Request(self._method, self._url(ask), self._headers(ask), body)


def extend_path(url: str, *segments: str) -> str:
    """Keeps the URL's own query. A segment is one name, which may hold placeholders."""
    base, mark, query = url.partition("?")
    names = (_outside_placeholders(segment, safe=",*:") for segment in segments)
    return "/".join([base.rstrip("/"), *names]) + mark + query


def _outside_placeholders(template: str, safe: str) -> str:
    parts = PLACEHOLDER.split(template)
    return "".join(f"{{{{{p}}}}}" if n % 2 else quote(p, safe) for n, p in enumerate(parts))


def _escape(value: str) -> str:
    if value in (".", ".."):  # as a path segment it would name another folder
        return value.replace(".", "%2E")
    return value.replace(" ", "%20") if _NEEDS_NO_ESCAPE.fullmatch(value) else quote(value, safe="")


def _compile_url(url: str, params: Mapping[str, Any]) -> Fill[str]:
    scheme, host, path, query, _ = urlsplit(url)
    scheme, host, *_ = urlsplit(str(URL(f"{scheme}://{host}")))
    address = compile_text(
        f"{scheme}://{host}{_outside_placeholders(path or '/', _URL_SIGNS)}", _escape
    )
    parts = [compile_text(_outside_placeholders(query, _URL_SIGNS), _escape)] if query else []
    parts += [_compile_parameter(name, value) for name, value in params.items()]

    def fill(ask: QueryRequest) -> str:
        pairs = ""
        for part in parts:
            if pair := part(ask):
                pairs = f"{pairs}&{pair}" if pairs else pair
        return f"{address(ask)}?{pairs}" if pairs else address(ask)

    if any(names_in([url, dict(params)])):
        return fill
    fixed = fill(NO_QUERY)
    return lambda _: fixed


def _compile_parameter(name: str, template: Any) -> Fill[str]:
    """Gives nothing for a parameter that is left out."""
    start, get = f"{_escape(name)}=", compile_value(template)

    def fill(ask: QueryRequest) -> str:
        value = get(ask)
        if type(value) is str:
            return start + _escape(value)
        if type(value) is int:
            return f"{start}{value}"
        # A list repeats its parameter, but a vector is one value.
        if isinstance(value, (list, tuple)) and value is not ask.vector:
            return "&".join(start + _escape(as_text(item)) for item in value)
        return "" if value is None else start + _escape(as_text(value))

    if any(names_in(template)):
        return fill
    fixed = fill(NO_QUERY)
    return lambda _: fixed


def _compile_headers(headers: CIMultiDict[str]) -> Fill[CIMultiDict[str]]:
    varying = {name: compile_text(text) for name, text in headers.items() if any(names_in(text))}

    def fill(ask: QueryRequest) -> CIMultiDict[str]:
        filled = headers.copy()
        filled.update({name: get(ask) for name, get in varying.items()})
        return filled

    return fill if varying else lambda _: headers


def _as_typed(value: Any) -> Any:
    """A URL holds only text, so `1.10` must not be read as a number on the way."""
    if isinstance(value, list):
        return [_as_typed(item) for item in value]
    return str(value) if isinstance(value, str) else value


def _fixed_host(url: str) -> str:
    if "{{" in urlsplit(url).netloc:
        raise ValueError("a placeholder may stand in a URL's path or query, but not in its host")
    return known_placeholders(url)


UrlTemplate = Annotated[Url, AfterValidator(_fixed_host)]
Params = dict[str, Annotated[Template, BeforeValidator(_as_typed)]]
