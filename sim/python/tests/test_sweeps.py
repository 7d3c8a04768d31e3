"""`sweep` gives the tables of the command line."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import throng


def read(name):
    return pd.read_csv(name, engine="pyarrow").astype({"seed": "uint64"} if name == "r.csv" else {})


def test_runs_series_and_summary_are_those_of_the_command_line(cli):
    cli.text(
        "sweep epidemic --entities 300 --vary transmit=0.1,0.2 contacts=3:4:1 --set recover=0.5 --replicates 3 --seed 2 "
        "--paired-seeds --quantiles 0.25,0.75 --confidence 0.9 --out r.csv --series s.parquet --summary m.csv --plot p.svg"
    )
    vary = {"transmit": np.array([0.1, 0.2]), "contacts": "3:4:1"}
    same = {"entities": 300, "recover": 0.5, "replicates": 3, "seed": 2, "paired_seeds": True}
    assert throng.sweep("epidemic", vary, **same).equals(read("r.csv"))
    assert throng.sweep("epidemic", vary, **same, returns="series").equals(pd.read_parquet("s.parquet"))
    summary = throng.sweep(
        "epidemic", vary, **same, returns="summary", quantiles=[0.25, 0.75], confidence=0.9, plot="q.svg"
    )
    assert summary.equals(read("m.csv"))
    assert Path("q.svg").read_text() == Path("p.svg").read_text()


@pytest.mark.filterwarnings("ignore:.*label")
def test_design_and_sample_are_those_of_the_command_line(cli):
    Path("d.csv").write_text("home,label,schools_close\n0.25,open,\n0.5,shut,3\n")
    cli.text(
        "sweep town --entities 200 --steps 5 --design d.csv --sample 4 --sampler sobol --vary work=0.1:0.3 --out r.csv"
    )
    runs = throng.sweep(
        "town",
        {"work": (0.1, 0.3)},
        design=read("d.csv").set_index("home"),
        sample=4,
        sampler="sobol",
        entities=200,
        steps=5,
    )
    assert len(runs) == 8 and runs.equals(read("r.csv"))


def test_row_is_repeated_by_a_fork_with_its_seed():
    graph = nx.cycle_graph(100)
    last = throng.sweep("epidemic", {"transmit": [0.5, 0.9]}, input=graph).iloc[-1]
    run = throng.load("epidemic", input=graph).fork(seed=last.seed, transmit=last.transmit).run()
    assert (run.steps, run.metrics.recovered.iloc[-1]) == (last.step, last.recovered)


def test_shards_of_a_checkpoints_branches_merge_to_the_whole():
    throng.load("town", entities=200).run(3).save_checkpoint("day3")
    same = {"vary": {"schools_close": [None, 4]}, "replicates": 2, "checkpoint": "day3", "steps": 6}
    for part in 1, 2:
        assert len(throng.sweep("town", **same, shard=(part, 2), out=f"{part}.csv")) == 2
    assert throng.sweep("town", **same, merge=["1.csv", "2.csv"]).equals(throng.sweep("town", **same))


def test_failed_run_stops_no_other_and_text_stays_text(zoo):
    names = ["step", "=1+1", "NA", "007"]
    with pytest.raises(zoo.Error, match="1 of 4 runs failed, first that with panics_in=step.*lion") as caught:
        zoo.sweep("menagerie", {"panics_in": names}, steps=4)
    assert caught.value.results.panics_in.tolist() == names[1:]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"vary": {"transmit": [0.1, 2]}}, "--vary transmit: `transmit` must be a number from 0 to 1"),
        ({"vary": {"transmit": []}}, "at least one value"),
        ({"vary": {"first": ["a,b"]}}, "cannot hold a comma"),
        ({"replicates": 0}, "at least 1"),
        ({"returns": "all"}, "runs, series, summary"),
    ],
)
def test_mistake_is_refused_before_any_run(given, message):
    with pytest.raises(throng.UsageError, match=message) as caught:
        throng.sweep("epidemic", entities=100, **given)
    assert caught.value.results is None
