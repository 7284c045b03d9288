"""The mark on YAML scalars that were written without quotes."""


class Unquoted(str):
    """Text as typed, which a request body may still read as a number, a boolean or null."""

    __slots__ = ()
