"""Many runs at once, as `throng sweep` does them."""

import csv
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import pyarrow.csv

from ._errors import Error, UsageError
from ._inputs import File, Inputs, with_index
from ._models import models
from ._native import catalog, unguarded
from ._progress import progress_bar
from ._words import assignments, listed, options, settings, spelled

OUTPUTS = {"runs": ("out", "csv"), "series": ("series", "parquet"), "summary": ("summary", "csv")}


def sweep(
    model: str,
    /,
    vary: Mapping[str, Any] | None = None,
    *,
    replicates: int = 1,
    paired_seeds: bool = False,
    design: File | pd.DataFrame | None = None,
    sample: int | None = None,
    sampler: Literal["latin-hypercube", "sobol"] | None = None,
    returns: Literal["runs", "series", "summary"] = "runs",
    quantiles: Sequence[float] | None = None,
    confidence: float | None = None,
    out: File | None = None,
    series: File | None = None,
    summary: File | None = None,
    plot: File | None = None,
    shard: tuple[int, int] | None = None,
    merge: Sequence[File] = (),
    entities: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    input: Any = None,
    scene: File | pd.DataFrame | None = None,
    checkpoint: File | None = None,
    columns: Sequence[str | int] | None = None,
    input_format: Literal["edges", "adjacency", "matrix"] | None = None,
    event_order: Literal["keys", "random"] | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    parameters: Mapping[str, Any] | None = None,
    **keywords: Any,
) -> pd.DataFrame:
    """Runs a model for every combination of some values, on all cores, as `throng sweep` does.

    A run that fails stops no other. The `Error` that follows has the rest as its `results`.
    The arguments from `entities` on are those of `load` and `Run.run`, and hold for all runs.

    Args:
        model: Its name, as `models` lists it.
        vary: The values to try for some parameters, `entities` or `steps`: each a list, an array, or text such as
            "0.1:0.5:0.1". With `sample`, a tuple of two numbers is a range to draw from.
        replicates: How many runs each combination gets, each with its own seed.
        paired_seeds: Gives a replicate the same seed in every combination, so that their differences show clearly.
        design: A table of combinations, with one in each row: a DataFrame, or the path of a CSV file.
        sample: How many combinations to draw from the ranges.
        sampler: How to spread them.
        returns: "runs" has a row for each run with its last metrics, and "series" one for each run and step.
            "summary" has each metric's mean and quantiles for each combination and step.
        quantiles: Those of the summary and the plot. By default they are 0.05, 0.5 and 0.95.
        confidence: The level of the intervals of paired differences. By default it is 0.95.
        out: A CSV file that keeps each run as it ends. Those that it has already are not done again.
        series: A Parquet or CSV file for the series.
        summary: A CSV file for the summary.
        plot: An SVG file for each metric's bands.
        shard: (i, n) does only part i of n, into `out`.
        merge: The tables of all shards, from which the runs are then taken.
    """
    if returns not in OUTPUTS:
        raise UsageError(f"returns must be one of {', '.join(OUTPUTS)}, not {returns!r}")
    if shard and returns == "summary":
        raise UsageError("a summary needs all runs, so ask for it when you merge the shards")
    inputs = Inputs(
        input, scene, columns, resume=checkpoint, input_format=input_format, event_order=event_order, threads=threads
    )
    if isinstance(design, pd.DataFrame):
        design = write_design(with_index(design), inputs.path("design", "csv"))
    files = {"out": out, "series": series, "summary": summary, "plot": plot}
    option, ending = OUTPUTS[returns]
    result = files[option] = Path(files[option] or inputs.path(returns, ending))

    words = ["sweep", *inputs.words, *options(entities=entities, steps=steps, seed=seed, **files)]
    words += options(replicates=replicates, design=design, sample=sample, sampler=sampler, confidence=confidence)
    words += options(quantiles=None if quantiles is None else listed(quantiles))
    words += options(shard=shard and "{}/{}".format(*shard)) + ["--paired-seeds"] * paired_seeds
    words += [f"--merge={spelled(part)}" for part in merge] + assignments(settings(parameters, keywords))
    words += assignments([(name, values_of(it, sample)) for name, it in (vary or {}).items()], "vary")

    before = written_at(result)
    try:
        with inputs.named_in_errors(), progress_bar(model, "run", progress) as show:
            catalog.sweep([*words, "--", model], inputs.is_symmetric, inputs.tell, show)
    except Error as error:
        if written_at(result) != before and result.stat().st_size:
            error.results = read(result, model)
        raise
    return read(result, model)


def values_of(values: Any, sample: int | None) -> str:
    is_range = sample is not None and isinstance(values, tuple) and len(values) == 2
    return ":".join(map(spelled, values)) if is_range else listed(values)


def write_design(design: pd.DataFrame, path: Path) -> Path:
    cells = design.astype(object).where(design.notna(), None)
    cells.map(spelled).to_csv(path, index=False)
    return path


def written_at(path: Path) -> int | None:
    return os.stat(path).st_mtime_ns if path.is_file() else None


def read(path: Path, model: str) -> pd.DataFrame:
    if path.suffix.lower() == ".parquet":
        return pd.read_parquet(path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        header = next(csv.reader(file))
    varied = header[: header.index("replicate" if "replicate" in header else "step")]
    texts = [name for name, it in models()[model].parameters.items() if it.type is str and name in varied]
    # pandas' own reader takes the text NA for a gap, and in some versions rounds the last digit of a real.
    types = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(texts, pyarrow.string()) | {"seed": pyarrow.uint64()})
    parsing = pyarrow.csv.ParseOptions(newlines_in_values=True)
    frame: pd.DataFrame = pyarrow.csv.read_csv(path, parse_options=parsing, convert_options=types).to_pandas()
    return frame.assign(**{name: frame[name].map(unguarded) for name in texts}).rename(columns=unguarded)
