"""Text in a CSV cell that a spreadsheet must not run as a formula."""

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def guard(text: str) -> str:
    """The text, behind an apostrophe if it starts like a formula or like a guarded cell."""
    return f"'{text}" if _needs_guard(text) else text


def unguard(cell: str) -> str:
    """The text that `guard` was given."""
    return cell[1:] if cell.startswith("'") and _needs_guard(cell) else cell


def _needs_guard(text: str) -> bool:
    return text.lstrip("'").startswith(_FORMULA_STARTS)
