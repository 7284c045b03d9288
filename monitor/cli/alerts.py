"""`alerts test`: a test alert through each receiver, and a ping of the heartbeat."""

import asyncio
from pathlib import Path

import click

from monitor.cli.options import config_argument, json_option
from monitor.cli.output import ExitStatus, Styled, print_json, print_table
from monitor.config.load import load_config
from monitor.config.models import Config
from monitor.delivery.probe import HEARTBEAT, ProbeResult, try_heartbeat, try_receivers
from monitor.model.errors import InputError, Problem

alerts = click.Group("alerts", help="Try the receivers of alerts.")


@alerts.command("test")
@config_argument
@click.option("--receiver", metavar="NAME", help="Only the receiver of this name.")
@json_option
def send_tests(config_path: Path, receiver: str | None, as_json: bool) -> None:
    """Send a test alert through each receiver. It pages as a real one does, and resolves itself.

    The heartbeat is pinged too. Exit status 1 means that it or a receiver failed.
    """
    config = load_config(config_path, isolate=True)
    results = asyncio.run(_test(config, receiver))
    if as_json:
        print_json({"receivers": [_as_json(result) for result in results]})
    else:
        cells = [(one.receiver, one.type, _outcome(one.error)) for one in results]
        print_table(("receiver", "type", "test alert"), cells, left=(0, 1, 2))
    raise SystemExit(ExitStatus.BREACH if any(one.error for one in results) else ExitStatus.PASS)


async def _test(config: Config, only: str | None) -> list[ProbeResult]:
    receivers = {receiver.route.receiver: receiver.settings for receiver in config.receivers}
    names = [*receivers, HEARTBEAT] if config.heartbeat else [*receivers]
    if not names:
        raise InputError(
            Problem("there is no receiver to test; add one under `alerts`", config.path)
        )
    if only is not None and only not in names:
        raise InputError(f"no receiver is named {only!r}; the config has {', '.join(names)}")
    chosen = {name: settings for name, settings in receivers.items() if only in (None, name)}
    results = [*await try_receivers(chosen, _shared_labels(config), config.external_url or "")]
    if config.heartbeat and only in (None, HEARTBEAT):
        results.append(await try_heartbeat(config.heartbeat))
    return results


def _as_json(result: ProbeResult) -> dict[str, object]:
    return {
        "name": result.receiver,
        "type": result.type,
        "status": "failed" if result.error else "accepted",
        "error": result.error,
        "labels": result.labels,
    }


def _shared_labels(config: Config) -> dict[str, str]:
    """The labels that every monitor's alerts carry."""
    first, *others = (monitor.policy.labels for monitor in config.monitors)
    return {
        name: value for name, value in first.items() if all(o.get(name) == value for o in others)
    }


def _outcome(error: str | None) -> Styled:
    return Styled(f"failed: {error}", "bold red") if error else Styled("accepted", "green")
