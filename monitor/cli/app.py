"""The list of commands. Each imports its work when called, which keeps `--help` quick."""

import traceback
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from monitor.cli.accept import accept
from monitor.cli.alerts import alerts
from monitor.cli.backtest import backtest
from monitor.cli.check import check
from monitor.cli.compare import compare
from monitor.cli.demo import demo
from monitor.cli.explain import explain
from monitor.cli.history import history
from monitor.cli.init import init
from monitor.cli.judge import judge
from monitor.cli.output import ExitStatus, complain, write
from monitor.cli.pool import pool
from monitor.cli.report import report
from monitor.cli.run import run
from monitor.cli.schema import schema
from monitor.cli.score import score
from monitor.cli.silence import silence
from monitor.cli.sweep import sweep
from monitor.cli.validate import validate
from monitor.model.errors import InputError


class _Commands(TyperGroup):
    """Turns failures into messages and exit statuses, so that status 1 always means a breach."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        # The last would win, and a gate or a silence would leave out the others unnoticed.
        given = [argument.partition("=")[0] for argument in rest]
        for option in command.params if command else ():
            flag = option.opts[0]
            if flag in ("--monitor", "--rule") and not option.multiple and given.count(flag) > 1:
                raise InputError(f"{flag} takes one name; run the command once for each")
        return name, command, rest

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except (typer.Exit, typer.Abort, typer.TyperException):
            raise
        except Exception as error:
            raise typer.Exit(_report(error)) from None


def _report(error: Exception) -> ExitStatus:
    from monitor.store.errors import StoreError

    if isinstance(error, InputError):
        complain(*error.problems)
    elif isinstance(error, StoreError):
        complain(error)
    else:
        traceback.print_exception(error)
        return ExitStatus.UNKNOWN
    return ExitStatus.BAD_INPUT


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        write(f"retrieval-monitor {version('retrieval-monitor')}\n")
        raise typer.Exit


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Pages you when search or RAG results go bad, and says what broke.

    Exit status: 0 all pass, 1 a breach, 2 bad config or input, 3 something unknown or unavailable.
    """


app.command()(demo)
app.command()(init)
app.command()(validate)
app.command()(check)
app.command()(run)
app.command()(explain)
app.command()(accept)
app.command()(silence)
app.command()(history)
app.command()(report)
app.command()(score)
app.command()(compare)
app.command()(sweep)
app.command()(backtest)
app.command()(pool)
app.command()(judge)
app.command()(schema)
app.add_typer(alerts, name="alerts")
