"""Loading, stepping and forking give the runs of the command line."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import throng


@pytest.mark.filterwarnings("ignore::throng.Note")
@pytest.mark.parametrize("model", throng.models())
def test_each_model_has_the_hash_and_the_metrics_of_the_command_line(cli, model):
    expected = cli.state_hash(f"{model} --entities 864 --seed 3 --steps 12 --metrics m.csv")
    base = throng.load(model, entities=864, seed=3, threads=3)
    run = base.fork().step().run(steps=4)
    run.frame()
    later = run.fork().run(until=12)
    assert (base.steps, run.steps, later.steps) == (0, 5, 12)
    assert later.state_hash == run.run(7).state_hash == expected
    table = pd.read_csv("m.csv", index_col="step", engine="pyarrow")
    pd.testing.assert_frame_equal(later.metrics, table, check_exact=True)


def test_run_stops_at_the_last_step_or_when_the_model_is_finished(cli):
    assert throng.load("town", entities=200).run().steps == 120
    run = throng.load("town", entities=200, steps=7)
    assert not run.finished
    assert (run.run().steps, run.finished, run.run().steps, run.run(2).steps, run.run(until=3).steps) == (
        7,
        True,
        7,
        9,
        9,
    )
    over = throng.load("epidemic", entities=300).run(steps=10_000)
    assert over.state_hash == cli.state_hash("epidemic --entities 300")
    assert over.finished and over.metrics.infectious.iloc[-1] == 0


def test_fork_before_the_first_step_is_a_load_with_any_values():
    base = throng.load("epidemic", entities=2000, seed=1, transmit=0.3, initial=5)
    before = base.state_hash
    fork = base.fork(seed=2, recover=0.5).fork(entities=1500, initial=7).run(9)
    loaded = throng.load("epidemic", entities=1500, seed=2, transmit=0.3, recover=0.5, initial=7).run(9)
    assert fork.state_hash == loaded.state_hash
    assert fork.parameters == {"contacts": 4, "transmit": 0.3, "recover": 0.5, "initial": 7, "first": None}
    assert (base.state_hash, base.seed, len(base.metrics)) == (before, 1, 1)


@pytest.mark.filterwarnings("ignore::throng.Note")
@pytest.mark.parametrize("name", ["net.txt", "people.csv", "people.yaml", "people.json", "family.csv"])
def test_fork_reads_no_file_again(cli, name):
    model, option = ("epidemic", "input") if name == "net.txt" else ("town", "scene")
    if name == "net.txt":
        Path(name).write_text("".join(f"{node} {node * 7 % 61}\n" for node in range(200)))
    elif name == "family.csv":
        Path(name).write_text(
            "id,age,household,Parent\n" + "".join(f"{n},30,{n // 3},{n + 1 if n % 2 == 0 else ''}\n" for n in range(60))
        )
    else:
        cli.text(f"run town --entities 300 --steps 0 --{'record' if '.csv' in name else 'save-scene'} {name}")
    expected = cli.state_hash(f"{model} --{option} {name} --seed 4 --set initial=3 --steps 15")
    base = throng.load(model, **{option: Path(name)})
    Path(name).unlink()
    assert base.fork(seed=4).fork(initial=3).run(15).state_hash == expected


def test_later_fork_is_the_branch_of_a_checkpoint(cli):
    run = throng.load("town", entities=2000, seed=1).run(10)
    run.save_checkpoint("day10")
    expected = cli.state_hash("town --resume day10 --steps 25 --seed 9 --set schools_close=12")
    fork = run.fork(seed=9, schools_close=12).run(15)
    assert fork.state_hash == expected
    pd.testing.assert_frame_equal(fork.metrics.loc[:10], run.metrics)

    base = throng.load("town", checkpoint="day10")
    assert throng.load("town", checkpoint="day10", seed=9, schools_close=12).run(15).state_hash == expected
    Path("day10").unlink()
    resumed = base.fork(seed=9, schools_close=12).run(until=25)
    pd.testing.assert_frame_equal(resumed.metrics, fork.metrics.loc[10:])
    assert resumed.state_hash == expected

    run.set_parameters(schools_close=12)
    assert run.fork(seed=9).run(15).state_hash == expected


@pytest.mark.parametrize("touch", [throng.Run.step, lambda run: run.set_array("Health", "Infectious", keys=[3])])
def test_fork_after_a_step_or_a_write_takes_only_what_can_change(touch):
    run = throng.load("epidemic", entities=100)
    touch(run)
    assert run.fork(transmit=0.5).metrics.equals(run.metrics)
    with pytest.raises(throng.UsageError, match="`recover` cannot change.*only these can.*contacts, transmit"):
        run.fork(recover=0.5)
    with pytest.raises(throng.UsageError, match="`entities` cannot change"):
        run.fork(entities=5)
    with pytest.raises(throng.UsageError, match="`recover` cannot change"):
        run.set_parameters(transmit=0.9, recover=0.5)
    assert run.step().parameters["transmit"] == 0.125


@pytest.mark.parametrize(
    ("model", "given", "words"),
    [
        ("epidemc", {}, ""),
        ("epidemic", {"transmit": 2}, "--set transmit=2"),
        ("epidemic", {"transmitt": 0.1}, "--set transmitt=0.1"),
        ("epidemic", {"contacts": 2.5}, "--set contacts=2.5"),
        ("epidemic", {"entities": -5}, "--entities -5"),
        ("epidemic", {"entities": 10**15}, "--entities 1e15"),
        ("epidemic", {"input": "none.txt"}, "--input none.txt"),
        ("town", {"checkpoint": "none"}, "--resume none"),
    ],
)
def test_mistake_has_the_message_of_the_command_line(cli, model, given, words):
    with pytest.raises(ValueError) as caught:
        throng.load(model, **given)
    # The memory that is available differs from moment to moment.
    assert str(caught.value).split(", but")[0] == cli.error(f"run {model} {words}").split(", but")[0]
    assert type(pickle.loads(pickle.dumps(caught.value))) is throng.UsageError


def test_copy_is_a_fork_and_a_parameter_is_no_attribute():
    run = throng.load("epidemic", entities=100).step()
    assert (copy.copy(run).step().steps, copy.deepcopy(run).step().steps, run.steps) == (2, 2, 1)
    with pytest.raises(AttributeError):
        run.transmit = 0.5


def test_numbers_of_numpy_and_whole_reals_are_taken():
    run = throng.load(
        "epidemic", entities=1e3, seed=np.uint64(2**64 - 1), contacts=np.float64(3), transmit=np.float32(0.1)
    )
    assert (len(run.keys()), run.seed, run.run(np.int64(2)).steps) == (1000, 2**64 - 1, 2)
    assert (run.parameters["contacts"], run.parameters["transmit"]) == (3, 0.1)


def test_models_give_their_parameters_help_and_range():
    epidemic = throng.models()["epidemic"]
    assert (epidemic.entities, epidemic.steps) == (1_000_000, None)
    assert epidemic.metrics == ["susceptible", "infectious", "recovered"]
    assert epidemic.parameters["transmit"] == throng.Parameter(
        "The chance that an exposure infects", 0.125, float, "a number from 0 to 1", 0, 1, True
    )
    assert throng.models()["town"].parameters["schools_close"].default is None


def test_logs_are_those_that_the_command_line_records(cli):
    cli.text("run town --entities 1000 --steps 20 --record-events e.parquet --events Case,TownProgress")
    run = throng.load("town", entities=1000, logs=["Case", "TownProgress"]).fork().run(8)
    logs, expected = run.fork().run(12).logs, pd.read_parquet("e.parquet")
    assert len(run.logs) < len(logs)
    assert logs.to_csv() == expected.to_csv()
    assert set(throng.load("town", entities=1000, logs=True).run(3).logs.event) == {"Case"}
    with pytest.raises(throng.UsageError, match="logs=True"):
        _ = throng.load("town", entities=10).logs
    with pytest.raises(throng.UsageError, match="did you mean `Case`"):
        throng.load("town", entities=10, logs=["Cases"])


def test_note_is_one_warning_at_the_callers_line():
    with pytest.warns(throng.Note, match="all 5 agents start infectious") as notes:
        throng.load("epidemic", entities=5).fork(seed=1).run()
    assert [note.filename for note in notes] == [__file__]
