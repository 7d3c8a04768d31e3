"""One simulation: starting it, stepping it, forking it, and reading and writing its state."""

import operator
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ._columns import Component, as_array, as_keys, frame_edit, keys_for, refuse_restructuring, sorted_keys, table
from ._errors import UsageError
from ._inputs import File, Inputs
from ._models import models, typed
from ._native import Handle, catalog
from ._progress import progress_bar
from ._values import as_json, dense, numbers, with_gaps
from ._words import assignments, options, settings, spelled


@dataclass(frozen=True)
class Call:
    """What a run was loaded with."""

    model: str
    words: list[str]
    logs: list[str] | None
    inputs: Inputs

    def load(self, earlier: Handle | None) -> "Run":
        words = ["run", *self.inputs.words, *self.words, "--", self.model]
        with self.inputs.named_in_errors():
            return Run(catalog.load(words, self.inputs.is_symmetric, self.logs, earlier, self.inputs.tell), self)


def load(
    model: str,
    /,
    *,
    entities: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    input: Any = None,
    scene: File | pd.DataFrame | None = None,
    checkpoint: File | None = None,
    columns: Sequence[str | int] | None = None,
    input_format: Literal["edges", "adjacency", "matrix"] | None = None,
    event_order: Literal["keys", "random"] | None = None,
    logs: bool | Sequence[str] = False,
    threads: int | None = None,
    parameters: Mapping[str, Any] | None = None,
    **keywords: Any,
) -> "Run":
    """Sets a model up, as `throng run` does, and takes no step yet.

    Args:
        model: Its name, as `models` lists it.
        entities: The population to start with.
        steps: The step at which `Run.run` stops, unless it is told another.
        seed: What all random numbers derive from. It is 0 if not given, or else the checkpoint's.
        input: What the model reads as its input. A network can be a path, a networkx graph, or an array or a
            DataFrame with an edge in each row.
        scene: The entities: the path of a scene or a table, or a DataFrame with one in each row.
        checkpoint: A checkpoint to go on from. Another seed, or parameters that can change, branch it.
        columns: The columns of `input` that hold a network's two nodes, and then what its edges carry.
        input_format: How a file lays a network out.
        event_order: The order in which one entity's events arrive.
        logs: True to keep all the model's logs for `Run.logs`, or the names of the logs and events to keep.
        threads: How many to use. The results are the same. It is one for each core if not given.
        parameters: Parameters by name, for any that is called like one of these arguments.
        **keywords: The model's parameters.
    """
    inputs = Inputs(
        input, scene, columns, resume=checkpoint, input_format=input_format, event_order=event_order, threads=threads
    )
    words = options(entities=entities, steps=steps, seed=seed) + assignments(settings(parameters, keywords))
    names = [] if logs is True else [logs] if isinstance(logs, str) else list(logs or [])
    return Call(model, words, names if logs else None, inputs).load(None)


class Run:
    """A simulation between two steps. `load` gives one.

    Whatever you read from it is a copy, and whatever you write is copied in. Entities come in the order of their
    keys. Several threads may use one run, and then take turns.
    """

    __slots__ = ("__weakref__", "_call", "_components", "_handle", "_lock")

    def __init__(self, handle: Handle, call: Call) -> None:
        self._handle, self._call = handle, call
        self._lock = threading.RLock()
        self._components: dict[str, Component] = {}

    def __repr__(self) -> str:
        return f"<Run of {self.model!r} with seed {self.seed}, at step {self.steps}>"

    def __copy__(self) -> "Run":
        return self.fork()

    def __deepcopy__(self, memo: object) -> "Run":
        return self.fork()

    @property
    def model(self) -> str:
        """The model's name."""
        return self._call.model

    @property
    def steps(self) -> int:
        """How many steps it has taken."""
        return self._handle.clock()[0]

    @property
    def seed(self) -> int:
        """What its random numbers derive from."""
        return self._handle.clock()[2]

    @property
    def parameters(self) -> dict[str, Any]:
        """The present value of each parameter."""
        known = models()[self.model].parameters
        return {name: typed(text, known[name].type) for name, text in self._handle.parameters()}

    @property
    def finished(self) -> bool:
        """Whether it has reached its last step, or the model has nothing left to simulate."""
        return self._handle.is_finished()

    @property
    def state_hash(self) -> str:
        """A hash of its whole state, as the command line prints it."""
        return self._handle.state_hash()

    @property
    def metrics(self) -> pd.DataFrame:
        """A row for each step from 0, or from that of its checkpoint. A row shows what was written at its step."""
        first, columns = self._handle.metrics()
        frame = pd.DataFrame(dict(enumerate(values for _, values in columns)), copy=False)
        frame.columns = pd.Index([name for name, _ in columns])
        return frame.set_axis(pd.RangeIndex(first, first + len(frame), name="step"))

    @property
    def logs(self) -> pd.DataFrame:
        """A row for each entry of the logs and events that `load` was asked to keep, as `--record-events` has."""
        return pd.DataFrame({name: with_gaps(values, gaps) for name, values, gaps in self._handle.logs()})

    def step(self) -> Self:
        """Takes one step, even if it is `finished`, and returns itself."""
        # A generator such as `_changing` would take longer than all the rest of the call.
        with self._lock:
            self._components.clear()
            self._handle.step()
        return self

    def run(self, steps: int | None = None, *, until: int | None = None, progress: bool | None = None) -> Self:
        """Takes steps, and returns itself. It stops sooner if the model has nothing left to simulate.

        Other threads go on meanwhile. Ctrl-C stops it between two steps, from where it can go on.

        Args:
            steps: How many more to take.
            until: The step at which to stop. Without either, that is the one given to `load`, or the model's own.
            progress: Whether to show a bar. By default, a long run has one in a terminal or a notebook.
        """
        if steps is not None and until is not None:
            raise UsageError("give steps or until, and not both")
        if any(it is not None and operator.index(it) < 0 for it in (steps, until)):
            raise UsageError("steps and until cannot be negative")
        now, last, _ = self._handle.clock()
        last = now + int(steps) if steps is not None else until if until is not None else last
        with progress_bar(self.model, "step", progress) as show:
            while not self._advance(last):
                show(self.steps, last)
        return self

    def _advance(self, last: int | None) -> bool:
        with self._changing():
            return self._handle.advance(last)

    def fork(
        self,
        *,
        seed: int | None = None,
        entities: int | None = None,
        parameters: Mapping[str, Any] | None = None,
        **keywords: Any,
    ) -> "Run":
        """Another run, with another seed or other parameters. This one stays as it is.

        Before the first step, it is exactly what `load` would give with those values, but no file is read again.
        After a step or a write, and from a checkpoint, it is a copy that has the same past. It then takes only a
        seed and the parameters that are `changeable`.
        """
        changes = settings(parameters, keywords)
        with self._lock:
            if self._handle.is_as_set_up():
                words = self._call.words + options(entities=entities, seed=seed) + assignments(changes)
                return replace(self._call, words=words).load(self._handle)
            if entities is not None:
                raise UsageError("`entities` cannot change during a run, so fork before the first step or write")
            return Run(self._handle.branch(None if seed is None else spelled(seed), changes), self._call)

    def set_parameters(self, parameters: Mapping[str, Any] | None = None, /, **keywords: Any) -> None:
        """Changes parameters that are `changeable`, from the next step on."""
        with self._changing():
            self._handle.set_parameters(settings(parameters, keywords))

    def save_checkpoint(self, path: File) -> None:
        """Writes all that `load(checkpoint=path)` or `throng run --resume` needs to go on from here."""
        self._handle.save_checkpoint(path)

    @property
    def components(self) -> list[str]:
        """The names that `array` and `frame` take."""
        return self._handle.names()[0]

    def keys(self, component: str | None = None) -> NDArray[np.uint64]:
        """The keys of the entities that have a component, or of all, in rising order."""
        with self._lock:
            return sorted_keys(self._handle, None if component is None else self._component(component).name)

    def array(self, name: str) -> NDArray[Any]:
        """A component such as "Position", or a field such as "Position.x", with a row for each of its `keys`.

        Several fields of one type make the columns. An enum gives the names of its variants.
        """
        with self._lock:
            return self._component(name).array(name)

    def set_array(self, name: str, values: ArrayLike, keys: ArrayLike | None = None) -> None:
        """Writes what `array` reads. Systems see as changed just the entities whose value is now another.

        Args:
            name: A component or a field.
            values: A row for each entity, or one value for all.
            keys: The entities to write to. By default, all that have the component. A Series or a DataFrame needs
                them, unless its index is that of a `frame`.
        """
        chosen = keys_for(values, keys)
        with self._changing():
            part = self._component(name)
            if chosen is None and (strands := part.whole_edit(name, values)):
                return self._handle.write([(part.name, strands)])
            own = part.keys if chosen is None else chosen
            positions, is_own = part.positions(own)
            refuse_restructuring(part, own, ~is_own)
            columns = part.split(name, values.array if isinstance(values, pd.Series) else values, len(own))
            self._handle.write([(part.name, part.edit(columns, positions))])

    def frame(self, *components: str) -> pd.DataFrame:
        """The entities that have all of these components, by key, with the columns of a recording.

        Without names it gives all entities and all components, with missing values where one lacks another.
        """
        with self._lock:
            parts = [(self._component(path), path) for path in components or self.components]
            if not components:
                return table(parts, self.keys())
            keys = parts[0][0].keys
            for part, _ in parts[1:]:
                positions, is_own = part.positions(keys)
                keys = keys if isinstance(positions, slice) else keys[is_own]
            return table(parts, keys)

    def set_frame(self, frame: pd.DataFrame) -> None:
        """Writes some rows and columns of a `frame`: all of them, or none if one is refused.

        The entities are those of its column "entity", or else of its index.
        """
        frame = frame.set_index("entity") if "entity" in frame.columns else frame
        if frame.index.name != "entity":
            raise UsageError('expected the keys in an index or a column that is called "entity"')
        for name in frame.columns[frame.columns.duplicated()]:
            raise UsageError(f"the column `{name}` is given twice")
        keys, owners = as_keys(frame.index), np.array([str(name).partition(".")[0] for name in frame.columns])
        with self._changing():
            parts = [self._component(str(name)) for name in dict.fromkeys(owners)]
            self._handle.write([(it.name, frame_edit(it, frame.loc[:, owners == it.name], keys)) for it in parts])

    @property
    def fields(self) -> list[str]:
        """The names that `field` takes."""
        return self._handle.names()[1]

    def field(self, name: str) -> NDArray[np.float64]:
        """The cells of a field, such as a scent, indexed by [y, x] or [z, y, x]."""
        return self._handle.field(name).reshape(self._handle.field_size(name)[::-1])

    def set_field(self, name: str, values: ArrayLike) -> None:
        """Writes what `field` reads, or one number to all cells."""
        shape, values = tuple(self._handle.field_size(name)[::-1]), as_array(values)
        if values.shape not in (shape, ()):
            raise UsageError(f"expected the shape {shape} for `{name}`, found {values.shape}")
        cells = numbers(np.broadcast_to(values, shape).ravel(), np.dtype(np.float64), lambda _: f"`{name}`")
        with self._changing():
            self._handle.set_field(name, dense(cells))

    @property
    def resources(self) -> list[str]:
        """The names that `resource` takes."""
        return self._handle.names()[2]

    def resource(self, name: str) -> Any:
        """A resource such as "Market", or a part such as "Market.price", as dicts, lists and numbers."""
        return self._handle.resource(name)

    def set_resource(self, name: str, value: Any) -> None:
        """Writes what `resource` reads."""
        with self._changing():
            self._handle.set_resource(name, as_json(value))

    def _component(self, path: str) -> Component:
        name = path.partition(".")[0]
        if name not in self._components:
            self._components[name] = Component(self._handle, name)
        return self._components[name]

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Entities may come, go or move in it."""
        with self._lock:
            try:
                yield
            finally:
                self._components.clear()
