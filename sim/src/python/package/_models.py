"""What the models say about themselves."""

from dataclasses import dataclass
from typing import Any

from ._native import catalog

TYPES: dict[str, type] = {"a whole number": int, "a number": float, "true or false": bool}


@dataclass(frozen=True)
class Parameter:
    """One of a model's parameters."""

    help: str
    """What it means."""
    default: Any
    """Its value if none is given."""
    type: type
    """`int`, `float`, `bool` or `str`."""
    allowed: str
    """What it may be, in words, which also say whether the ends of its range are allowed."""
    low: float | None
    """The lower end of its range, if there is one."""
    high: float | None
    """The upper end."""
    changeable: bool
    """Whether it may change during a run."""


@dataclass(frozen=True)
class Model:
    """What a model simulates, takes and measures."""

    about: str
    """One line on what it simulates."""
    entities: int
    """The population if none is given."""
    steps: int | None
    """The step at which it stops. With None it runs until it is finished."""
    input: str | None
    """What it takes as `input`, if anything."""
    parameters: dict[str, Parameter]
    """Its parameters by name."""
    metrics: list[str]
    """The columns of `Run.metrics`. A `*` stands for groups that only a run can tell."""


def models() -> dict[str, Model]:
    """The models by name, with their parameters' help and ranges."""
    return {facts.pop("name"): model(**facts) for facts in catalog.models()}


def model(parameters: list[dict[str, Any]], **facts: Any) -> Model:
    return Model(parameters={it.pop("name"): parameter(**it) for it in parameters}, **facts)


def parameter(kind: str, default: str, **facts: Any) -> Parameter:
    own = TYPES.get(kind, str)
    return Parameter(default=typed(default, own), type=own, **facts)


def typed(text: str, own: type) -> Any:
    """A parameter's value, from the text that the model shows."""
    if not text:
        return None
    return text == "true" if own is bool else own(text)
