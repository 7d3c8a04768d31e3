"""What Python adds to a run, and how near reading and writing come to a copy.

Usage: python overhead.py THRONG [ROUNDS], where THRONG is a release build of the command line.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import throng

STEPS = {
    "epidemic": 100,
    "town": 120,
    "particles": 300,
    "wolf-sheep": 40,
    "flock": 40,
    "lj": 20,
    "schelling": 20,
    "ants": 100,
}
# Each side starts a process, so that neither has warm memory, and each measures the metrics of every step.
IN_PYTHON = """
import sys, time, pandas, throng
pandas.DataFrame({"loads": ["the rest of pandas"]})
start = time.perf_counter()
run = throng.load(sys.argv[1], entities=100_000, steps=int(sys.argv[2]))
if sys.argv[3] == "run":
    run.run()
else:
    while not run.finished:
        run.step()
run.metrics
print(time.perf_counter() - start, run.state_hash)
"""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def from_rust(binary: str, model: str) -> tuple[float, str]:
    """The process's time, less that of one which starts, hashes and ends in the same way but takes no step."""

    def call(steps: int) -> tuple[float, dict[str, str]]:
        words = [binary, "run", model, "--entities=100k", f"--steps={steps}", f"--metrics={os.devnull}", "--json"]
        start = time.perf_counter()
        report = subprocess.check_output(words, stderr=subprocess.DEVNULL)
        return time.perf_counter() - start, json.loads(report)

    (whole, report), (idle, idle_report) = call(STEPS[model]), call(0)
    return whole - idle + float(idle_report["setup_seconds"]), report["state_hash"]


def from_python(model: str, way: str) -> tuple[float, str]:
    words = [sys.executable, "-W", "ignore", "-c", IN_PYTHON, model, str(STEPS[model]), way]
    took, state_hash = subprocess.check_output(words, text=True).split()
    return float(took), state_hash


def compare_runs(binary: str, rounds: int) -> None:
    print("model, seconds from Rust, ratio of run(), ratio of a loop over step()")
    for model in STEPS:
        samples = [
            (from_rust(binary, model), from_python(model, "run"), from_python(model, "step")) for _ in range(rounds)
        ]
        assert len({state_hash for sample in samples for _, state_hash in sample}) == 1
        rust, whole, stepwise = (statistics.median(took for took, _ in side) for side in zip(*samples))
        print(f"{model}, {rust:.3f}, {whole / rust:.2f}, {stepwise / rust:.2f}", flush=True)


def compare_copies(model: str, name: str, rounds: int) -> None:
    run, samples = throng.load(model, entities=1_000_000), []
    for _ in range(rounds):
        run.step()
        first = seconds(lambda: run.array(name))
        values = run.array(name)
        new = np.roll(values, 1, axis=0)
        times = [seconds(values.copy), first, seconds(lambda: run.array(name)), seconds(lambda: run.frame(name))]
        samples.append([*times, seconds(partial(run.set_array, name, new))])
    print(
        model,
        name,
        len(values),
        *(f"{1000 * statistics.median(side):.1f}" for side in zip(*samples)),
        sep=", ",
        flush=True,
    )


def main(binary: str, rounds: str = "9") -> None:
    compare_runs(binary, int(rounds))
    print(
        "model, component, entities, and ms of: NumPy's copy, array() after a step, array() again, frame(), set_array()"
    )
    for model, name in (
        ("town", "TownPerson"),
        ("ants", "AntPosition"),
        ("flock", "BirdVelocity"),
        ("particles", "Velocity"),
    ):
        compare_copies(model, name, int(rounds))


if __name__ == "__main__":
    main(*sys.argv[1:])
