//! Networks that come from no file. A node's id is its number.

use throng::{Key, Ranks, Rng};

use super::ids::Ids;
use super::lists::Lists;
use super::{Network, both_ways};
use crate::io::{Error, Result};
use crate::network::generators;

/// The edges that are worth a task.
const PIECE: usize = 1 << 16;

impl Network {
    /// The undirected network of these edges among the nodes from 0 to below `nodes`.
    ///
    /// Give it the world's [`ranks`](throng::World::ranks). On several it is collective: each goes through the same edges,
    /// and keeps those of its own nodes. The generators do the same.
    ///
    /// ```
    /// let world = throng::World::new();
    /// let path = throng_sim::Network::from_edges(world.ranks(), 3, [[0, 1], [1, 2]])?;
    /// assert_eq!(path.neighbours(1), [0, 2]);
    /// # Ok::<(), throng_sim::Error>(())
    /// ```
    pub fn from_edges(
        ranks: &Ranks,
        nodes: u32,
        edges: impl IntoIterator<Item = [u32; 2]>,
    ) -> Result<Self> {
        require(nodes > 0, "a network needs a node".into())?;
        let (is_own, mut last) = (|node: u32| ranks.owns(Key(node.into())), 0);
        let edges = edges.into_iter().inspect(|&[a, b]| last = last.max(a).max(b));
        let mut edges = edges.filter(|&[a, b]| is_own(a) || is_own(b));
        let pieces = std::iter::repeat_with(|| Vec::from_iter(edges.by_ref().take(PIECE)));
        let pieces = Vec::from_iter(pieces.take_while(|piece| !piece.is_empty()));
        drop(edges);
        require(last < nodes, format!("a network of {nodes} nodes has no node {last}"))?;

        let ids = Ids::from_iter(ranks.own_keys(nodes.into()).map(|key| key.0.to_string()));
        let listed = |[node, other]: [u32; 2]| [ranks.owned_below(Key(node.into())) as u32, other];
        let own_arcs = |edge| both_ways(edge).filter(|arc| is_own(arc[0])).map(listed);
        let lists = match ranks.are_several() {
            true => Lists::new(ids.len(), pieces, own_arcs),
            false => Lists::new(ids.len(), pieces, both_ways),
        };
        let edge_count = ranks.reduce("the number of edges", lists.entries(), |a, b| a + b)? / 2;
        let ranks = ranks.clone();
        Ok(Self { ranks, node_count: nodes, edge_count, ..Self::whole(ids, lists, None) })
    }

    /// An Erdős–Rényi network: each pair of nodes is joined with the same chance, which gives this `mean_degree`.
    ///
    /// ```
    /// let world = throng::World::new();
    /// let network = throng_sim::Network::erdos_renyi(world.ranks(), 1000, 6.0, world.rng("network"))?;
    /// assert!((2800..3200).contains(&network.edge_count()));
    /// # Ok::<(), throng_sim::Error>(())
    /// ```
    pub fn erdos_renyi(ranks: &Ranks, nodes: u32, mean_degree: f64, rng: Rng) -> Result<Self> {
        let others = f64::from(nodes.saturating_sub(1));
        let fault =
            format!("among {nodes} nodes, a mean degree is from 0 to {others}, not {mean_degree}");
        require((0.0..=others).contains(&mean_degree), fault)?;
        Self::from_edges(
            ranks,
            nodes,
            generators::erdos_renyi(nodes, mean_degree / others.max(1.0), rng),
        )
    }

    /// A Watts–Strogatz small world: a ring in which each node knows the `degree` nearest, an even number. With
    /// the chance `rewire`, an edge then has one end moved to any node.
    ///
    /// ```
    /// # let world = throng::World::new();
    /// assert_eq!(throng_sim::Network::watts_strogatz(world.ranks(), 1000, 8, 0.1, world.rng("network"))?.edge_count(), 4000);
    /// # Ok::<(), throng_sim::Error>(())
    /// ```
    pub fn watts_strogatz(
        ranks: &Ranks,
        nodes: u32,
        degree: u32,
        rewire: f64,
        rng: Rng,
    ) -> Result<Self> {
        let fault =
            format!("in a ring of {nodes} nodes, a degree is even and lower, unlike {degree}");
        require(degree.is_multiple_of(2) && degree < nodes, fault)?;
        require((0.0..=1.0).contains(&rewire), format!("a chance is from 0 to 1, not {rewire}"))?;
        Self::from_edges(ranks, nodes, generators::watts_strogatz(nodes, degree / 2, rewire, rng))
    }

    /// A Barabási–Albert network with hubs: each new node brings so many `links`, and prefers the nodes that have
    /// many already. So that no rank has to hold all edges, that preference is exact only for the first 65,536 nodes.
    /// After those, a node that a newcomer drew twice counts as if it had got both links. Of 50,000 draws, about
    /// `links` are such repeats at first, and then ever fewer.
    ///
    /// ```
    /// # let world = throng::World::new();
    /// let network = throng_sim::Network::barabasi_albert(world.ranks(), 1000, 2, world.rng("network"))?;
    /// assert!((0..1000).any(|node| network.neighbours(node).len() > 30));
    /// # Ok::<(), throng_sim::Error>(())
    /// ```
    pub fn barabasi_albert(ranks: &Ranks, nodes: u32, links: u32, rng: Rng) -> Result<Self> {
        let fault = format!(
            "among {nodes} nodes, each brings at least 1 link and fewer than that, not {links}"
        );
        require((1..nodes).contains(&links), fault)?;
        Self::from_edges(ranks, nodes, generators::barabasi_albert(nodes, links, rng))
    }
}

fn require(holds: bool, fault: String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Usage(fault)) }
}
