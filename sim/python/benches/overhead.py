"""What Python adds to a run, and how near reading and writing come to a copy.

Usage: python overhead.py THRONG [ROUNDS], where THRONG is a release build of the command line.
With "arrays" in its place, only reading and writing are timed.
"""

import json
import multiprocessing
import operator
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
import throng

# Short runs, so that both sides of a round meet much the same noise.
STEPS = {
    "epidemic": 100,
    "town": 120,
    "particles": 150,
    "wolf-sheep": 12,
    "flock": 20,
    "lj": 3,
    "schelling": 10,
    "ants": 40,
}
COMPONENTS = [
    ("town", "TownPerson"),
    ("ants", "AntPosition"),
    ("ants", "AntErrand.trail"),
    ("flock", "BirdVelocity"),
    ("particles", "Velocity"),
]

# Seconds, and the state hash.
Sample = tuple[float, str]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def touch_free_memory() -> None:
    """A virtual machine may give idle memory back to its host, which then makes its next use slow by chance."""
    np.ones(2**25)


def from_rust(binary: str, model: str) -> Sample:
    """The process's time, less that of one which starts, hashes and ends in the same way but takes no step.

    That leaves the metrics of all states but the last, which are those that `Run.run` measures.
    """

    def call(steps: int) -> tuple[float, dict[str, str]]:
        words = [binary, "run", model, "--entities=100k", f"--steps={steps}", f"--metrics={os.devnull}", "--json"]
        touch_free_memory()
        start = time.perf_counter()
        report = subprocess.check_output(words, stderr=subprocess.DEVNULL)
        return time.perf_counter() - start, json.loads(report)

    (whole, report), (idle, idle_report) = call(STEPS[model]), call(0)
    return whole - idle + float(idle_report["setup_seconds"]), report["state_hash"]


def in_python(model: str, is_stepwise: bool) -> Sample:
    touch_free_memory()
    start = time.perf_counter()
    run = throng.load(model, entities=100_000, steps=STEPS[model])
    while is_stepwise and not run.finished:
        run.step()
    run.run()
    return time.perf_counter() - start, run.state_hash


def from_python(is_stepwise: bool, model: str) -> Sample:
    """In a new process, as on the other side, so that neither has warm memory, or pages to copy after a fork."""
    with multiprocessing.get_context("spawn").Pool(1, initializer=load_the_rest_of_pandas) as pool:
        return pool.apply(in_python, (model, is_stepwise))


def load_the_rest_of_pandas() -> None:
    pd.DataFrame({"a": [1]})


def take_turns(sides: Sequence[Callable[[str], Sample]], model: str, first: int) -> list[Sample]:
    """Each round starts with another side, so that none always follows the same one."""
    samples = {nth % len(sides): sides[nth % len(sides)](model) for nth in range(first, first + len(sides))}
    return [samples[nth] for nth in range(len(sides))]


def compare_runs(binary: str, rounds: int) -> None:
    print("model, seconds from Rust, and the quartiles of the ratio: for run(), and for a loop over step()")
    for model in STEPS:
        sides = [partial(from_rust, binary), partial(from_python, False), partial(from_python, True)]
        samples = [take_turns(sides, model, first) for first in range(rounds)]
        assert len({state_hash for sample in samples for _, state_hash in sample}) == 1
        rust, *python = ([took for took, _ in side] for side in zip(*samples))
        ratios = [it for side in python for it in statistics.quantiles(np.divide(side, rust).tolist())]
        print(model, f"{statistics.median(rust):.3f}", *(f"{it:.2f}" for it in ratios), sep=", ", flush=True)


def compare_copies(model: str, name: str, rounds: int) -> None:
    """NumPy's `take` and indexed assignment go by a random permutation, which is made beforehand."""
    run, samples = throng.load(model, entities=1_000_000), []
    for _ in range(rounds):
        run.step()
        first = seconds(lambda: run.array(name))
        values = run.array(name)
        new, rows = np.roll(values, 1, axis=0), np.random.default_rng(0).permutation(len(values))
        # NumPy moves a row fastest as a single item.
        items = values.reshape(len(values), -1).view(f"V{values[:1].nbytes}").ravel()
        sample = [
            seconds(values.copy),
            seconds(partial(items.take, rows)),
            seconds(partial(operator.setitem, items.copy(), rows, items)),
            first,
            seconds(partial(run.array, name)),
            seconds(partial(run.frame, name)),
            seconds(partial(run.set_array, name, new)),
        ]
        frame = run.frame(name).apply(np.roll, shift=1)
        samples.append([*sample, seconds(partial(run.set_frame, frame))])
    times = np.array(samples) * 1000
    quartiles = np.quantile(times, [0.25, 0.75], axis=0) / np.median(times, axis=0)
    spread = f"{np.median(quartiles[1] - quartiles[0]):.0%}"
    print(model, name, len(values), *(f"{it:.1f}" for it in np.median(times, axis=0)), spread, sep=", ", flush=True)


def compare_all_copies(rounds: int) -> None:
    print(
        "model, component, entities, ms of NumPy's copy, take and assignment,",
        "ms of array() after a step, array() again, frame(), set_array() and set_frame(), and the usual gap between quartiles",
    )
    for model, name in COMPONENTS:
        compare_copies(model, name, rounds)


def main(binary: str, rounds: str = "15") -> None:
    if binary != "arrays":
        compare_runs(binary, int(rounds))
    compare_all_copies(int(rounds))


if __name__ == "__main__":
    main(*sys.argv[1:])
