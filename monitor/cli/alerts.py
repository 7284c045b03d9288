"""`alerts test`: a trial through each receiver."""

import asyncio
from typing import Annotated

import typer

from monitor.cli.options import ConfigArgument, JsonOption
from monitor.cli.output import ExitStatus, Styled, print_json, print_table
from monitor.config.load import load_config
from monitor.config.models import Config
from monitor.delivery.senders.base import SenderSettings
from monitor.delivery.trial import try_receivers
from monitor.model.errors import InputError, Problem

alerts = typer.Typer(help="Try the receivers of alerts.", no_args_is_help=True)

_ReceiverOption = Annotated[
    str | None, typer.Option("--receiver", metavar="NAME", help="Only the receiver of this name.")
]


@alerts.command("test")
def send_trials(
    config_path: ConfigArgument, receiver: _ReceiverOption = None, as_json: JsonOption = False
) -> None:
    """Send a test alert through each receiver. It pages as a real one does, and resolves itself.

    Exit status 1 means that a receiver failed.
    """
    config = load_config(config_path)
    chosen = _choose(config, receiver)
    trials = asyncio.run(try_receivers(chosen, _shared_labels(config), config.external_url or ""))
    rows = [
        {
            "name": trial.receiver,
            "type": trial.type,
            "status": "failed" if trial.error else "accepted",
            "error": trial.error,
            "labels": trial.labels,
        }
        for trial in trials
    ]
    if as_json:
        print_json({"receivers": rows})
    else:
        cells = [(t.receiver, t.type, _outcome(t.error)) for t in trials]
        print_table(("receiver", "type", "test alert"), cells, left=(0, 1, 2))
    raise typer.Exit(ExitStatus.BREACH if any(t.error for t in trials) else ExitStatus.PASS)


def _choose(config: Config, name: str | None) -> dict[str, SenderSettings]:
    receivers = {receiver.route.receiver: receiver.settings for receiver in config.receivers}
    if not receivers:
        raise InputError(
            Problem("there is no receiver to test; add one under `alerts`", config.path)
        )
    if name is None:
        return receivers
    if name not in receivers:
        raise InputError(f"no receiver is named {name!r}; the config has {', '.join(receivers)}")
    return {name: receivers[name]}


def _shared_labels(config: Config) -> dict[str, str]:
    """The labels that every monitor's alerts carry."""
    first, *others = (monitor.policy.labels for monitor in config.monitors)
    return {
        name: value for name, value in first.items() if all(o.get(name) == value for o in others)
    }


def _outcome(error: str | None) -> Styled:
    return Styled(f"failed: {error}", "bold red") if error else Styled("accepted", "green")
