"""`schema`: the config's JSON Schema."""

from monitor.cli.output import print_json


def schema() -> None:
    """Print the config's JSON Schema, for editors."""
    from monitor.config.schema import config_schema

    print_json(config_schema())
