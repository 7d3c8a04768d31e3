"""What can go wrong, and what is only worth a note."""

import inspect
import warnings

import pandas as pd


class Error(Exception):
    """A run or a sweep has failed. The message is the one that the command line would print."""

    results: pd.DataFrame | None = None
    """What `sweep` would have returned, if only some of its runs have failed."""


class UsageError(Error, ValueError):
    """A wrong call or a bad input, for which the command line would exit with status 2."""


class Note(UserWarning):
    """Something that was dropped, defaulted or guessed."""


def warn(note: str) -> None:
    """Shows a note at the user's own line."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(note, Note, stacklevel=level)
