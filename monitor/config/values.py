"""The value types of the config's own keys: names, links, times and addresses."""

import re
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Annotated
from urllib.parse import parse_qs, unquote, urlsplit
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator

from monitor.model.rule import Severity
from monitor.model.schedule import EPOCH
from monitor.settings import beside
from monitor.text import closest

_OWN_LABELS = ("alertname", "monitor", "rule", "severity")
_LOOPBACK = "127.0.0.1"
_ADDRESS = re.compile(r"((\[(?P<v6>[\w:.%]+)\]|(?P<host>[\w.-]*)):)?(?P<port>\d{1,5})", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_CRON_WORDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_POSTGRES = re.compile(r"postgres(ql)?(\+\w+)?://", re.IGNORECASE)
_SQLITE = re.compile(r"sqlite3?(\+\w+)?://", re.IGNORECASE)
_LOGIN = re.compile(r"(?P<user>[^:/]*):(?P<password>.*)@(?P<place>[^@]*)", re.DOTALL)


def _name(text: str) -> str:
    if not text.strip() or _CONTROL.search(text):
        raise ValueError("write a name of visible characters, on one line")
    return text.strip()


def _label_name(name: str) -> str:
    if name in _OWN_LABELS:
        raise ValueError("every alert has this label already; give yours another name")
    if not re.fullmatch(r"(?!__)[A-Za-z_]\w*", name, re.ASCII):
        raise ValueError(
            "a label's name takes letters, digits and _, and cannot start with a digit or __"
        )
    return name


def _link(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("write a link that starts with http:// or https://")
    if parts.password:
        raise ValueError("this link is shown in alerts, so leave the password out of it")
    return text


def _address(value: object) -> tuple[str, int]:
    found = _ADDRESS.fullmatch(str(value))
    if not found or int(found["port"]) > 65535:
        raise ValueError("write host:port, such as 127.0.0.1:9873, with a port up to 65535")
    host = found["v6"] or found["host"]
    return _LOOPBACK if host is None else host or "0.0.0.0", int(found["port"])


def _cron(text: str) -> str:
    expression = _CRON_WORDS.get(text.strip().lower(), " ".join(text.split()))
    if len(expression.split()) != 5:
        raise ValueError(
            'write five fields (minute, hour, day, month, weekday), such as "*/15 * * * 1-5", '
            "or @hourly, @daily, @weekly, @monthly or @yearly"
        )
    try:
        first = next(CronSim(expression, EPOCH), None)
    except CronSimError as error:
        part = str(error).removeprefix("Bad ")
        raise ValueError(f"its {part} is out of range or never comes; correct that field") from None
    if first is None:
        raise ValueError("no date fits it, so it would never run; correct its day or month")
    return expression


def _zone(value: object) -> tzinfo:
    name = str(value)
    if name.upper() == "UTC":
        return UTC
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        close = closest(name, available_timezones())
        fix = f"did you mean {close}?" if close else "write one such as Europe/Berlin or UTC"
        raise ValueError(f"no time zone has this name; {fix}") from None


def _moment(value: object) -> datetime:
    try:
        moment = datetime.fromisoformat(str(value).replace(" UTC", "Z"))
    except ValueError:
        moment = None
    if moment is None or not 1970 <= moment.year < 3000:
        raise ValueError("write a date and time such as 2030-01-31 22:00")
    return moment


Name = Annotated[str, Field(max_length=200), AfterValidator(_name)]
Labels = dict[
    Annotated[str, AfterValidator(_label_name)],
    Annotated[str, Field(min_length=1, max_length=1000)],
]
Link = Annotated[str, AfterValidator(_link)]
Address = Annotated[tuple[str, int], PlainValidator(_address, json_schema_input_type=str | int)]
CronExpression = Annotated[str, AfterValidator(_cron)]
Zone = Annotated[tzinfo, PlainValidator(_zone, json_schema_input_type=str)]
Moment = Annotated[datetime, PlainValidator(_moment, json_schema_input_type=str)]
AnyCaseSeverity = Annotated[Severity, BeforeValidator(lambda value: str(value).lower())]
RunCount = Annotated[int, Field(ge=1, le=100)]


def database_url(text: str, folder: Path) -> tuple[str, set[str]]:
    """The `database` setting as a SQLAlchemy URL, and the passwords in it.

    Importing SQLAlchemy to parse it would slow every command.
    """
    if scheme := _POSTGRES.match(text):
        return _postgres_url(text[scheme.end() :])
    if scheme := _SQLITE.match(text):
        rest = text[scheme.end() :]
        if not rest.startswith("/"):
            raise ValueError(
                "`database`: write three slashes before the file: sqlite:///monitor.db"
            )
        return _sqlite_url(unquote(rest[1:]), folder), set()
    if re.search(r"://|^\w\w+:|[=@]", text):
        raise ValueError(
            "`database` must be sqlite:///monitor.db or postgresql://user:password@host/name"
        )
    return _sqlite_url(text, folder), set()


def _sqlite_url(file: str, folder: Path) -> str:
    if not file or ":memory:" in file or "?" in file:
        raise ValueError("`database`: SQLite takes a file and no options: sqlite:///monitor.db")
    path = str(beside(folder, file).absolute())
    return "sqlite:///" + path.replace("%", "%25").replace("?", "%3F")


def _postgres_url(rest: str) -> tuple[str, set[str]]:
    passwords = set()
    place = rest
    if login := _LOGIN.fullmatch(rest):
        password, place = login["password"], login["place"]
        passwords |= {password, unquote(password)}
        # SQLAlchemy would end the password at its first @, and show the rest as a host's name.
        rest = f"{login['user']}:{password.replace('@', '%40')}@{place}"
    if re.match(r"[^:/?\[,]*:(?!\d+([/?]|$))", place):
        raise ValueError("`database`: the port must be a number, as in postgresql://host:5432/name")
    passwords.update(parse_qs(place.partition("?")[2]).get("password", ()))
    return f"postgresql+psycopg://{rest}", passwords
