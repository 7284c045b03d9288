"""`run`: the daemon."""

import asyncio
import gc
import sys

from monitor.cli.options import ConfigArgument
from monitor.daemon import logs
from monitor.daemon.service import serve

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def run(config: ConfigArgument) -> None:
    """Run the daemon: replay on schedule, store, export and alert."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    logs.configure(sys.stderr)
    asyncio.run(serve(config))
