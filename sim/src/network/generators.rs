//! The edges of the classic random networks, in time that grows with their number.
//!
//! No edge is repeated, and none joins a node to itself.

use throng::Rng;

/// Each pair is joined with a `chance`. The gaps between a node's neighbours are drawn, instead of each pair.
pub(crate) fn erdos_renyi(nodes: u32, chance: f64, rng: &Rng) -> Vec<[u32; 2]> {
    let (rate, mut edges) = (-libm::log1p(-chance), Vec::new());
    for node in (0..nodes).filter(|_| chance > 0.0) {
        let (mut rng, mut other) = (rng.fork(node.into()), f64::from(node));
        loop {
            other += 1.0 + (-libm::log1p(-rng.uniform()) / rate).floor();
            if other >= nodes.into() {
                break;
            }
            edges.push([node, other as u32]);
        }
    }
    edges
}

/// A ring in which each node knows the next `reach`. Each edge then keeps its first end, and with the chance
/// `rewire` gets another second.
pub(crate) fn watts_strogatz(nodes: u32, reach: u32, rewire: f64, mut rng: Rng) -> Vec<[u32; 2]> {
    let ahead = |node: u32, steps| ((u64::from(node) + u64::from(steps)) % u64::from(nodes)) as u32;
    let ring = (0..nodes).flat_map(|node| (1..=reach).map(move |it| [node, ahead(node, it)]));
    let (mut edges, mut degrees) = (Vec::from_iter(ring), vec![2 * reach; nodes as usize]);
    let reach = reach as usize;
    for at in (0..reach).flat_map(|nth| (0..nodes as usize).map(move |node| node * reach + nth)) {
        let [node, old] = edges[at];
        if rng.chance(rewire) && degrees[node as usize] < nodes - 1 {
            let leads = |a: u32, b| edges[a as usize * reach..][..reach].contains(&[a, b]);
            let mut others = std::iter::repeat_with(|| rng.below(nodes.into()) as u32);
            let new = others.find(|&it| it != node && !leads(node, it) && !leads(it, node));
            let new = new.expect("the draws have no end");
            edges[at][1] = new;
            degrees[old as usize] -= 1;
            degrees[new as usize] += 1;
        }
    }
    edges
}

/// From a star on, each new node joins `links` others, with chances in proportion to their degrees.
pub(crate) fn barabasi_albert(nodes: u32, links: u32, mut rng: Rng) -> Vec<[u32; 2]> {
    let mut edges = Vec::with_capacity((nodes - links) as usize * links as usize);
    edges.extend((0..links).map(|leaf| [links, leaf]));
    for node in links + 1..nodes {
        let earlier = edges.len();
        while edges.len() < earlier + links as usize {
            let other = edges.as_flattened()[rng.below(2 * earlier as u64) as usize];
            if !edges[earlier..].contains(&[node, other]) {
                edges.push([node, other]);
            }
        }
    }
    edges
}
