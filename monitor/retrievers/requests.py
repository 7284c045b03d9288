"""An HTTP request with placeholders in it."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, NamedTuple
from urllib.parse import quote, urlsplit

import orjson
from pydantic import AfterValidator, BeforeValidator
from yarl import URL

from monitor.net.client import HttpClient, Request
from monitor.net.settings import Url
from monitor.retrievers.placeholders import (
    PLACEHOLDER,
    QueryRequest,
    Template,
    as_text,
    fill_text,
    fill_value,
    known_placeholders,
    names_in,
)

_URL_SIGNS = "%/:@?&=+,;$!*'()[]"
_PLAIN_WORDS = re.compile(r"[\w .~-]*", re.ASCII)


class RequestSpec(NamedTuple):
    """A request as the settings describe it."""

    method: str
    url: str
    params: Mapping[str, Any] = {}
    body: Any = None
    headers: Mapping[str, str] = {}


class RequestTemplate:
    """A request that is filled in for each query."""

    def __init__(self, spec: RequestSpec, client: HttpClient) -> None:
        self._spec = spec
        scheme, host, path, query, _ = urlsplit(spec.url)
        origin = str(URL(f"{scheme}://{host}")).removesuffix("/")
        self._address = origin + _outside_placeholders(path or "/", _URL_SIGNS)
        self._query = _outside_placeholders(query, _URL_SIGNS)
        content = {} if spec.body is None else {"Content-Type": "application/json"}
        self._headers = client.headers({"Accept": "application/json", **content, **spec.headers})
        self._varying = {name: text for name, text in self._headers.items() if any(names_in(text))}

    def fill(self, ask: QueryRequest) -> Request:
        spec, headers = self._spec, self._headers.copy()
        headers.update({name: fill_text(text, ask) for name, text in self._varying.items()})
        address = fill_text(self._address, ask, _escape)
        query = "&".join(self._parameters(ask))
        body = None if spec.body is None else orjson.dumps(fill_value(spec.body, ask))
        return Request(spec.method, f"{address}?{query}" if query else address, headers, body)

    def _parameters(self, ask: QueryRequest) -> Iterator[str]:
        if self._query:
            yield fill_text(self._query, ask, _escape)
        for name, template in self._spec.params.items():
            if (value := fill_value(template, ask)) is None:
                continue
            # A list repeats its parameter, but a vector is one value.
            repeats = isinstance(value, list | tuple) and value is not ask.vector
            for item in value if repeats else [value]:
                yield f"{_escape(name)}={_escape(as_text(item))}"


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
    return value.replace(" ", "%20") if _PLAIN_WORDS.fullmatch(value) else quote(value, safe="")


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
