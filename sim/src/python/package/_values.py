"""Values on their way between Python and a world. Invariant: none changes on the way, but by rounding a real."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._errors import UsageError
from ._words import spelled

Array = NDArray[Any]
Place = Callable[[int], str]
"""Says where the value at a position was to go."""


def with_gaps(values: Any, gaps: NDArray[np.bool_] | None) -> Any:
    """A column of a recording, as pandas would hold it."""
    if gaps is None:
        return np.array(values, dtype=object)
    if not gaps.any():
        return values
    if values.dtype.kind == "f":
        return np.where(gaps, np.nan, values)
    return (pd.arrays.BooleanArray if values.dtype.kind == "b" else pd.arrays.IntegerArray)(values, gaps)


def unmasked(values: Any) -> Any:
    """NumPy itself would take the values that lie under a mask."""
    if np.ma.is_masked(values):
        raise UsageError("some values are masked; fill them, or leave them out")
    return values


def dense(values: Array) -> Array:
    """A field of records is copied, unless it is their only one."""
    return np.require(values, requirements=["C", "A"])


def numbers(values: Array, dtype: np.dtype[Any], place: Place) -> Array:
    """The values in another type, which must hold them."""
    if values.dtype == dtype:
        return values
    if values.dtype.kind not in "biuf":
        values = values.astype(object)
        is_number = np.frompyfunc(lambda it: isinstance(it, int | float | np.number | np.bool_), 1, 1)(values)
        refuse(~np.asarray(is_number, dtype=bool), values, "a number", place)
        if dtype.kind != "f":
            low, high = ends(dtype)
            refuse(~((values >= low) & (values <= high)), values, allowed(dtype), place)
    with np.errstate(invalid="ignore", over="ignore"):
        cast = values.astype(dtype)
    wrong = np.isinf(cast) & (abs(values) != np.inf) if dtype.kind == "f" else cast != values
    refuse(wrong, values, allowed(dtype), place)
    return cast


def ends(dtype: np.dtype[Any]) -> tuple[int, int]:
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def allowed(dtype: np.dtype[Any]) -> str:
    if dtype.kind == "f":
        return f"a number that {8 * dtype.itemsize} bits can hold"
    return "true or false" if dtype.kind == "b" else "a whole number from {} to {}".format(*ends(dtype))


def codes(values: Any, variants: list[str], place: Place) -> Array:
    """The position of each name among an enum's variants."""
    known = pd.Index(variants, dtype=object)
    if isinstance(values, pd.Categorical):
        found = np.append(known.get_indexer(values.categories), -1).astype(np.int8)[values.codes]
    else:
        found = known.get_indexer(pd.Index(values.ravel(), dtype=object)).reshape(values.shape)
    refuse(found < 0, values, f"one of {', '.join(variants)}", place)
    return np.asarray(found)


def refuse(wrong: Array, values: Any, expected: str, place: Place) -> None:
    if wrong.any():
        at = np.unravel_index(wrong.argmax(), wrong.shape)
        found = np.asarray(values)[at]
        raise UsageError(f"{place(int(at[0]))}: expected {expected}, found {plain(found)!r}")


def cell(value: Any) -> str | None:
    """As a table's cell would have it."""
    if isinstance(value, list | tuple | dict | np.ndarray):
        return as_json(value)
    return None if pd.isna(value) else spelled(value)


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=lambda it: np.asarray(unmasked(it)).tolist())


def plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
