"""`run`: the daemon."""

import sys

from monitor.cli.options import ConfigArgument


def run(config: ConfigArgument) -> None:
    """Run the daemon: replay on schedule, store, export and alert."""
    import asyncio

    from monitor.daemon import logs
    from monitor.daemon.service import serve

    logs.configure(sys.stderr)
    asyncio.run(serve(config))
