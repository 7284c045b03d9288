"""What the user said about their service, as a retriever's section with no secret in it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit, urlunsplit

import orjson

from monitor.model.errors import InputError
from monitor.net.redaction import header_secrets, named_secrets

# A retriever's keys, as they will stand in the config.
Section = dict[str, Any]

_SCHEME = re.compile(r"(Bearer|Basic|ApiKey|Token) +(.+)", re.IGNORECASE)
_SHORTEST_KNOWN_VALUE = 8


@dataclass
class SecretVariables:
    """Swaps secrets for `${NAME}` references. `to_set` holds those that no variable has yet."""

    environment: Mapping[str, str]
    to_set: dict[str, str] = field(default_factory=dict)
    purposes: dict[str, str] = field(default_factory=dict)

    def hide(self, secret: str, name: str, purpose: str) -> str:
        if "${" in secret:
            return secret
        # The shell has usually filled the secret in from a variable, which the config can name too.
        holders = sorted(key for key, value in self.environment.items() if value == secret)
        if holders and len(secret) >= _SHORTEST_KNOWN_VALUE and holders[0].isidentifier():
            return f"${{{holders[0]}}}"
        variable = "SEARCH_" + re.sub(r"[^A-Z0-9]+", "_", name.upper()).removeprefix("X_")
        while {**self.environment, **self.to_set}.get(variable, secret) != secret:
            variable += "_2"
        if variable not in self.environment:
            self.to_set[variable], self.purposes[variable] = secret, purpose
        return f"${{{variable}}}"

    def hide_named(self, value: Any, name: str = "") -> Any:
        """Hides the values, within parameters or a body, whose names speak of credentials."""
        if isinstance(value, dict):
            return {key: self.hide_named(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self.hide_named(item, name) for item in value]
        if value and any(named_secrets(value, name)) and "{{" not in value:
            return self.hide(value, name, f"the value of {name}")
        return value


def read_target(
    url: str,
    headers: Sequence[str],
    params: Sequence[str],
    body: str | None,
    variables: SecretVariables,
) -> Section:
    try:
        parts = urlsplit(url.strip() if "://" in url or "${" in url else f"http://{url.strip()}")
    except ValueError:
        raise InputError("--url: write a URL such as http://127.0.0.1:8080/search") from None
    address = parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="")
    pairs = [*parse_qsl(parts.query, keep_blank_values=True), *map(_read_param, params)]
    section = {
        "url": urlunsplit(address),
        "auth": parts.username and _login(parts.username, parts.password or "", variables),
        "headers": dict(_read_header(header, variables) for header in headers),
        "params": variables.hide_named(_grouped(pairs)),
    }
    section = {key: value for key, value in section.items() if value}
    return section if body is None else section | {"body": variables.hide_named(_read_body(body))}


def read_embed(
    url: str | None, model: str | None, headers: Sequence[str], variables: SecretVariables
) -> Section:
    """The `embed` key of the section, if an endpoint was given."""
    if not url:
        if model or headers:
            raise InputError("--embed-model and --embed-header need --embed-url")
        return {}
    embed = read_target(url, headers, (), None, variables)
    if params := embed.pop("params", None):
        embed["url"] += "?" + urlencode(params, doseq=True, safe="${}")
    return {"embed": embed | ({"model": model} if model else {})}


def _login(user: str, password: str, variables: SecretVariables) -> dict[str, str]:
    hidden = password and variables.hide(unquote(password), "password", "the password in the URL")
    return {"username": unquote(user), "password": hidden}


def _read_header(text: str, variables: SecretVariables) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.partition(":"))
    if not name or not value:
        raise InputError('--header: write a name, a colon and a value, as in "X-Api-Key: abc"')
    if not any(header_secrets({name: value})) or "{{" in value:
        return name, value
    if credential := _SCHEME.fullmatch(value):
        purpose = f"what follows {credential[1]} in the {name} header"
        return name, f"{credential[1]} {variables.hide(credential[2], 'token', purpose)}"
    return name, variables.hide(value, name, f"the value of the {name} header")


def _read_param(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise InputError("--param: write a name, = and a value, as in lang=en")
    return name, value


def _grouped(pairs: list[tuple[str, str]]) -> dict[str, str | list[str]]:
    groups = {name: [value for key, value in pairs if key == name] for name, _ in pairs}
    return {name: values if len(values) > 1 else values[0] for name, values in groups.items()}


def _read_body(text: str) -> Any:
    try:
        body = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise InputError(
            f"--body is not JSON at character {error.pos + 1}; "
            'write it as \'{"q": "{{query}}", "limit": "{{k}}"}\', with placeholders in quotes'
        ) from None
    if not isinstance(body, dict):
        raise InputError('--body must be a JSON object, such as \'{"q": "{{query}}"}\'')
    return body
