"""The whole demo: the scene, the real daemon, and the story."""

import asyncio
from functools import partial
from pathlib import Path

from monitor.daemon import logs
from monitor.daemon.service import serve
from monitor.demo.scene import open_scene
from monitor.demo.story import Say, Story, show_alert


async def play(folder: Path, listen: tuple[str, int], say: Say) -> None:
    """Runs until SIGTERM or SIGINT."""
    async with open_scene(folder, listen, on_alert=partial(show_alert, say=say)) as scene:
        with scene.config.with_suffix(".log").open("a", encoding="utf-8") as log:
            logs.configure(log)
            daemon = asyncio.create_task(serve(scene.config))
            story = asyncio.create_task(Story(scene, say).tell())
            daemon.add_done_callback(lambda _: story.cancel())
            await asyncio.wait([story])
            if not story.cancelled():
                story.result()
            await daemon
