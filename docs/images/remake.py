"""Photographs the demo's incident page: `python -m docs.images.remake`."""

import asyncio
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.pages import DESKTOP, chromium, run_demo

_PICTURE = Path(__file__).with_name("incident.png")
_WITHOUT_FOLDER = "(all, path) => all.map((e) => (e.innerText = e.innerText.replace(path, '')))"


async def main(folder: Path) -> None:
    start = datetime.now(UTC).replace(hour=2, minute=0, second=0, microsecond=0)
    async with run_demo(folder, start) as demo, chromium() as browser:
        await demo.run(14)
        link = await demo.break_the_index()
        await demo.run()
        demo.clock.now += timedelta(minutes=1)
        page = await browser.new_page(viewport=DESKTOP, device_scale_factor=1.2)
        await page.goto(link)
        await page.locator(".command").evaluate_all(_WITHOUT_FOLDER, f"{folder}/")
        box = await page.locator("details.query").first.bounding_box()
        clip = {"x": 0, "y": 0, "width": DESKTOP["width"], "height": box["y"] + box["height"] + 7}
        await page.screenshot(path=_PICTURE, full_page=True, clip=clip)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
