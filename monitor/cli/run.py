"""`run`: the daemon."""

import asyncio
import gc
import sys
from pathlib import Path

import click

from monitor.cli.options import config_argument
from monitor.daemon import logs
from monitor.daemon.service import serve

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


@click.command()
@config_argument
def run(config_path: Path) -> None:
    """Run the daemon: replay on schedule, store, export and alert."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    logs.configure(sys.stderr)
    asyncio.run(serve(config_path))
