"""Python's values as the words of a command line."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ._errors import UsageError


def spelled(value: Any) -> str:
    if value is None or value is pd.NA:
        return ""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def listed(values: str | Iterable[Any]) -> str:
    """The values with commas between. Text is taken to have them already."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        return spelled(values)
    words = [spelled(value) for value in values]
    if not words:
        raise UsageError("expected at least one value, found none")
    for word in words:
        if "," in word:
            raise UsageError(f"a value in a list cannot hold a comma, as {word!r} does")
    return ",".join(words)


def options(**values: Any) -> list[str]:
    """`--name=value` for each that is not None."""
    return [f"--{name.replace('_', '-')}={spelled(it)}" for name, it in values.items() if it is not None]


def settings(named: Mapping[str, Any] | None, keywords: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The parameters of a call, from its mapping and from its further keywords."""
    for name in keywords.keys() & (named or {}).keys():
        raise UsageError(f"`{name}` is given twice")
    return [(name, spelled(value)) for name, value in {**(named or {}), **keywords}.items()]


def assignments(pairs: Iterable[tuple[str, str]], option: str = "set") -> list[str]:
    return [f"--{option}={name}={value}" for name, value in pairs]
