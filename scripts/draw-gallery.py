"""Draws the pictures of docs/gallery.md from the commands on that page. It needs matplotlib and the package `throng`."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import throng
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from numpy.typing import NDArray

DOCS = Path(__file__).resolve().parents[1] / "docs"
PASTURE = LinearSegmentedColormap.from_list("pasture", ["#5aa55a", "#8a6a42"])


def scatter(axes: Axes, places: NDArray[Any], **style: Any) -> None:
    axes.scatter(places[:, 0], places[:, 1], **style)


def curves(run: throng.Run, axes: Axes) -> None:
    cases = run.metrics.filter(like="cases.")
    (run.metrics if cases.empty else cases).plot(ax=axes)
    axes.spines[["top", "right"]].set_visible(False)


def wolves_and_sheep(run: throng.Run, axes: Axes) -> None:
    grass = run.frame("GridPosition", "Grass").set_axis(["x", "y", "wait"], axis=1)
    axes.imshow(grass.pivot(index="y", columns="x", values="wait"), cmap=PASTURE, origin="lower")
    for kind, colour in ("Sheep", "white"), ("Wolf", "black"):
        scatter(axes, run.frame("GridPosition", kind).to_numpy(), s=8, c=colour, linewidths=0)


def residents(run: throng.Run, axes: Axes) -> None:
    scatter(
        axes,
        run.array("SchellingPosition"),
        c=run.array("SchellingResident.group"),
        s=9,
        marker="s",
        cmap="coolwarm",
        linewidths=0,
    )


def trails(run: throng.Run, axes: Axes) -> None:
    axes.imshow(np.sqrt(run.field("Scent")), cmap="YlOrBr", origin="lower")
    axes.contourf(run.field("Food") > 0, levels=[0.5, 1], colors="seagreen")
    scatter(axes, run.array("AntPosition") - 0.5, s=0.7, c="black", linewidths=0)


def birds(run: throng.Run, axes: Axes) -> None:
    east, north = run.array("BirdVelocity").T
    axes.quiver(*run.array("BirdPosition").T, east, north, np.arctan2(north, east), cmap="hsv", scale=30, width=0.005)


def fountain(run: throng.Run, axes: Axes) -> None:
    scatter(axes, run.array("Position"), c=run.array("Age"), s=1.5, linewidths=0)


def atoms(run: throng.Run, axes: Axes) -> None:
    places, speeds = run.array("AtomPosition"), np.linalg.norm(run.array("AtomVelocity"), axis=1)
    slab = places[:, 2] < 1.2
    scatter(axes, places[slab], c=speeds[slab], s=190, cmap="plasma", edgecolors="white")


VIEWS: dict[str, Callable[[throng.Run, Axes], None]] = {
    "wolf-sheep": wolves_and_sheep,
    "schelling": residents,
    "ants": trails,
    "flock": birds,
    "particles": fountain,
    "lj": atoms,
}

for model, words in re.findall(r"^throng run (\S+)(.*)", (DOCS / "gallery.md").read_text(), re.MULTILINE):
    options: dict[str, Any] = dict(re.findall(r"--(?:set )?(\w+)[ =](\S+)", words))
    is_square = model in VIEWS and model != "particles"
    figure, axes = plt.subplots(figsize=(4.2, 4.2) if is_square else (6.4, 3.2), layout="constrained")
    VIEWS.get(model, curves)(throng.load(model, **options).run(), axes)
    if model in VIEWS:
        axes.set_aspect("equal")
        axes.set_axis_off()
    figure.savefig(DOCS / "gallery" / f"{model}.png", dpi=100)
