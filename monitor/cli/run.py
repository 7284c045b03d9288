"""`run`: the daemon."""

import asyncio
import sys

from monitor.cli.options import ConfigArgument
from monitor.daemon import logs
from monitor.daemon.service import serve


def run(config: ConfigArgument) -> None:
    """Run the daemon: replay on schedule, store, export and alert."""
    logs.configure(sys.stderr)
    asyncio.run(serve(config))
