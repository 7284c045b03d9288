"""Printing each figure as it comes, and a summary at the end."""

import os
import time
import traceback
from collections.abc import Iterable, Mapping

from benchmarks.speed.bench import UnavailableError
from benchmarks.speed.figures import HEADER, Figure


def run_sections(sections: Mapping[str, Iterable[Figure]]) -> list[str]:
    """Goes on past a section that fails or cannot run, and gives the names of the failed ones.

    Ctrl-C skips to the summary.
    """
    figures: list[tuple[str, Figure]] = []
    failed, skipped, start = [], [], time.monotonic()
    for name, section in sections.items():
        began = time.monotonic()
        print(f"\n### {name}\n\n{HEADER}", flush=True)
        try:
            for figure in section:
                print(figure, flush=True)
                figures.append((name, figure))
        except UnavailableError as error:
            print(f"\nSkipped: {error}")
            skipped.append(name)
        except Exception:
            print(f"\nFailed:\n\n{traceback.format_exc()}")
            failed.append(name)
        except KeyboardInterrupt:
            print("\nInterrupted.")
            failed.append(name)
            skipped += list(sections)[list(sections).index(name) + 1 :]
            break
        print(f"\nTook {time.monotonic() - began:.0f} s; load average {os.getloadavg()[0]:.1f}.")

    # A missed target is never left out.
    shown = [figure for _, figure in figures if figure.is_headline]
    shown += [
        figure._replace(work=f"`{name}`: {figure.work}")
        for name, figure in figures
        if figure.met is False and not figure.is_headline
    ]
    print(f"\n### Headline rows, and other missed targets\n\n{HEADER}", *shown, sep="\n")
    results = [figure.met for _, figure in figures if figure.met is not None]
    minutes = (time.monotonic() - start) / 60
    print(f"\n{sum(results)} of {len(results)} targets met, in {minutes:.1f} minutes.")
    for what, names in (("Skipped", skipped), ("Failed", failed)):
        if names:
            print(f"{what}: {', '.join(names)}")
    return failed
