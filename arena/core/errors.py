"""The one error that bad input raises."""

import difflib
from collections.abc import Collection


class InputError(ValueError):
    """Bad input. The message names the place and the fix."""


def unknown(what: str, name: object, known: Collection[str]) -> InputError:
    """An error that suggests the nearest known name."""
    nearest = difflib.get_close_matches(str(name), known, n=1)
    listing = ", ".join(list(known)[:40]) + (", ..." if len(known) > 40 else "")
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"unknown {what} {name!r}.{hint} " + (f"Choose from: {listing}." if known else "There are none."))


class ArgumentError(InputError, TypeError):
    """An argument that is not taken. It is a `TypeError` too, as Python's own refusal would be."""
