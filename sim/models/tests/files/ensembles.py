"""The summary of a sweep, worked out again from its series."""

import json

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

# scipy.stats.t.ppf(0.975, 8)
STUDENT = 2.306004135204166

series = pd.read_parquet("s.parquet")
assert series.equals(pd.read_csv("s.csv", dtype={"seed": "uint64"}))
metadata = pq.read_metadata("s.parquet").metadata
assert (metadata[b"model"], metadata[b"seed"]) == (b"epidemic", b"3")
assert json.loads(metadata[b"parameters"])["recover"] == "0.25"
assert json.loads(metadata[b"sweep"])["varied"] == ["transmit", "contacts"]

varied = ["transmit", "contacts"]
for (*values, metric), rows in pd.read_csv("summary.csv").groupby([*varied, "metric"]):
    wide = series.pivot(
        index="step", columns=[*varied, "replicate"], values=metric
    ).ffill()
    own = wide[tuple(values)]
    difference = own - wide[(0.05, 2)]
    half = STUDENT * difference.sem(axis=1)
    expected = {
        "mean": own.mean(axis=1),
        "sd": own.std(axis=1),
        "p5": own.quantile(0.05, axis=1),
        "p50": own.median(axis=1),
        "p95": own.quantile(0.95, axis=1),
        "difference_sd": difference.std(axis=1),
        "difference_low": difference.mean(axis=1) - half,
        "difference_high": difference.mean(axis=1) + half,
    }
    for name, numbers in expected.items():
        np.testing.assert_allclose(
            rows[name], numbers, rtol=1e-9, atol=1e-9, err_msg=name
        )
