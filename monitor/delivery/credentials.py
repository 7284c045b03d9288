"""The parts of a receiver's settings that would let someone else send to it."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

from monitor.net.client import HttpSettings
from monitor.net.redaction import header_secrets, named_secrets

# Shorter parts of a URL are mostly words, such as /alerts, which other messages use too.
_TOKEN = re.compile(r"[\w%-]{16,}")


def http_secrets(settings: HttpSettings) -> set[str]:
    auth = settings.auth
    passwords = (auth.password, auth.client_secret) if auth else ()
    return {*header_secrets(settings.headers), *passwords} - {""}


def url_credentials(url: str) -> set[str]:
    """The password and the keys in a URL whose address is no secret."""
    parts = urlsplit(url)
    password = parts.password or ""
    return {password, unquote(password), *named_secrets(dict(parse_qsl(parts.query)))} - {""}


def secret_url(url: str) -> set[str]:
    """A URL that is itself the credential, with the parts of it that could be quoted alone."""
    parts = urlsplit(url)
    tokens = _TOKEN.findall(f"{parts.username or ''} {parts.path} {parts.query}")
    return {url, *tokens, *url_credentials(url)}
