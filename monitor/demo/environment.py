"""All that the daemon needs around it: a search service, a webhook, a config and judgments."""

import secrets
import shutil
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from string import Template
from typing import Any

from aiohttp import web
from filelock import FileLock, Timeout
from yarl import URL

from monitor.demo.service import HelpCentre, bind, search_route, serving
from monitor.model.errors import InputError, Problem

MONITOR = "help-search"
_HERE = Path(__file__).parent
_ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}

WebhookAlert = Mapping[str, Any]


@dataclass(frozen=True)
class DemoEnvironment:
    """The running search service and webhook, and the config that watches them.

    `daemon_url` answers once a daemon runs `config`. `alerts` are those the webhook has got.
    """

    centre: HelpCentre
    config: Path
    search_url: URL
    daemon_url: URL
    alerts: list[WebhookAlert]
    password: str | None


@asynccontextmanager
async def open_environment(
    folder: Path,
    listen: tuple[str, int] = ("127.0.0.1", 0),
    *,
    every: str = "2s",
    on_alert: Callable[[WebhookAlert], None] = lambda _: None,
) -> AsyncIterator[DemoEnvironment]:
    """Starts the service and writes the config. Port 0 in `listen` takes a free one."""
    alerts: list[WebhookAlert] = []

    async def webhook(request: web.Request) -> web.Response:
        for alert in (await request.json())["alerts"]:
            alerts.append(alert)
            on_alert(alert)
        return web.Response(text="ok")

    host, port = listen
    async with AsyncExitStack() as stack:
        # Held until the service has its port, so that the two cannot be given the same one.
        with bind(host, port, "--listen, such as --listen 127.0.0.1:0 for any free port") as probe:
            bound_to, port = probe.getsockname()[:2]
            centre = stack.enter_context(closing(HelpCentre()))
            routes = [search_route(centre), web.post("/alerts", webhook)]
            listener = socket.create_server(("127.0.0.1", 0))
            url = await stack.enter_async_context(serving(routes, listener))
        address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        daemon_url = URL.build(scheme="http", host=_ANY_ADDRESS.get(host, host), port=port)
        values = {"listen": address, "pages": daemon_url, "service": url, "every": every}
        password = None if ip_address(bound_to).is_loopback else secrets.token_hex(8)
        try:
            stack.enter_context(FileLock(folder / "demo.lock", blocking=False))
            config = _write_files(folder, _config_text(values, password))
        except OSError as error:
            cause = "another demo is using it" if isinstance(error, Timeout) else error.strerror
            raise InputError(Problem(f"{cause}; choose another --dir", folder)) from None
        yield DemoEnvironment(centre, config, url / "search", daemon_url, alerts, password)


def _config_text(values: Mapping[str, object], password: str | None) -> str:
    text = Template((_HERE / "config.yaml").read_text("utf-8")).substitute(values)
    if password:
        text += f'\npassword: "{password}"  # the pages need one beyond loopback\n'
    return text


def _write_files(folder: Path, text: str) -> Path:
    """An earlier demo's database and judgments are kept. Nobody else's file is replaced."""
    config, judgments = folder / "demo.yaml", folder / "demo-judgments.yaml"
    if config.exists() and not config.read_bytes().startswith(text.splitlines()[0].encode()):
        raise InputError(Problem("the demo would replace this file; choose another --dir", config))
    config.touch(0o600)
    config.write_text(text, "utf-8")
    if not judgments.exists():
        shutil.copyfile(_HERE / "judgments.yaml", judgments)
    return config
