"""Compares one run of wolf-sheep as recorded in r.parquet, r.csv and r.xyz."""

import json

import ase.io
import pandas as pd
import pyarrow.parquet as pq

table = pq.read_table("r.parquet")
metadata = table.schema.metadata
assert (metadata[b"model"], metadata[b"seed"]) == (b"wolf-sheep", b"9")
assert json.loads(metadata[b"parameters"])["regrowth"] == "7"
assert pq.read_metadata("r.parquet/part-00000000.parquet").metadata[b"version"]

rows = pd.read_parquet("r.parquet")
assert list(rows["step"].unique()) == [0, 1, 2, 3, 4, 5]
assert rows["entity"].max() >= 2**63, "a newborn's key must keep all its 64 bits"
assert not rows.duplicated(["step", "entity"]).any()
assert rows["Energy"].isna().equals(~(rows["Sheep"] | rows["Wolf"]))
assert rows.equals(pd.read_csv("r.csv", float_precision="round_trip"))

frames = list(ase.io.iread("r.xyz"))
for frame, (step, expected) in zip(frames, rows.groupby("step"), strict=True):
    assert frame.info["step"] == step
    assert list(frame.pbc) == [True, True, False]
    assert [int(key) for key in frame.arrays["entity"]] == list(expected["entity"])
    assert list(frame.positions[:, 1]) == list(expected["GridPosition.y"])
    assert list(frame.arrays["Wolf"]) == list(expected["Wolf"])
