"""The manual's Python runs, and a reader who follows the guide gets what it says."""

import os
import re
import subprocess
from pathlib import Path

import networkx
import pytest
from conftest import ROOT, TARGET

DOCS = ROOT / "docs"


@pytest.fixture(autouse=True)
def without_a_screen(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE)


def run_python(page):
    names = {}
    for code in (code for language, code in blocks(page) if language == "python"):
        exec(code, names)  # noqa: S102
    return names


def test_calibration_of_the_town_finds_the_true_value():
    assert abs(run_python("python.md")["best"].x - 0.35) < 0.04
    assert Path("policies.svg").stat().st_size > 0


def test_mesa_runs_its_side_of_the_comparison():
    assert len(run_python("netlogo-and-mesa.md")["model"].agents) == 100


def patched(source, diff):
    old, new = ("".join(line[1:] for line in diff.splitlines(True) if line[0] != sign) for sign in "+-")
    assert source.count(old) == 1, old
    return source.replace(old, new)


def test_guide_leads_from_a_new_crate_to_a_calibrated_ensemble(cli, install, monkeypatch):
    cli.text("new --python panels")
    monkeypatch.chdir("panels")
    source, library, names = "", Path("src/lib.rs"), {}
    for page in re.findall(r"guide/\w+\.md", (DOCS / "SUMMARY.md").read_text()):
        for language, code in blocks(page):
            if language in ("rust", "diff"):
                source = patched(source, code) if language == "diff" else f"{source}{code}\n"
                library.write_text(source)
            elif language == "sh":
                environment = os.environ | {"CARGO_TARGET_DIR": str(TARGET)}
                script = ["sh", "-ec", code.replace(" --release", "")]
                done = subprocess.run(script, env=environment, capture_output=True, text=True, check=False)
                assert done.returncode == 0 and "warning" not in done.stderr, done.stderr
            elif language == "python":
                exec(code, names)  # noqa: S102
            elif code.startswith("pip install ."):
                install(Path.cwd())
    assert "1 passed" in done.stdout
    assert all(Path(name).stat().st_size > 0 for name in ("curves.svg", "gain.svg", "bands.svg"))


def test_series_of_a_sweep_gives_the_peaks(cli):
    cli.text("sweep epidemic --entities 300 --vary transmit=0.1,0.3 --replicates 2 --series series.parquet")
    names = {}
    exec(next(code for language, code in blocks("experiments.md") if language == "python"), names)  # noqa: S102
    assert names["peaks"][0.3].min() > names["peaks"][0.1].max()


def test_parts_from_metis_are_read(cli):
    networkx.write_edgelist(networkx.connected_caveman_graph(4, 5), "contacts.txt", data=False)
    assert sorted(run_python("clusters.md")["parts"]) == sorted([0, 1, 2, 3] * 5)
    assert cli.state_hash("epidemic --input contacts.txt --parts parts.csv") == cli.state_hash(
        "epidemic --input contacts.txt"
    )


def test_no_page_and_no_example_is_left_out():
    pages = {str(path.relative_to(DOCS)): path.read_text() for path in DOCS.rglob("*.md")}
    assert set(re.findall(r"\((.*\.md)\)", pages["SUMMARY.md"])) == pages.keys() - {"SUMMARY.md"}

    def having(fence):
        return {name for name, text in pages.items() if fence in text and not name.startswith("guide/")}

    doctests = "".join((ROOT / crate / "src/lib.rs").read_text() for crate in ("examples", "kernel/bevy"))
    assert having("```rust") == set(re.findall(r'docs/(.*\.md)"', doctests))
    assert not having("```rust,ignore")
    # The other block of experiments.md is run by sim/models/tests/files/town.rs.
    assert having("```python") == {"python.md", "netlogo-and-mesa.md", "experiments.md", "clusters.md"}
