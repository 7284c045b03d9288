"""Printing one table, with each figure as it comes."""

import os
import time
import traceback
from collections.abc import Iterable, Mapping

from benchmarks.speed.bench import UnavailableError
from benchmarks.speed.figures import HEADER, Figure


def run_sections(sections: Mapping[str, Iterable[Figure]]) -> list[str]:
    """Goes on past a section that fails or cannot run, and gives the names of the failed ones."""
    results, failed, notes, start = [], [], [], time.monotonic()
    print(f"\n{HEADER}", flush=True)
    for name, section in sections.items():
        try:
            for figure in section:
                print(figure, flush=True)
                results.append(figure.met)
        except UnavailableError as error:
            notes.append(f"Skipped {name}: {error}")
        except Exception:
            notes.append(f"Failed {name}:\n{traceback.format_exc()}")
            failed.append(name)
    minutes, load = (time.monotonic() - start) / 60, os.getloadavg()[1]
    summary = f"{sum(results)} of {len(results)} targets met, in {minutes:.1f} minutes"
    print(f"\n{summary}; load average {load:.1f}.", *notes, sep="\n")
    return failed
