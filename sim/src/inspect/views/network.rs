//! One layer of a network as nodes and edges: all of a small one, and of a large one a neighbourhood.
//!
//! Forces arrange the nodes, a little further with each request, so that none holds up the run.

use std::collections::BTreeMap;

use fjadra::{Link, ManyBody, Node, PositionX, PositionY, Simulation, SimulationBuilder};
use indexmap::IndexSet;
use serde::Serialize;
use throng::{Entity, Key, LeafReader, Scalar, Schema, Value, World};

use crate::inspect::json::Id;
use crate::inspect::protocol::Refusal;
use crate::io::words::unknown;
use crate::network::is_layer;

/// The most nodes, and the most ends of edges, of a network that is shown whole.
const MOST_NODES: usize = 6000;
const MOST_ENDS: usize = 60_000;
/// The most nodes of a neighbourhood, and how many edges they may lie from its centre.
const MOST_NEIGHBOURS: usize = 300;
const MOST_HOPS: usize = 3;
/// How many times a request moves a node, counted over all nodes.
const MOVES: usize = 30_000;

#[derive(Clone, PartialEq)]
pub(super) struct Graph {
    pub(super) nodes: Vec<Entity>,
    /// Positions among the nodes, each pair once.
    edges: Vec<(usize, usize)>,
    centre: Option<Centre>,
}

#[derive(Clone, Copy, PartialEq)]
struct Centre {
    node: Entity,
    /// All nodes that are no more than so many edges away are there.
    hops: usize,
}

/// What a frame says of a network.
#[derive(Serialize)]
pub(super) struct Links {
    /// Positions among the frame's points.
    edges: Vec<[usize; 2]>,
    around: Option<Id>,
    hops: Option<usize>,
    settled: bool,
}

pub(super) struct Arrangement {
    graph: Graph,
    forces: Simulation,
}

/// Those that some entity has.
pub(super) fn layers(world: &World) -> Vec<&'static Schema> {
    let is_had =
        |layer| world.entities().any(|it| world.view(it).is_ok_and(|view| view.has(layer)));
    world.components().into_iter().filter(|&it| is_layer(it) && is_had(it)).collect()
}

impl Graph {
    /// A neighbourhood is that of the first node among the `wanted`, or else of the first of all.
    pub(super) fn read(
        world: &World,
        layer: &str,
        wanted: impl Iterator<Item = Entity>,
    ) -> Result<Self, Refusal> {
        let all = layers(world);
        let schema = all.iter().find(|it| it.name() == layer).ok_or_else(|| {
            Refusal::bad(unknown("layer", layer, &Vec::from_iter(all.iter().map(|it| it.name()))))
        })?;
        let is_node = |&entity: &Entity| world.view(entity).is_ok_and(|view| view.has(schema));
        let mut reader = LeafReader::new(schema);
        let mut neighbours = |node| neighbours(world, &mut reader, node);

        let mut nodes = Vec::from_iter(world.entities().filter(is_node).take(MOST_NODES + 1));
        if nodes.len() <= MOST_NODES {
            nodes.sort_unstable_by_key(|it| it.index());
            if let Some(edges) =
                edges_among(&nodes.iter().copied().collect(), &mut neighbours, MOST_ENDS)
            {
                return Ok(Self { nodes, edges, centre: None });
            }
        }
        let first = || world.entities().filter(is_node).min_by_key(|it| it.index());
        let node = wanted.into_iter().find(is_node).or_else(first).expect("there are many nodes");
        let (mut nodes, mut hops, mut visited) = (IndexSet::from([node]), 0, 0);
        while hops < MOST_HOPS && nodes.len() <= MOST_NEIGHBOURS {
            for at in std::mem::replace(&mut visited, nodes.len())..visited {
                if nodes.len() <= MOST_NEIGHBOURS {
                    nodes.extend(neighbours(nodes[at]));
                }
            }
            hops += usize::from(nodes.len() <= MOST_NEIGHBOURS);
        }
        // A ring that does not fit is left out, unless it is the first.
        nodes.truncate(if hops > 0 && nodes.len() > MOST_NEIGHBOURS {
            visited
        } else {
            MOST_NEIGHBOURS
        });
        let edges = edges_among(&nodes, &mut neighbours, usize::MAX).unwrap_or_default();
        Ok(Self { nodes: nodes.into_iter().collect(), edges, centre: Some(Centre { node, hops }) })
    }

    /// For a frame with only those nodes that are shown.
    pub(super) fn links(&self, is_shown: impl Fn(usize) -> bool, settled: bool) -> Links {
        let mut positions = 0..;
        let points = Vec::from_iter(
            (0..self.nodes.len()).map(|it| is_shown(it).then(|| positions.next()).flatten()),
        );
        let edges =
            self.edges.iter().filter_map(|&(a, b)| Some([points[a]?, points[b]?])).collect();
        Links {
            edges,
            around: self.centre.map(|it| Id(it.node)),
            hops: self.centre.map(|it| it.hops),
            settled,
        }
    }

    /// Where each node lies, and whether it will stay there.
    pub(super) fn arrange(&self, last: &mut Option<Arrangement>) -> (Vec<[f64; 2]>, bool) {
        let earlier = last.take_if(|it| it.graph != *self);
        let Arrangement { forces, .. } =
            last.get_or_insert_with(|| self.begin_arrangement(earlier));
        for _ in 0..MOVES / self.nodes.len().max(1) {
            if !forces.is_finished() {
                forces.tick(1);
            }
        }
        (forces.positions().collect(), forces.is_finished())
    }

    /// If only some nodes or edges have changed, the others start where they were.
    fn begin_arrangement(&self, earlier: Option<Arrangement>) -> Arrangement {
        let earlier = earlier.filter(|it| it.graph.centre == self.centre);
        let known = earlier.iter().flat_map(|it| it.graph.nodes.iter().zip(it.forces.positions()));
        let known = BTreeMap::from_iter(known);
        let node = |entity| {
            known.get(entity).map_or(Node::default(), |&[x, y]| Node::default().position(x, y))
        };
        let heat = if known.is_empty() { 1.0 } else { 0.2 };
        let forces = (SimulationBuilder::new().with_alpha(heat).build(self.nodes.iter().map(node)))
            .add_force("links", Link::new(self.edges.iter().copied()))
            .add_force("charge", ManyBody::new())
            .add_force("x", PositionX::new().strength(0.05))
            .add_force("y", PositionY::new().strength(0.05));
        Arrangement { graph: self.clone(), forces }
    }
}

/// `None` if the nodes have more than `most_ends` neighbours together.
fn edges_among(
    nodes: &IndexSet<Entity>,
    mut neighbours: impl FnMut(Entity) -> Vec<Entity>,
    most_ends: usize,
) -> Option<Vec<(usize, usize)>> {
    let mut edges = Vec::new();
    for (from, &node) in nodes.iter().enumerate() {
        let others = neighbours(node).into_iter().filter_map(|it| nodes.get_index_of(&it));
        edges.extend(others.filter(|&to| to != from).map(|to| (from.min(to), from.max(to))));
        if edges.len() > most_ends {
            return None;
        }
    }
    edges.sort_unstable();
    edges.dedup();
    Some(edges)
}

/// An edge is its key, or a pair of that and what it carries.
fn neighbours(world: &World, reader: &mut LeafReader, node: Entity) -> Vec<Entity> {
    let far_end = |edge: &Value| match edge.get("0").unwrap_or(edge) {
        Value::Number(key) => world.find(Key(key.as_integer()?)),
        _ => None,
    };
    let mut found = Vec::new();
    let _ = reader.read(world, node, |_, edges| {
        if let Scalar::Other(Value::List(edges)) = edges {
            found.extend(edges.iter().filter_map(far_end));
        }
    });
    found
}
