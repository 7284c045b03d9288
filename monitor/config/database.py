"""The `database` setting as a SQLAlchemy URL, worked out without the cost of importing that."""

import re
from pathlib import Path
from urllib.parse import parse_qs, unquote

from monitor.settings import beside

_POSTGRES = re.compile(r"postgres(ql)?(\+\w+)?://", re.IGNORECASE)
_SQLITE = re.compile(r"sqlite3?(\+\w+)?://", re.IGNORECASE)
_LOGIN = re.compile(r"(?P<user>[^:/]*):(?P<password>.*)@(?P<place>[^@]*)", re.DOTALL)


def database_url(text: str, folder: Path) -> tuple[str, set[str]]:
    """The URL, and the passwords in it."""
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
