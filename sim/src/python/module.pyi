"""The types of the module that `throng_sim::python_module!` makes. `help` shows what each name is for."""

import builtins
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

__all__ = ["Error", "Model", "Note", "Parameter", "Run", "UsageError", "load", "models", "sweep"]

_File: TypeAlias = str | os.PathLike[str]

class Error(Exception):
    results: pd.DataFrame | None

class UsageError(Error, ValueError): ...
class Note(UserWarning): ...

@dataclass(frozen=True)
class Parameter:
    help: str
    default: Any
    type: builtins.type
    allowed: str
    low: float | None
    high: float | None
    changeable: bool

@dataclass(frozen=True)
class Model:
    about: str
    entities: int
    steps: int | None
    input: str | None
    parameters: dict[str, Parameter]
    metrics: list[str]

def models() -> dict[str, Model]: ...
def load(
    model: str,
    /,
    *,
    entities: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    input: Any = None,
    scene: _File | pd.DataFrame | None = None,
    checkpoint: _File | None = None,
    columns: Sequence[str | int] | None = None,
    input_format: Literal["edges", "adjacency", "matrix"] | None = None,
    event_order: Literal["keys", "random"] | None = None,
    logs: bool | Sequence[str] = False,
    threads: int | None = None,
    parameters: Mapping[str, Any] | None = None,
    **keywords: Any,
) -> Run: ...

class Run:
    __slots__ = ("__weakref__", "_call", "_components", "_handle", "_lock")
    def __copy__(self) -> Run: ...
    def __deepcopy__(self, memo: object) -> Run: ...
    @property
    def model(self) -> str: ...
    @property
    def steps(self) -> int: ...
    @property
    def seed(self) -> int: ...
    @property
    def parameters(self) -> dict[str, Any]: ...
    @property
    def finished(self) -> bool: ...
    @property
    def state_hash(self) -> str: ...
    @property
    def metrics(self) -> pd.DataFrame: ...
    @property
    def logs(self) -> pd.DataFrame: ...
    def step(self) -> Self: ...
    def run(self, steps: int | None = None, *, until: int | None = None, progress: bool | None = None) -> Self: ...
    def fork(
        self,
        *,
        seed: int | None = None,
        entities: int | None = None,
        parameters: Mapping[str, Any] | None = None,
        **keywords: Any,
    ) -> Run: ...
    def set_parameters(self, parameters: Mapping[str, Any] | None = None, /, **keywords: Any) -> None: ...
    def save_checkpoint(self, path: _File) -> None: ...
    @property
    def components(self) -> list[str]: ...
    def keys(self, component: str | None = None) -> NDArray[np.uint64]: ...
    def array(self, name: str) -> NDArray[Any]: ...
    def set_array(self, name: str, values: ArrayLike, keys: ArrayLike | None = None) -> None: ...
    def frame(self, *components: str) -> pd.DataFrame: ...
    def set_frame(self, frame: pd.DataFrame) -> None: ...
    @property
    def fields(self) -> list[str]: ...
    def field(self, name: str) -> NDArray[np.float64]: ...
    def set_field(self, name: str, values: ArrayLike) -> None: ...
    @property
    def resources(self) -> list[str]: ...
    def resource(self, name: str) -> Any: ...
    def set_resource(self, name: str, value: Any) -> None: ...

def sweep(
    model: str,
    /,
    vary: Mapping[str, Any] | None = None,
    *,
    replicates: int = 1,
    paired_seeds: bool = False,
    design: _File | pd.DataFrame | None = None,
    sample: int | None = None,
    sampler: Literal["latin-hypercube", "sobol"] | None = None,
    returns: Literal["runs", "series", "summary"] = "runs",
    quantiles: Sequence[float] | None = None,
    confidence: float | None = None,
    out: _File | None = None,
    series: _File | None = None,
    summary: _File | None = None,
    plot: _File | None = None,
    shard: tuple[int, int] | None = None,
    merge: Sequence[_File] = (),
    entities: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    input: Any = None,
    scene: _File | pd.DataFrame | None = None,
    checkpoint: _File | None = None,
    columns: Sequence[str | int] | None = None,
    input_format: Literal["edges", "adjacency", "matrix"] | None = None,
    event_order: Literal["keys", "random"] | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    parameters: Mapping[str, Any] | None = None,
    **keywords: Any,
) -> pd.DataFrame: ...
