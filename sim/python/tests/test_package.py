"""A user's own module, the stubs, and the manual."""

import inspect
import json
import os
import subprocess
import sys
from pathlib import Path

import throng
from conftest import ROOT, TARGET


def test_new_crate_is_the_same_module_and_still_a_program(cli, install):
    cli.text("new --python my-economy")
    module = install(Path("my-economy").resolve())
    package = Path(module.__file__).parent
    assert module.__all__ == throng.__all__
    assert (package / "py.typed").exists()
    assert (package / "__init__.pyi").read_text() == (ROOT / "sim/python/throng.pyi").read_text()
    run = module.load("wealth", entities=100).fork(coins=3).run(20)
    assert run.array("Wallet.coins").sum() == 300

    call = ["cargo", "run", "-q", "--", "run", "--entities=100", "--set=coins=3", "--steps=20", "--json"]
    report = subprocess.check_output(call, cwd="my-economy", env=os.environ | {"CARGO_TARGET_DIR": str(TARGET)})
    assert json.loads(report)["state_hash"] == run.state_hash


def test_parameter_that_is_called_like_an_option_can_be_set(zoo):
    run = zoo.load("menagerie", threads=2, parameters={"threads": 7}, open=True)
    assert (run.parameters["threads"], run.parameters["open"]) == (7, True)


def test_stubs_agree_with_the_module():
    # The constructor of `Run` is not for users, and neither is the library within the package.
    Path("allowed").write_text("throng.Run.__init__\nthrong.throng\n")
    subprocess.run([sys.executable, "-m", "mypy.stubtest", "throng", "--allowlist", "allowed"], check=True)


def test_each_public_name_has_a_docstring():
    members = [getattr(throng, name) for name in throng.__all__]
    members += [it for name, it in vars(throng.Run).items() if not name.startswith("_")]
    assert all(it.__doc__ for it in [throng, *members])
    assert "def fork(" in inspect.getsource(throng.Run.fork)
