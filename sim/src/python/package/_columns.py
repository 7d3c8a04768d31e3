"""One component of a run, as columns in the order of the entities' keys.

If all its values have one size, they travel as arrays, each of which is a *strand* of its records: the same
bytes of each. Any other goes cell by cell.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ._errors import UsageError
from ._native import Handle
from ._values import Array, Place, cell, codes, dense, numbers, unmasked, with_gaps

Cells = list[tuple[int, list[int], list[str | None]]]
Strands = list[tuple[int, int, Array]]
KEY = np.dtype(np.uint64)


@dataclass
class Records:
    """How the values of a component lie in its bytes."""

    types: dict[str, np.dtype[Any]]
    offsets: dict[str, int]
    variants: dict[str, list[str]]

    def as_row(self, names: list[str]) -> np.dtype[Any] | None:
        """The type of some columns as a row of an array, if they are numbers of one type that lie side by side."""
        first, start = self.types[names[0]], self.offsets[names[0]]
        for at, name in enumerate(names):
            if name in self.variants or (self.types[name], self.offsets[name]) != (first, start + at * first.itemsize):
                return None
        return np.dtype((first, (len(names),))) if len(names) > 1 else first

    def strand(self, name: str, values: Array) -> tuple[int, int, Array]:
        """The rows of a dense array, as the bytes from a column on."""
        return self.offsets[name], values.itemsize * math.prod(values.shape[1:]), values.reshape(-1).view(np.uint8)


class Component:
    """It holds only until the run next changes."""

    def __init__(self, handle: Handle, name: str) -> None:
        self.handle, self.name = handle, name
        self.columns, layout = handle.layout(name)
        self.count = handle.count(name)
        self.records = None
        if layout and layout[0]:
            places = dict(zip(self.columns, layout[1]))
            self.records = Records(
                {it: np.dtype(kind if size is None else (kind, (size,))) for it, (kind, _, size, _) in places.items()},
                {it: place[1] for it, place in places.items()},
                {it: place[3] for it, place in places.items() if place[3]},
            )

    @cached_property
    def keys(self) -> Array:
        keys = sorted_keys(self.handle, self.name)
        keys.flags.writeable = False
        return keys

    def columns_under(self, path: str) -> list[str]:
        """Those that are the component or field at `path`, or lie in it."""
        found = [it for it in self.columns if it == path or it.startswith(f"{path}.")]
        if not found:
            hint = f"its columns are: {', '.join(self.columns)}" if self.columns else "`keys` tells who has it"
            raise UsageError(f"there are no values for `{path}`; {hint}")
        return found

    def fetch(self, layout: Records, types: Mapping[str, np.dtype[Any]]) -> dict[str, Array]:
        """An array of each type, of the bytes from its column on."""
        arrays = {name: np.empty(self.count, dtype) for name, dtype in types.items()}
        self.handle.read_strands(self.name, [layout.strand(*it) for it in arrays.items()])
        return arrays

    def read(self, names: list[str]) -> dict[str, Any]:
        """Some columns as pandas would hold them."""
        if self.records is None:
            cells = self.handle.cells(self.name, self.keys)
            return {name: with_gaps(values, gaps) for name, values, gaps in cells if name in names}
        columns = dict[str, Any]()
        for name, values in self.fetch(self.records, {it: self.records.types[it] for it in names}).items():
            variants = self.records.variants.get(name)
            if values.ndim > 1:
                columns[name] = pd.Series(named(values, variants).tolist(), dtype=object).to_numpy()
            else:
                columns[name] = pd.Categorical.from_codes(values, pd.Index(variants)) if variants else values
        return columns

    def array(self, path: str) -> Array:
        names = self.columns_under(path)
        if self.records is None:
            columns = self.read(names)
            parts = [as_array(columns[name]) for name in names]
        elif (row := self.records.as_row(names)) is not None:
            return self.fetch(self.records, {names[0]: row})[names[0]]
        else:
            arrays = self.fetch(self.records, {name: self.records.types[name] for name in names})
            parts = [named(arrays[name], self.records.variants.get(name)) for name in names]
        if not are_alike(parts):
            raise UsageError(f"the fields of `{path}` differ in type, so name one or take a frame: {', '.join(names)}")
        return dense(parts[0]) if len(parts) == 1 else np.stack(parts, axis=1)

    def whole_edit(self, path: str, values: Any) -> Strands:
        """What `Handle.write` takes, if the values are like the `array` of `path` in shape and type. Else nothing."""
        names = self.columns_under(path)
        if self.records is None or not isinstance(values, np.ndarray) or (row := self.records.as_row(names)) is None:
            return []
        if (values.dtype, values.shape) != (row.base, (self.count, *row.shape)):
            return []
        return [self.records.strand(names[0], np.ascontiguousarray(unmasked(values)))]

    def split(self, path: str, values: Any, count: int) -> dict[str, Any]:
        """The columns of an array like that of `path` for so many entities, or of one value for all."""
        names = self.columns_under(path)
        if isinstance(values, pd.Categorical) and (len(names), len(values)) == (1, count):
            return {names[0]: values}
        if isinstance(values, pd.DataFrame):
            if sorted(map(str, values.columns)) != sorted(names):
                raise UsageError(f"expected the columns {', '.join(names)}")
            return {name: values[name].array for name in names}
        values = as_array(values)
        inner = () if self.records is None else self.records.types[names[0]].shape
        shape = (count, *([len(names)] if len(names) > 1 else []), *inner)
        if values.shape not in (shape, shape[1:], ()):
            raise UsageError(f"expected the shape {shape} for `{path}`, or {shape[1:]} for all, found {values.shape}")
        values = np.broadcast_to(values, shape)
        return {name: values[:, at] for at, name in enumerate(names)} if len(names) > 1 else {names[0]: values}

    def positions(self, keys: Array) -> tuple[Array | slice, Array]:
        """Where each key of a dense array is among its own, and whether it is."""
        # The index of a frame that was just read lies in the same memory.
        if (keys.ctypes.data, len(keys)) == (self.keys.ctypes.data, self.count) or np.array_equal(keys, self.keys):
            return slice(None), np.ones(len(keys), dtype=bool)
        if not (index := pd.Index(keys, copy=False)).is_unique:
            raise UsageError(f"the key {index[index.duplicated()][0]} is given twice")
        positions = np.searchsorted(self.keys, keys)
        is_own = positions < len(self.keys)
        is_own[is_own] = self.keys[positions[is_own]] == keys[is_own]
        return positions[is_own], is_own

    def edit(self, columns: Mapping[str, Any], positions: Array | slice) -> Strands | Cells:
        """What `Handle.write` takes to give the entities at some positions these values."""
        keys = self.keys[positions]
        if self.records is None:
            return self.changed_cells(columns, keys)
        types, strands = {name: self.records.types[name] for name in columns}, Strands()
        present = {} if isinstance(positions, slice) else self.fetch(self.records, types)
        for name, values in columns.items():
            place, dtype = place_of(name, keys), types[name]
            if dtype.shape and values.ndim == 1:
                values = np.array(list(values)).reshape(len(keys), *dtype.shape)
            if variants := self.records.variants.get(name):
                new = codes(values if isinstance(values, pd.Categorical) else as_array(values), variants, place)
            else:
                new = numbers(as_array(values), dtype.base, place)
            if present:
                present[name][positions] = new
            strands.append(self.records.strand(name, np.ascontiguousarray(present.get(name, new), dtype.base)))
        return strands

    def changed_cells(self, columns: Mapping[str, Any], keys: Array) -> Cells:
        present = {name: with_gaps(values, gaps) for name, values, gaps in self.handle.cells(self.name, keys)}
        edit: Cells = []
        for name, values in columns.items():
            new = [cell(value) for value in values]
            changed = [at for at, old in enumerate(present[name]) if new[at] != cell(old)]
            edit.append((self.columns.index(name), keys[changed].tolist(), [new[at] for at in changed]))
        return edit


def sorted_keys(handle: Handle, component: str | None) -> Array:
    keys = np.empty(handle.count(component), KEY)
    handle.read_keys(component, keys)
    return keys


def as_keys(keys: Any) -> Array:
    if np.asarray(keys).dtype == bool:
        raise UsageError("expected keys, found a mask; index `keys()` with it")
    return np.ascontiguousarray(numbers(as_array(keys).ravel(), KEY, lambda _: "a key"))


def keys_for(values: Any, keys: Any) -> Array | None:
    """Whom `values` are for, if not for everybody. The index of a Series counts only if it is known to hold keys."""
    given = None if keys is None else as_keys(keys)
    if not isinstance(values, pd.Series | pd.DataFrame):
        return given
    own = as_keys(values.index) if values.index.name == "entity" else given
    if own is None:
        raise UsageError('expected the keys in an index that is called "entity", or as `keys`')
    if given is not None and not np.array_equal(own, given):
        raise UsageError("the index of the values has other keys than `keys`, or another order")
    if len(own) != len(values):
        raise UsageError(f"expected a row for each of {len(own)} keys, found {len(values)}")
    return own


def place_of(column: str, keys: Array) -> Place:
    return lambda at: f"entity with key {keys[at]}: `{column}`"


def named(values: Array, variants: list[str] | None) -> Array:
    return np.array(variants, dtype=object)[values] if variants else values


def are_alike(parts: list[Array]) -> bool:
    return len({(part.dtype, part.shape) for part in parts}) == 1


def as_array(values: Any) -> Array:
    """NumPy would round whole numbers to reals if some were missing, or if a list mixed large ones with small."""
    if isinstance(values, pd.Series | pd.Index):
        values = values.array
    if isinstance(values, pd.arrays.IntegerArray | pd.arrays.BooleanArray) and values.isna().any():
        return np.where(values.isna(), np.array(None), values.to_numpy(dtype=object))
    return np.array(values, dtype=object) if isinstance(values, list | tuple) else np.asarray(unmasked(values))


def table(parts: list[tuple[Component, str]], keys: Array) -> pd.DataFrame:
    """A row for each key, with the columns under a path of each part. Those of a part that it lacks are missing."""
    columns = dict[str, Any]()
    for part, path in parts:
        positions, is_own = part.positions(keys)
        if not part.columns and path == part.name:
            columns[part.name] = is_own
            continue
        own = part.read(part.columns_under(path))
        if isinstance(positions, slice):
            columns |= own
            continue
        rows = np.full(len(keys), -1)
        rows[is_own] = positions
        for name, values in own.items():
            if not is_own.all() and isinstance(values, np.ndarray) and values.dtype.kind in "biu":
                values = pd.array(values)
            columns[name] = pd.api.extensions.take(values, rows, allow_fill=True)
    return pd.DataFrame(columns, index=pd.Index(keys, name="entity", copy=False), copy=False)


def frame_edit(part: Component, frame: pd.DataFrame, keys: Array) -> Strands | Cells:
    """The inverse of `table`, for the columns of one component."""
    positions, is_own = part.positions(keys)
    if not part.columns and list(frame.columns) == [part.name]:
        refuse_restructuring(part, keys, frame[part.name].to_numpy(dtype=bool) != is_own)
        return []
    for name in frame.columns:
        if name not in part.columns:
            raise UsageError(f"there is no column `{name}`; those of `{part.name}` are: {', '.join(part.columns)}")
    if not is_own.all():
        refuse_strangers(part, keys[~is_own])
        refuse_restructuring(part, keys[~is_own], frame[~is_own].notna().any(axis=1).to_numpy())
        frame = frame[is_own]
    return part.edit({name: frame[name].array for name in frame.columns}, positions)


def refuse_restructuring(part: Component, keys: Array, wrong: Array) -> None:
    if wrong.any():
        refuse_strangers(part, keys[wrong])
        raise UsageError(
            f"entity with key {keys[wrong.argmax()]}: a write changes values, and cannot add or remove `{part.name}`"
        )


def refuse_strangers(part: Component, keys: Array) -> None:
    for key in keys[~np.isin(keys, sorted_keys(part.handle, None))]:
        raise UsageError(f"no entity has the key {key}")
