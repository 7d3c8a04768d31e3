"""DataFrames, graphs and arrays as the files that a run starts from.

They pass through Parquet, so that they are read by the same rules and refused in the same words as any file.
"""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._errors import Error, UsageError, warn
from ._values import unmasked
from ._words import listed, options

File = str | os.PathLike[str]
ENDS = ["source", "target"]
AS_EDGES = (
    "an array or a DataFrame is read as edges: a row for each, with its two nodes and the numbers that it carries. "
    "Make a networkx graph of a matrix"
)


class Inputs:
    """The options that start a run, with the temporary files that they name."""

    def __init__(
        self, input: Any, scene: File | pd.DataFrame | None, columns: Sequence[str | int] | None, **others: Any
    ) -> None:
        self.folder: Path | None = None
        self.names: dict[str, str] = {}
        self.told: set[str] = set()
        self.is_symmetric = is_graph(input) and not input.is_directed()
        if isinstance(scene, pd.DataFrame):
            scene = self.write("scene", scene)
        elif not isinstance(scene, str | os.PathLike | None):
            raise TypeError(f"scene must be a path or a DataFrame, not {type(scene).__name__}")
        if not isinstance(input, str | os.PathLike | None):
            if others["input_format"] not in (None, "edges"):
                raise UsageError(AS_EDGES)
            input = self.write("input", edge_table(input))
        self.words = options(input=input, scene=scene, columns=None if columns is None else listed(columns), **others)

    def path(self, name: str, ending: str) -> Path:
        """A file that lives as long as this does, and that messages call `<name>`."""
        if self.folder is None:
            self.folder = Path(tempfile.mkdtemp(prefix="throng-"))
            weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        path = self.folder / f"{name}.{ending}"
        self.names[str(path)] = f"<{name}>"
        return path

    def write(self, name: str, table: pd.DataFrame) -> Path:
        path = self.path(name, "parquet")
        with_index(table).rename(columns=str).to_parquet(path, index=False)
        return path

    def reworded(self, message: str) -> str:
        for path, name in self.names.items():
            message = message.replace(path, name)
        return message

    def tell(self, note: str) -> None:
        """Most runs have the same to say, but for a count at its start, and it is told once."""
        if (gist := note.lstrip("0123456789")) not in self.told:
            self.told.add(gist)
            warn(self.reworded(note))

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except Error as error:
            error.args = (self.reworded(str(error)),)
            raise


def is_graph(network: Any) -> bool:
    return hasattr(network, "is_directed") and hasattr(network, "edges")


def with_index(table: pd.DataFrame) -> pd.DataFrame:
    """The levels of its index that have a name become its first columns."""
    levels = [at for at, name in enumerate(table.index.names) if name is not None and name not in table.columns]
    return table.reset_index(levels) if levels else table


def edge_table(network: Any) -> pd.DataFrame:
    if is_graph(network):
        return graph_table(network)
    if isinstance(network, pd.DataFrame):
        if len(network) > 2 and network.index.equals(network.columns):
            raise UsageError(f"{AS_EDGES}, which this seems to be")
        return network
    edges = np.asarray(unmasked(network))
    if edges.ndim != 2 or not 2 <= edges.shape[1] <= 4 or 2 < len(edges) == edges.shape[1]:
        raise UsageError(
            f"{AS_EDGES}. This has the shape {edges.shape}; if it does list edges, name its columns in a DataFrame"
        )
    return pd.DataFrame(edges, columns=[*ENDS, "third", "fourth"][: edges.shape[1]])


def graph_table(graph: Any) -> pd.DataFrame:
    """A node without edges gets one to itself, which names it and is then dropped."""
    ids = {node: str(node) for node in graph}
    if len(set(ids.values())) < len(ids):
        twice = pd.Series(list(ids.values())).mode()[0]
        raise UsageError(f"two of the graph's nodes would both be called {twice!r}")
    edges = list(graph.edges(data=True))
    numbers = pd.DataFrame([data for _, _, data in edges]).select_dtypes("number").drop(columns=ENDS, errors="ignore")
    ends = [(ids[a], ids[b]) for a, b, _ in edges] + [(ids[it], ids[it]) for it, degree in graph.degree if not degree]
    table = pd.DataFrame(ends, columns=ENDS).join(numbers.reindex(range(len(ends)), fill_value=1))
    # It goes into the file, by whose bytes a sweep knows its input.
    table.attrs["directed"] = graph.is_directed()
    return table
