"""The error that bad input raises, and the warning that becomes a run's note."""

import difflib
import warnings
from collections.abc import Iterable


class MacrogridError(Exception):
    """Bad input. The message names the cause, and the command line shows it alone."""


class Notice(UserWarning):
    """Something that the user should know about a run."""


def notice(message: str) -> None:
    """Tell the user something. A run keeps each distinct message once, in `result.notes`."""
    warnings.warn(message, Notice, stacklevel=2)


def unknown(what: str, name: str, choices: Iterable[str]) -> MacrogridError:
    """The error for a name that is not among `choices`, suggesting the nearest."""
    by_folded = {choice.casefold(): choice for choice in choices}
    near = difflib.get_close_matches(name.casefold(), by_folded, n=3)
    if near:
        hint = "Did you mean " + " or ".join(repr(by_folded[match]) for match in near) + "?"
    elif by_folded:
        hint = f"The choices are {listing(by_folded.values(), most=20)}."
    else:
        hint = "There are none."
    return MacrogridError(f"Unknown {what} {name!r}. {hint}")


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names for a message, cut short after `most`."""
    items = [str(name) for name in names]
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
