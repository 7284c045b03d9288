"""How to reach a server."""

import re
from collections.abc import Mapping
from datetime import timedelta
from importlib.util import find_spec
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ByteSize, Field, model_validator
from yarl import URL

from monitor.settings import ConfigPath, Duration, OneOrMore, Settings
from monitor.text import truncate

_HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


def _url(text: str) -> str:
    text = text.strip()
    try:
        url = URL(text)
        valid = url.scheme in ("http", "https") and url.host and " " not in url.host and url.port
    except ValueError:
        valid = False
    if not valid:
        raise ValueError("write a URL with http:// or https:// and a host, such as http://host:80")
    return text


def _header_name(name: str) -> str:
    if not _HEADER_NAME.fullmatch(name):
        raise ValueError("a header's name takes letters, digits and dashes, such as X-Api-Key")
    return name


def _header_value(value: str) -> str:
    # A secret that was read from a file often ends in a line break.
    value = value.strip()
    if _CONTROL_CHARACTER.search(value):
        raise ValueError("a header's value must be one line of text")
    return value


Url = Annotated[str, AfterValidator(_url)]
HeaderName = Annotated[str, AfterValidator(_header_name)]
HeaderValue = Annotated[str, AfterValidator(_header_value)]


class TlsSettings(Settings):
    ca: ConfigPath | None = None
    """A PEM file of the authorities to trust, instead of the system's."""
    cert: ConfigPath | None = None
    """A PEM file with a client certificate, and its key unless `key` is set."""
    key: ConfigPath | None = None
    """A PEM file with the client certificate's key, not encrypted."""
    verify: bool = True
    """Whether to check the server's certificate."""

    @model_validator(mode="after")
    def _key_has_certificate(self) -> Self:
        if self.key and not self.cert:
            raise ValueError("`key` needs `cert`, the client certificate that it belongs to")
        return self


def _require(module: str, extra: str) -> None:
    # The parent comes first, as `find_spec` raises without it.
    if not (find_spec(module.partition(".")[0]) and find_spec(module)):
        raise ValueError(f"this needs {module}: install retrieval-monitor with the extra [{extra}]")


class AwsSettings(Settings):
    """Signs requests with AWS's usual chain of credentials."""

    region: str = Field(min_length=1)
    service: str = Field(min_length=1)
    """The name to sign for: es, aoss (OpenSearch Serverless), bedrock, execute-api or lambda."""
    profile: str | None = None
    """A profile in AWS's config files. By default, AWS_PROFILE."""

    @model_validator(mode="after")
    def _is_installed(self) -> Self:
        _require("botocore", "aws")
        return self


class GoogleSettings(Settings):
    """Sends a token from Google's application default credentials."""

    scopes: OneOrMore = ("https://www.googleapis.com/auth/cloud-platform",)
    audience: str | None = None
    """Sends an ID token for this audience instead, as Cloud Run and IAP want."""

    @model_validator(mode="after")
    def _is_installed(self) -> Self:
        _require("google.auth", "google")
        return self


# The keys that each way needs, and those that it allows.
_WAYS_TO_AUTHENTICATE: tuple[tuple[set[str], set[str]], ...] = (
    ({"username", "password"}, set()),
    ({"token"}, {"header", "scheme"}),
    ({"token_file"}, {"header", "scheme"}),
    ({"token_url", "client_id", "client_secret"}, {"scope", "params", "client_auth"}),
    ({"aws"}, set()),
    ({"google"}, set()),
)


class AuthSettings(Settings):
    """Basic authentication, a token, OAuth2 client credentials, or a cloud's own."""

    username: str = ""
    password: str = Field("", repr=False)
    token: HeaderValue = Field("", repr=False)
    """A fixed token, such as `${SEARCH_TOKEN}`."""
    token_file: ConfigPath | None = None
    """Read for every request, so the token may rotate."""
    header: HeaderName = "Authorization"
    """The header that carries the token."""
    scheme: HeaderValue | None = None
    """The word before the token: by default Bearer in Authorization, and none elsewhere."""
    token_url: Url | None = Field(None, repr=False)
    """The OAuth2 token endpoint."""
    client_id: str = ""
    client_secret: str = Field("", repr=False)
    scope: str | None = None
    """OAuth2 scopes, separated by spaces."""
    params: dict[str, str] = Field({}, repr=False)
    """More form fields for the token endpoint, such as `audience`."""
    client_auth: Literal["basic", "body"] = "basic"
    """Where the token endpoint wants the client's id and secret."""
    aws: AwsSettings | None = None
    google: GoogleSettings | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        return self._checked()

    def _checked(self) -> Self:
        given = {name for name in self.model_fields_set if getattr(self, name) is not None}
        if not any(needed <= given <= needed | extra for needed, extra in _WAYS_TO_AUTHENTICATE):
            raise ValueError(
                "give either `username` and `password`, or `token_file`, or `token`,"
                " or `token_url`, `client_id` and `client_secret`,"
                " or `aws: {region, service}`, or `google: {}`"
            )
        return self


class QueryAuthSettings(AuthSettings):
    """A retriever's credentials: the same for all queries, or chosen by a field of each."""

    by: str = ""
    """The field of a query, such as `tenant`, whose value chooses from `each`."""
    each: dict[str, AuthSettings] = Field({}, repr=False)
    """The credentials for each value of that field."""

    def _checked(self) -> Self:
        if self.model_fields_set.isdisjoint({"by", "each"}):
            return super()._checked()
        if not (self.by and self.each) or self.model_fields_set != {"by", "each"}:
            raise ValueError(
                "give `by` and `each` together and alone, as in "
                "{by: tenant, each: {acme: {token_file: acme.txt}}}"
            )
        return self

    def problem(self, fields: Mapping[str, object]) -> str:
        """Why a query with these fields has no credentials, and so cannot be sent."""
        if not self.by or (value := fields.get(self.by)) in self.each:
            return ""
        if not value:
            return f"has no `{self.by}`, which chooses its credentials"
        return f"has the {self.by} {truncate(repr(value))}, which `auth.each` lacks"


class AttemptSettings(Settings):
    timeout: Duration = timedelta(seconds=10)
    """For one attempt, from connecting to the last byte."""
    retries: int = Field(2, ge=0, le=10)
    """Further attempts after a timeout, a lost connection, or HTTP 408, 429 or 5xx."""


class HttpSettings(AttemptSettings):
    headers: dict[HeaderName, HeaderValue] = Field({}, repr=False)
    """Sent with every request."""
    tls: TlsSettings | None = None
    auth: AuthSettings | None = None
    max_reply: ByteSize = Field(ByteSize(32 * 2**20), gt=0)
    """The largest reply to accept, after decompression, such as 64MiB."""
