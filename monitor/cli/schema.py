"""`schema`: the config's JSON Schema."""

from monitor.cli.output import print_json
from monitor.config.schema import config_schema


def schema() -> None:
    """Print the config's JSON Schema, for editors."""
    print_json(config_schema())
