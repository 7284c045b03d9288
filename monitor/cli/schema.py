"""`schema`: the config's JSON Schema."""

import click

from monitor.cli.output import print_json
from monitor.config.schema import config_schema


@click.command()
def schema() -> None:
    """Print the config's JSON Schema, for editors."""
    print_json(config_schema())
