//! A file gives a layer its directions, weights and times.

use std::fmt::Debug;
use std::marker::PhantomData;

use throng::prelude::*;
use throng_sim::__private::Parameter;
use throng_sim::{
    EdgeData, EdgeTime, Edges, InputFormat, Layer, Metric, Model, Options, Parameters, Result,
    Setup, Simulation, layer,
};
use throng_testing::Folder;

use crate::assert_says;

layer! {
    struct Roads(Edges<f32>);
}
layer! {
    struct Mails(Edges), Inbound;
}
layer! {
    struct Loans(Edges<(f64, EdgeTime)>), Debts;
}
layer! {
    struct Meetings(Edges<EdgeTime>);
}

/// A model that only reads the layer `L`.
#[derive(Default)]
struct Reader<L>(PhantomData<L>);

impl<L: Layer> Parameters for Reader<L> {
    fn parameters(&mut self) -> Vec<Parameter<'_>> {
        Vec::new()
    }
}

impl<L: Layer<Data: EdgeData>> Model for Reader<L> {
    const NAME: &str = "reader";
    const ABOUT: &str = "";
    const METRICS: &[Metric] = &[];
    const INPUT: Option<&str> = Some("A network");

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        let network = setup.read_layer::<L>()?.unwrap();
        let (nodes, edges) = (0..network.node_count(), network.layer::<L>()?);
        world.spawn_batch(nodes.map(|node| (Key(node.into()), network.name(node), edges(node))))?;
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        Schedule::new()
    }
}

fn listed<L: Layer<Data: Debug>>(world: &mut World) -> String {
    let all = world.query::<(&Name, &L)>().unwrap();
    let name = |key| &all.by_key(key).unwrap().0.0;
    let arcs = all.iter().flat_map(|(from, edges)| {
        edges.iter().map(move |(to, data)| format!("{}>{} {data:?}", from.0, name(to)))
    });
    Vec::from_iter(arcs).join("; ").replace(" ()", "")
}

/// The edges that leave each node, those that arrive, and the notes.
fn read<L: Layer<Data: EdgeData + Debug>>(
    file: &str,
    options: Options,
) -> Result<[String; 3], String> {
    let folder = Folder::new();
    let options = options.input(folder.write("f", file).path("f"));
    let Simulation { mut world, notes, .. } =
        Simulation::new(Reader::<L>::default(), &options).map_err(|error| error.to_string())?;
    Ok([listed::<L>(&mut world), listed::<L::Reverse>(&mut world), notes.concat()])
}

#[test]
fn weights_come_from_the_column_that_is_named_or_the_only_one_left() {
    let given = || Options::new().columns(2, 3).edge_columns(["km"]);
    for (file, options, note) in [
        ("from,to,weight\na,b,2.5\nb,b,9\nc,b,1\nb,a,2.5\n", Options::new(), ""),
        (
            "source;target;kind;Weight\na;b;x;2,5\nb;c;y;1\n",
            Options::new(),
            "column 4 for the edges; further columns are ignored",
        ),
        ("a b 2.5\nb c 1\n", Options::new(), "column 3 was read as the weight"),
        ("km,u,v,lanes\n2.5,a,b,4\n1,b,c,2\n", given(), "header"),
        (
            ",a,b,c\na,0,2.5,0\nb,2.5,0,1\nc,0,1,0\n",
            Options::new().input_format(InputFormat::Matrix),
            "",
        ),
    ] {
        let [edges, _, notes] = read::<Roads>(file, options).unwrap();
        assert_eq!(edges, "a>b 2.5; b>a 2.5; b>c 1.0; c>b 1.0", "{file}");
        assert!(notes.contains(note) && notes.is_empty() == note.is_empty(), "{file}: {notes}");
    }
}

#[test]
fn a_directed_layer_keeps_the_order_of_the_nodes_unless_the_file_is_symmetric() {
    let arcs = |file| read::<Mails>(file, Options::new()).unwrap()[..2].join(" | ");
    assert_eq!(arcs("a b\nc a\nb a\na b\n"), "a>b; b>a; c>a | a>b; a>c; b>a");
    assert_eq!(arcs("% sym unweighted\n2 1\n"), "1>2; 2>1 | 1>2; 2>1");

    let [loans, debts, _] = read::<Loans>("% asym\n2 1 5 30\n2 1 7 10\n", Options::new()).unwrap();
    assert_eq!(loans, "2>1 (5.0, EdgeTime(30.0)); 2>1 (7.0, EdgeTime(10.0))");
    assert_eq!(debts, loans.replace("2>1", "1>2"));
}

#[test]
fn contacts_at_different_times_stay_apart() {
    let file = "40\t7\t8\n20\t8\t7\n20\t7\t8\n";
    let [edges, ..] = read::<Meetings>(file, Options::new().columns(2, 3)).unwrap();
    assert_eq!(
        edges,
        "7>8 EdgeTime(20.0); 7>8 EdgeTime(40.0); 8>7 EdgeTime(20.0); 8>7 EdgeTime(40.0)"
    );
}

#[test]
fn a_weight_that_is_missing_or_in_doubt_is_refused() {
    for (file, words) in [
        ("a b\nb c\n", "say which columns hold what with --columns 1,2,WEIGHT"),
        ("a b 1 2\nb c 3 4\n", "--columns 1,2,WEIGHT"),
        ("from,to,time\na,b,1\n", "--columns 1,2,WEIGHT"),
        ("from,to,w\na,b,1\nb,c,\n", ":3: expected a number as the weight in column 3"),
        ("from,to,w\na,b,NaN\n", ":2: expected a number"),
        ("from;to;w\na;b;1,200\n", "may part thousands"),
    ] {
        assert_says(&read::<Roads>(file, Options::new()).unwrap_err(), words);
    }
    let options = || Options::new().columns(1, 2).edge_columns([3]);
    assert_says(&read::<Mails>("a b 1\n", options()).unwrap_err(), "carry nothing");
    assert_says(&read::<Loans>("a b 1\n", options()).unwrap_err(), "weight and time");
    assert!(crate::read("a b 1\n").layer::<Roads>().is_err());
}

#[test]
fn directed_edge_that_is_repeated_with_the_same_numbers_gets_a_note() {
    let notes = |rows: &str| read::<Loans>(&format!("from,to,weight,time\n{rows}"), Options::new());
    let [loans, _, note] = notes("a,b,5,1\na,b,5,1\nb,a,5,1\nc,c,5,1\n").unwrap();
    assert_eq!(loans.matches('>').count(), 2);
    assert!(note.contains("1 edge repeats another with the same numbers"), "{note}");
    assert_eq!(notes("a,b,5,1\na,b,5,2\nc,c,5,1\n").unwrap()[2], "");
}
