"""Recognising a receiver whose name has changed, so that it still gets its resolves."""

from collections.abc import Mapping


def renames(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """New names by old. Both arguments map a receiver's name to its `Route.destination`."""
    gone = [name for name in before if name not in after]
    new = [name for name in after if name not in before]
    found = {}
    # First by destination. Then by type, where just one receiver of it left and one came.
    for likeness in (str, _type):
        for old in list(gone):
            alike = [name for name in new if likeness(after[name]) == likeness(before[old])]
            rivals = [name for name in gone if likeness(before[name]) == likeness(before[old])]
            if len(alike) == len(rivals) == 1 or (alike and likeness is str):
                found[old] = alike[0]
                gone.remove(old)
                new.remove(alike[0])
    return found


def _type(destination: str) -> str:
    return destination.partition(":")[0]
