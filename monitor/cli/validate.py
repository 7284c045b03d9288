"""`validate`: all that can be checked with no network."""

from monitor.cli.options import ConfigArgument, JsonOption, MonitorOption
from monitor.cli.output import print_json, warn
from monitor.model.errors import InputError


def validate(
    config_path: ConfigArgument, monitor: MonitorOption = None, as_json: JsonOption = False
) -> None:
    """Check a config and its judgments, with no network.

    Shows what was read, the best scores that the judgments allow, what makes them weak, and the
    next run times. Unset environment variables only warn.
    """
    from datetime import UTC, datetime

    from monitor.cli.validate_summary import print_summary, summarise
    from monitor.config.load import load_config, unreachable

    config = load_config(config_path, strict_secrets=False)
    warn(*config.warnings)
    if problems := unreachable(config, monitor):
        raise InputError(*problems)
    summary = summarise(config, monitor, datetime.now(UTC))
    if as_json:
        print_json(summary)
    else:
        print_summary(summary)
