"""Folders that ship with the package."""

from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).resolve().parent.parent


def shipped_folder(name: Literal["migrations", "rules"]) -> Path:
    """The folder inside an installed wheel or, in a checkout, beside the package."""
    packaged = _PACKAGE / f"_{name}"
    return packaged if packaged.is_dir() else _PACKAGE.parent / name
