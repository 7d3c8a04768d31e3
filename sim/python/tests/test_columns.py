"""Components, fields and resources, read and written between steps."""

import re

import numpy as np
import pandas as pd
import pytest
import throng


@pytest.fixture
def run(zoo):
    """Past the step in which all positions count as changed."""
    return zoo.load("menagerie").step()


@pytest.mark.parametrize("model", throng.models())
def test_frame_is_the_recording_and_writing_it_back_changes_nothing(cli, model):
    after = cli.state_hash(f"{model} --entities 864 --steps 9")
    cli.text(f"run {model} --entities 864 --steps 6 --record r.parquet --record-at last")
    recorded = (
        pd.read_parquet("r.parquet", dtype_backend="numpy_nullable")
        .set_index("entity")
        .sort_index()
        .drop(columns="step")
    )
    run = throng.load(model, entities=864).run(6)
    assert run.frame().to_csv() == recorded.to_csv()
    run.set_frame(run.frame())
    assert run.run(3).state_hash == after


def test_arrays_come_in_the_order_of_the_keys(run):
    assert run.keys().tolist() == [0, 10, 20, 30, 40, 50]
    assert run.keys("Tame").tolist() == [10, 30, 50]
    assert run.array("Position").tolist() == [[x, -x] for x in range(6)]
    assert run.array("Position").dtype == run.array("Position.y").dtype == np.float32
    assert run.array("Position.y").tolist() == [-x for x in range(6)]
    assert run.array("Genes").tolist() == [[x, 1, 2] for x in range(6)]
    assert run.array("Body.tag").tolist() == [2**64 - 2, 2**64 - 4, 2**64 - 6]
    assert run.array("Mood").tolist() == ["Calm"] * 6
    assert run.array("Card.text").tolist() == ["no. 1", "no. 3", "no. 5"]
    assert run.array("Card.stars").tolist() == [None] * 3


def test_frame_has_those_with_all_of_some_components_or_else_everybody(run):
    some = run.frame("Tame", "Position.x", "Mood")
    assert some.to_dict("split") == {
        "index": [10, 30, 50],
        "columns": ["Tame", "Position.x", "Mood"],
        "data": [[True, x, "Calm"] for x in (1, 3, 5)],
    }
    everybody = run.frame()
    assert everybody["Body.tag"].tolist()[:2] == [pd.NA, 2**64 - 2]
    assert everybody["Tame"].tolist() == [False, True] * 3
    assert everybody["Mood"].cat.categories.tolist() == ["Calm", "Wild"]


def test_array_is_a_copy_that_outlives_steps_and_its_run(zoo):
    run = zoo.load("menagerie")
    before, positions, frame = run.state_hash, run.array("Position"), run.frame("Position")
    positions += 1
    frame.loc[0, "Position.x"] = 7
    run.keys("Position")[:] = 0
    assert run.state_hash == before
    assert run.frame("Position").index.is_unique
    del run
    assert positions[5].tolist() == [6, -4]


def test_systems_see_just_the_rows_that_a_write_has_made_different(run):
    positions = run.array("Position")
    positions[[1, 4], 1] = 9
    run.set_array("Position", positions)
    assert np.array_equal(run.array("Position"), positions)
    assert run.run(2).metrics.moved.tolist() == [0, 6, 2, 0]


def test_large_write_reaches_each_row_and_marks_no_other(zoo):
    run = zoo.load("menagerie", entities=20_000).step()
    chosen = np.random.default_rng(1).random(20_000) < np.linspace(-0.5, 1.5, 20_000)
    x = np.where(chosen, -1, run.array("Position.x"))
    run.set_array("Position.x", x)
    assert np.array_equal(run.array("Position"), np.stack([x, -np.arange(20_000)], axis=1))
    assert run.step().metrics.moved.iloc[-1] == chosen.sum()


def test_refused_write_leaves_the_marks_of_an_earlier_one(zoo, run):
    run.set_array("Position.y", 7, keys=[10, 20])
    with pytest.raises(zoo.UsageError, match="the keeper objects"):
        run.set_frame(pd.DataFrame({"entity": [20, 30], "Position.y": 8, "Mood": "Wild", "Cage": 13}))
    assert run.step().metrics[["moved", "wild"]].iloc[-1].tolist() == [2, 0]


def test_run_that_has_refused_a_write_can_still_be_set_up_anew(zoo):
    run = zoo.load("menagerie")
    with pytest.raises(zoo.UsageError, match="the keeper objects"):
        run.set_array("Cage", 13)
    assert len(run.fork(entities=8).keys()) == 8


@pytest.mark.parametrize(
    ("model", "name"), [("ants", "AntPosition"), ("flock", "BirdVelocity"), ("particles", "Velocity")]
)
def test_whole_array_is_written_by_key_after_each_step(model, name):
    run = throng.load(model, entities=20_000)
    for _ in range(3):
        new = run.step().array(name)[::-1]
        run.set_array(name, new)
        assert np.array_equal(run.fork().frame(name), new)
        assert (np.diff(run.keys(name).astype(object)) > 0).all()


def test_fields_are_read_and_written_apart_from_the_rest():
    run = throng.load("ants", entities=20_000).run(2)
    frame, nests = run.frame("AntErrand"), ["AntErrand.nest.x", "AntErrand.nest.y"]
    assert np.array_equal(run.array("AntErrand.nest"), frame[nests])
    frame[nests], frame["AntErrand.trail"] = frame[nests] + 1, np.linspace(0, 1, 20_000, dtype=np.float32)
    run.set_array("AntErrand.nest", frame[nests].to_numpy())
    run.set_array("AntErrand.trail", frame["AntErrand.trail"].to_numpy())
    assert np.array_equal(run.array("AntErrand"), frame)


def test_component_that_nobody_has_is_empty():
    run = throng.load("wolf-sheep", entities=10, wolves=1.0, wolf_gain=0).run(5)
    assert run.array("Energy").shape == (0,) and run.frame("Energy").empty
    run.set_array("Energy", run.array("Energy"))
    run.set_frame(run.frame("Energy"))


def test_written_state_is_counted_and_filtered_at_once(zoo):
    run = zoo.load("menagerie", logs=True)
    run.set_array("Mood", "Wild", keys=[40, 10])
    assert run.step().metrics.wild.tolist() == [2, 2]
    assert run.logs.sender.tolist() == [10, 40]


def test_written_case_starts_an_epidemic():
    run = throng.load("town", entities=1000, initial=0).run(3)
    run.set_array("TownStage", "Exposed", keys=np.arange(20))
    assert run.run(30).metrics.recovered.iloc[-1] > 20


def test_each_kind_of_value_can_be_written(run):
    run.set_array("Position", [1.5, 2.5], keys=[20])
    run.set_array("Genes", [[7, 8, 9]], keys=[20])
    run.set_array("Cage", pd.Series({50: 3, 20: 2}).rename_axis("entity"))
    run.set_array("Body.tag", [2**63 + 1, 1, 2])
    run.set_array("Body.legs", np.array([2.0, 0, 255]))
    run.set_array("Card.text", ["=1+1", "007", "[x"])
    run.set_array("Card.stars", [5, None, 1.0])
    run.set_array("Card.friend", 50, keys=[10])
    run.set_frame(pd.DataFrame({"entity": [30], "Card.meals": [[4, 5]], "Mood": ["Wild"], "Genes": [[0, 0, 1]]}))
    frame = run.fork().frame()
    assert frame.loc[20, ["Position.x", "Position.y", "Genes", "Cage"]].tolist() == [1.5, 2.5, [7, 8, 9], 2]
    tame = frame[frame.Tame]
    assert tame["Body.tag"].tolist() == [2**63 + 1, 1, 2]
    assert tame["Body.legs"].tolist() == [2, 0, 255]
    assert tame["Card.text"].tolist() == ["=1+1", "007", "[x"]
    assert tame["Card.stars"].tolist() == [5, pd.NA, 1]
    assert tame["Card.friend"].tolist() == [50, pd.NA, pd.NA]
    assert tame.loc[30, ["Card.meals", "Mood", "Genes", "Cage"]].tolist() == ["[4, 5]", "Wild", [0, 0, 1], 1]


@pytest.mark.parametrize(
    ("name", "values", "keys", "message"),
    [
        ("Positon", 0, None, "did you mean `Position`"),
        ("Position.z", 0, None, "its columns are: Position.x, Position.y"),
        ("Key", 0, None, 'no component "Key"'),
        ("Position", np.zeros(6), None, "expected the shape (6, 2)"),
        ("Position.x", np.zeros((6, 1)), None, "expected the shape (6,)"),
        ("Position.x", 1e300, None, "key 0: `Position.x`: expected a number that 32 bits can hold"),
        ("Position.x", "1", None, "expected a number, found '1'"),
        ("Position.x", 0, [15], "no entity has the key 15"),
        ("Body.legs", 0, [20], "key 20: a write changes values, and cannot add or remove `Body`"),
        ("Position.x", [1, 2], [10, 10], "the key 10 is given twice"),
        ("Position", np.full((6, 2), np.nan, np.float32), None, "key 0: `Position.x`: expected a number, found nan"),
        ("Genes", [1, np.nan, 3], [20], "key 20: `Genes`: expected a number, found nan"),
        ("Body.health", np.nan, None, "key 10: `Body.health`: expected a number, found nan"),
        ("Position", np.full((6, 2), 2e9, np.float32), None, "the keeper objects"),
        ("Position", np.ma.masked_less(np.eye(6, 2, dtype=np.float32), 1), None, "masked"),
        ("Position.x", np.ma.masked_greater(np.arange(6), 3), None, "masked"),
        ("Position.x", pd.Series([1.0]), None, 'an index that is called "entity"'),
        ("Position.x", pd.Series({10: 1, 0: 2}).rename_axis("entity"), [0, 10], "another order"),
        ("Position", pd.DataFrame({"y": [1], "x": [2]}), [0], "expected the columns Position.x, Position.y"),
        ("Position.x", 0, [True] * 6, "found a mask"),
        ("Position.x", 0, [-1], "a key: expected a whole number"),
        ("Position.x", 2e9, [10], "the keeper objects"),
        ("Cage", [1, 2, 13, 4, 5, 6], None, "the keeper objects"),
        ("Body.legs", [1, 2.5, 3], None, "key 30: `Body.legs`: expected a whole number from 0 to 255, found 2.5"),
        ("Body.legs", np.array([1, 2, -1]), None, "key 50: `Body.legs`: expected a whole number from 0 to 255"),
        ("Body.legs", np.nan, None, "found nan"),
        (
            "Body.health",
            [1, 101, 3],
            None,
            "key 30: `Body.health`: expected a number that is at least 0 and at most 100",
        ),
        ("Body.best_health", 1, None, "run-time only"),
        ("Mood", "Sad", None, "expected one of Calm, Wild, found 'Sad'"),
        ("Card.stars", [1, 6, 1], None, "key 30: `Card.stars`: expected a number that is at least 1 and at most 5"),
        ("Card.text", None, None, "expected a value, found none"),
        ("Card.friend", 7, None, "no entity has the key 7"),
        ("Tame", True, None, "`keys` tells who has it"),
    ],
)
def test_refused_write_changes_nothing(zoo, run, name, values, keys, message):
    before = run.state_hash
    with pytest.raises(zoo.UsageError, match=re.escape(message)):
        run.set_array(name, values, keys)
    assert run.state_hash == before
    assert run.step().metrics.moved.tolist() == [0, 6, 0]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("Body.health", -1, "at least 0"),
        ("Tame", False, "cannot add or remove `Tame`"),
        ("Body.wings", 2, "no column `Body.wings`"),
    ],
)
def test_frame_is_written_whole_or_not_at_all(zoo, run, column, value, message):
    before = run.state_hash
    with pytest.raises(zoo.UsageError, match=message):
        run.set_frame(pd.DataFrame({"entity": [10], "Position.x": 5, column: value}))
    assert run.state_hash == before


def test_columns_of_a_frame_go_by_name(run):
    run.set_array("Position", 2 * run.frame("Position")[["Position.y", "Position.x"]].iloc[::-1])
    assert run.array("Position").tolist() == [[2 * x, -2 * x] for x in range(6)]


def test_frame_must_say_whom_it_is_for(zoo, run):
    with pytest.raises(zoo.UsageError, match='called "entity"'):
        run.set_frame(run.frame("Position").reset_index(drop=True))
    with pytest.raises(zoo.UsageError, match="no entity has the key 99"):
        run.set_frame(run.frame("Position").reindex([0, 99]))
    with pytest.raises(zoo.UsageError, match="given twice"):
        run.set_frame(run.frame()[["Cage", "Cage"]])
    with pytest.raises(zoo.UsageError, match="key 20: .* cannot add or remove `Body`"):
        run.set_frame(pd.DataFrame({"entity": [10, 20], "Body.legs": 2}))


def test_field_is_indexed_as_its_file_is(cli):
    cli.text("run ants --entities 500 --steps 30 --record-fields f --record-at last")
    run = throng.load("ants", entities=500).run(30)
    assert run.fields == ["Food", "Scent"]
    food = run.field("Food")
    assert np.array_equal(food, np.loadtxt("f/Food-00000030.csv", delimiter=","))
    run.set_field("Food", food.T)
    assert np.array_equal(run.field("Food"), food.T) and not np.array_equal(food, food.T)
    for values, message in [(food[1:], "shape"), (np.nan, "finite")]:
        with pytest.raises(throng.UsageError, match=message):
            run.set_field("Food", values)


def test_resource_is_read_and_written_as_plain_values(zoo, run):
    assert run.resources == ["Keeper", "Moved"]
    assert run.resource("Keeper") == {"name": "Zoë", "wage": 2.0, "rounds": [1, 2**64 - 1]}
    run.set_resource("Keeper.wage", np.float64("inf"))
    run.set_resource("Keeper.rounds", np.arange(2))
    run.set_resource("Keeper", run.resource("Keeper") | {"name": "🦁"})
    for name, value, message in [
        ("Keeper.wage", -1, "at least 0"),
        ("Keeper.name", "", "objects"),
        ("Keeper.age", 1, "no field"),
        ("Keeper", {"name": "Al"}, "`Keeper.wage` needs a value"),
        ("Keeper.wage", None, "`Keeper.wage` needs a value"),
    ]:
        with pytest.raises(zoo.UsageError, match=message):
            run.set_resource(name, value)
    assert run.fork().resource("Keeper") == {"name": "🦁", "wage": np.inf, "rounds": [0, 1]}
