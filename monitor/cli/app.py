"""The list of commands. Only the module of the one that is called is imported."""

import sys
from importlib import import_module
from typing import Any

import click

from monitor import __version__
from monitor.cli.output import ExitStatus, complain
from monitor.model.errors import InputError
from monitor.store.errors import StoreError

# Each is a command, or a group of them, of the same name in `monitor.cli.<name>`.
# The first sentence of its help is repeated here so that `--help` imports none of them.
COMMANDS = {
    "demo": "Watch a built-in search service lose part of its index, page, and recover.",
    "init": "Try a search service, and write a config that it passes today.",
    "validate": "Check a config and its judgments, with no network.",
    "check": "Run each monitor once, and exit by its rules.",
    "run": "Run the daemon: replay on schedule, store, export and alert.",
    "explain": "Say what changed in a run, and name the likely cause.",
    "accept": "Make the latest run the new normal, after an intended change.",
    "silence": "Hold pages for a while.",
    "history": "List a monitor's scores, or one query's, run by run.",
    "report": "Report a period's scores, objectives, incidents and deploys.",
    "score": "Score a run file, as trec_eval does.",
    "compare": "Test whether a treatment ranks better or worse than a control.",
    "sweep": "Show what each k finds and the size of its context, to choose k.",
    "backtest": "Show when rules would have fired on the stored runs.",
    "pool": "List the unjudged results of recent runs as CSV, to be graded.",
    "judge": "Have a model grade the pool, into a file of its own.",
    "judgments": "Make queries and judgments from what you have, and keep them fresh.",
    "schema": "Print the config's JSON Schema, for editors.",
    "alerts": "Try the receivers of alerts.",
}

# As shells report it. Left to click, Ctrl-C would give 1.
_INTERRUPTED = 130


class _Commands(click.Group):
    """Loads the called command, and turns its failures into messages and exit statuses.

    Status 1 then always means a breach.
    """

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for name, summary in COMMANDS.items():
            self.add_command(click.Command(name, help=summary))

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] in COMMANDS:
            self.add_command(getattr(import_module(f"monitor.cli.{args[0]}"), args[0]))
        name, command, rest = super().resolve_command(ctx, args)
        # The last would win, and a gate or a silence would leave out the others unnoticed.
        given = [argument.partition("=")[0] for argument in rest]
        for option in command.params if command else ():
            flag = option.opts[0]
            if flag in ("--monitor", "--rule") and not option.multiple and given.count(flag) > 1:
                raise InputError(f"{flag} takes one name; run the command once for each")
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except KeyboardInterrupt:
            raise SystemExit(_INTERRUPTED) from None
        except Exception as error:
            raise SystemExit(_report(error)) from None


def _report(error: Exception) -> ExitStatus:
    if isinstance(error, InputError):
        complain(*error.problems)
    elif isinstance(error, StoreError):
        complain(error)
    else:
        sys.excepthook(type(error), error, error.__traceback__)
        return ExitStatus.UNKNOWN
    return ExitStatus.BAD_INPUT


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(
    __version__, message="retrieval-monitor %(version)s", help="Show the version."
)
def app() -> None:
    """Pages you when search or RAG results go bad, and says what broke.

    Exit status: 0 all pass, 1 a breach, 2 bad config or input, 3 something unknown or unavailable.
    """
