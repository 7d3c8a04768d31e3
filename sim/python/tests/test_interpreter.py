"""A run shares the interpreter: with threads, signals, child processes and its own panics."""

import multiprocessing
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
import throng

# Should Ctrl-C be missed, the test fails after so many steps.
VERY_MANY = 10**6


@pytest.fixture(autouse=True)
def hear_ctrl_c():
    """A shell starts a job in the background with that signal ignored."""
    former = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, former)


def answer_when_asked(action=lambda: None):
    """Python code that can only run while the menagerie is in its third step, which waits for it."""

    def answer():
        deadline = time.monotonic() + 60
        while not Path("asked").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        action()
        Path("answered").touch()

    threading.Thread(target=answer).start()


def press_ctrl_c():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


@pytest.mark.parametrize("go", [lambda run: run.run(5), lambda run: run.run(2).step()])
def test_other_threads_go_on_during_a_step(zoo, go):
    answer_when_asked()
    assert go(zoo.load("menagerie", meeting=Path.cwd())).steps >= 3


def test_ctrl_c_stops_between_two_steps_and_the_run_goes_on(zoo):
    run = zoo.load("menagerie", meeting=Path.cwd())
    answer_when_asked(press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        run.run(VERY_MANY)
    assert (run.steps, len(run.metrics)) == (3, 4)
    assert run.run(2).state_hash == zoo.load("menagerie", meeting=Path.cwd()).run(5).state_hash


def test_ctrl_c_stops_a_sweep_and_its_table_keeps_the_finished_runs(zoo):
    answer_when_asked(press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        zoo.sweep("menagerie", {"steps": [1, 2, VERY_MANY]}, meeting=Path.cwd(), threads=1, out="runs.csv")
    assert pd.read_csv("runs.csv").step.tolist() == [1, 2]


def test_progress_is_shown_if_asked_for_and_not_in_a_pipe(zoo, capsys):
    Path("answered").touch()
    zoo.load("menagerie", meeting=Path.cwd()).run(5)
    assert capsys.readouterr().err == ""
    zoo.load("menagerie", meeting=Path.cwd()).run(5, progress=True)
    assert "3/5" in capsys.readouterr().err
    zoo.sweep("menagerie", replicates=7, steps=4, meeting=Path.cwd(), progress=True)
    assert "/7 " in capsys.readouterr().err


def test_panic_in_a_step_is_an_exception_after_which_the_run_can_only_be_read(zoo, capfd):
    run = zoo.load("menagerie", panics_in="step")
    with pytest.raises(zoo.Error, match=r"^step 3: .*`misbehave`.*the lion is loose \(at src/lib.rs"):
        run.run()
    assert run.metrics.index.tolist() == [0, 1, 2]
    assert len(run.array("Position")) == 6
    for use in run.step, run.run, run.fork, lambda: run.save_checkpoint("c"), lambda: run.set_array("Cage", 2):
        with pytest.raises(zoo.Error, match="step 3 has failed halfway"):
            use()
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("place", ["set_up", "metric", "edited"])
def test_panic_anywhere_else_is_an_exception_too(zoo, place):
    with pytest.raises(zoo.Error, match="the lion is loose"):
        zoo.load("menagerie", panics_in=place).step().set_array("Cage", 2)
    if place != "edited":
        with pytest.raises(zoo.Error, match="the lion is loose"):
            zoo.sweep("menagerie", panics_in=place, replicates=3, steps=2)


def test_threads_fork_one_base_and_read_a_run_that_another_steps():
    base = throng.load("wolf-sheep", entities=2000)
    with ThreadPoolExecutor(4) as pool:
        hashes = list(pool.map(lambda seed: base.fork(seed=seed).run(5).state_hash, range(8)))
        assert hashes == [base.fork(seed=seed).run(5).state_hash for seed in range(8)]
        stepping = pool.submit(lambda: [base.step() for _ in range(20)])
        while not stepping.done():
            assert base.frame("GridPosition").index.is_monotonic_increasing
    assert stepping.result()[-1].state_hash == throng.load("wolf-sheep", entities=2000).run(20).state_hash


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_child_process_goes_on_with_a_run_of_its_parent():
    run, processes = throng.load("town", entities=3000).run(2), multiprocessing.get_context("fork")
    results = processes.Queue()
    processes.Process(target=lambda: results.put(run.run(3).state_hash), daemon=True).start()
    assert results.get(timeout=60) == run.run(3).state_hash


def test_one_thread_takes_turns_between_runs_of_several_thread_counts():
    runs = [throng.load("wolf-sheep", entities=20_000, threads=threads) for threads in (2, 1, 3)]
    for run in 3 * runs:
        run.step()
    assert len({run.state_hash for run in runs}) == 1
