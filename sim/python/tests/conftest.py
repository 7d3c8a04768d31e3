"""These tests need the package installed, and `cargo build` for the command line that they compare it with."""

import importlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))


class CommandLine:
    def call(self, words):
        return subprocess.run([TARGET / "debug/throng", *words.split()], capture_output=True, text=True, check=False)

    def text(self, words):
        done = self.call(words)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def state_hash(self, words):
        return json.loads(self.text(f"run {words} --json"))["state_hash"]

    def error(self, words):
        return self.call(words).stderr.split("error: ")[1].split("\n\n")[0].strip()


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def cli():
    return CommandLine()


@pytest.fixture(scope="session")
def install(tmp_path_factory):
    """Installs a user's crate, which lies outside the repository, into a folder of its own, and imports it."""

    def install(crate):
        site = tmp_path_factory.mktemp("site")
        environment = os.environ | {"CARGO_TARGET_DIR": str(TARGET), "MATURIN_PEP517_ARGS": "--profile dev"}
        pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, crate]
        subprocess.run(pip, check=True, env=environment)
        sys.path.append(str(site))
        return importlib.import_module(crate.name.replace("-", "_"))

    return install


@pytest.fixture(scope="session")
def zoo(cli, install, tmp_path_factory):
    crate = tmp_path_factory.mktemp("user") / "menagerie"
    cli.text(f"new --python {crate}")
    shutil.copy(Path(__file__).with_name("menagerie") / "lib.rs", crate / "src")
    (crate / "src/main.rs").unlink()
    return install(crate)
