"""Populations and networks from Python's own objects."""

import gc
import json
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import throng

pytestmark = pytest.mark.filterwarnings("ignore::throng.Note")


def people():
    rng = np.random.default_rng(0)
    ages = rng.uniform(0, 90, 400).round(1)
    return pd.DataFrame({"id": np.arange(400) * 2, "age": ages, "household": np.arange(400) // 3}).assign(
        school=np.where(ages < 18, 1, np.nan)
    )


def test_population_is_that_of_the_same_table_in_a_file(cli):
    people().to_csv("people.csv", index=False)
    expected = cli.state_hash("town --scene people.csv --steps 20 --seed 1 --set initial=5")
    for frame in people(), people().set_index("id"), people().convert_dtypes():
        assert throng.load("town", scene=frame).fork(seed=1, initial=5).run(20).state_hash == expected


def test_frame_of_one_run_is_the_population_of_another():
    run = throng.load("wolf-sheep", entities=300).run(4)
    pd.testing.assert_frame_equal(throng.load("wolf-sheep", entities=300, scene=run.frame()).frame(), run.frame())


def test_bad_cell_is_named_by_its_row_from_one():
    frame = people()
    frame.loc[2, "age"] = 200
    with pytest.raises(throng.UsageError, match=r"^<scene>:3: .*TownPerson\.age.*at most 150"):
        throng.load("town", scene=frame)
    with pytest.raises(TypeError, match="path or a DataFrame"):
        throng.load("town", scene=[1, 2])


def test_graph_array_and_frame_are_the_network_of_the_same_file(cli):
    graph = nx.barabasi_albert_graph(300, 2, seed=1)
    nx.write_edgelist(graph, "net.txt", data=False)
    expected = cli.state_hash("epidemic --input net.txt --set transmit=0.4")
    edges, table = np.array(graph.edges), nx.to_pandas_edgelist(graph)
    for network in graph, edges, edges.astype(float), list(graph.edges), table, table.set_index(["source", "target"]):
        assert throng.load("epidemic", input=network, transmit=0.4).run().state_hash == expected


def test_graph_keeps_its_lone_nodes_and_their_names():
    graph = nx.Graph([("Ada", (3, 4)), ("Ada", "# 1")])
    graph.add_node("Bob, alone")
    frame = throng.load("epidemic", input=graph, first="Ada").frame()
    assert dict(zip(frame["Name"], frame["Neighbours"])) == {
        "# 1": "[1]",
        "Ada": "[0, 2]",
        "(3, 4)": "[1]",
        "Bob, alone": "[]",
    }
    assert len(throng.load("epidemic", input=nx.empty_graph(12)).keys()) == 12


def hunts(zoo, network, **options):
    return [json.loads(it) for it in zoo.load("menagerie", input=network, **options).array("Hunts")]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_edges_have_their_weights_and_lead_the_ways_that_the_graph_says(zoo):
    edges = [(0, 1, {"colour": "red", "size": 9, "weight": 0.5})]
    directed, undirected = nx.DiGraph(edges), nx.Graph(edges)
    directed.add_node(2)
    assert hunts(zoo, directed) == [[[1, 0.5]], [], []]
    assert hunts(zoo, undirected) == [[[1, 0.5]], [[0, 0.5]]]
    assert hunts(zoo, directed, columns=["target", "source", "size"]) == [[], [[0, 9]], []]
    assert hunts(zoo, np.array([[1, 0, 0.25]])) == [[], [[0, 0.25]]]
    with pytest.raises(zoo.UsageError, match="only the model can change"):
        zoo.load("menagerie", input=undirected).set_array("Hunts", "[]")


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (np.zeros((2, 50)), r"shape \(2, 50\)"),
        (np.array([[0, 1], [2, np.nan]]), "^<input>:2: "),
        (np.eye(3), "networkx graph of a matrix"),
        (nx.to_pandas_adjacency(nx.path_graph("abc")), "networkx graph of a matrix"),
        (np.ma.masked_equal([[0, 1], [1, 2]], 2), "masked"),
        (nx.Graph([(1, "1")]), "both be called '1'"),
        (nx.Graph(), "^<input>: there are no edges"),
    ],
)
def test_network_that_would_be_misread_is_refused(network, message):
    with pytest.raises(throng.UsageError, match=message):
        throng.load("epidemic", input=network)


def test_scene_that_replaces_a_network_says_so():
    with pytest.warns(throng.Note, match="take the place of the nodes of --input, and of their edges"):
        throng.load("epidemic", input=nx.path_graph(20), scene=pd.DataFrame({"Health": ["Infectious"] * 20}))


def test_no_temporary_file_outlives_its_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    run = throng.load("town", scene=people()).fork()
    assert list(Path().iterdir())
    del run
    gc.collect()
    assert not list(Path().iterdir())
