"""`demo`: the daemon against a built-in search service."""

import asyncio
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from pydantic import TypeAdapter

from monitor.cli.output import Styled, print_line
from monitor.config.values import Address
from monitor.demo.service import serve_search
from monitor.demo.walkthrough import run_demo
from monitor.model.errors import InputError

_LISTEN = "127.0.0.1:9873"
_HOST = "127.0.0.1"
_PORT = 8080


@click.command()
@click.option(
    "--listen", metavar="HOST:PORT", help=f"Where the pages and metrics are. Default: {_LISTEN}."
)
@click.option(
    "--dir",
    "folder",
    type=Path,
    metavar="DIR",
    help="Keep the config, database and log here, not in a temporary folder.",
)
@click.option(
    "--service-only",
    is_flag=True,
    help="Only the search service, breaking and recovering on a timer.",
)
@click.option("--host", metavar="HOST", help=f"With --service-only. Default: {_HOST}.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help=f"With --service-only. Default: {_PORT}.",
)
def demo(
    listen: str | None, folder: Path | None, service_only: bool, host: str | None, port: int | None
) -> None:
    """Watch a built-in search service lose part of its index, page, and recover."""
    if service_only and (listen or folder):
        raise InputError("--service-only runs no daemon, so leave out --listen and --dir")
    if service_only:
        asyncio.run(serve_search(host or _HOST, _PORT if port is None else port, _say))
    elif host or port is not None:
        raise InputError("--host and --port go with --service-only; for the pages, use --listen")
    else:
        _run_demo(listen or _LISTEN, folder)


def _run_demo(listen: str, folder: Path | None) -> None:
    try:
        address: tuple[str, int] = TypeAdapter(Address).validate_python(listen)
    except ValueError:
        raise InputError(f"write --listen as host:port, such as {_LISTEN}") from None
    with nullcontext(folder) if folder else TemporaryDirectory(prefix="retrieval-demo-") as place:
        asyncio.run(run_demo(Path(place).absolute(), address, _say))


def _say(text: str = "", style: str = "") -> None:
    print_line(Styled(text, style))
