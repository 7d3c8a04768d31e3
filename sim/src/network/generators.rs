//! The edges of the classic random networks, one after another, in time that grows with their number.
//!
//! No edge is repeated, and none joins a node to itself. Every rank goes through all edges, so the memory
//! that a generator takes does not grow with the network.

use std::iter::repeat_with;

use throng::Rng;

/// The edges of so many of the oldest nodes are remembered, in a network that grows.
const REMEMBERED_NODES: u32 = 1 << 16;

/// Each pair is joined with a `chance`. The gaps between a node's neighbours are drawn, instead of each pair.
pub(crate) fn erdos_renyi(nodes: u32, chance: f64, rng: Rng) -> impl Iterator<Item = [u32; 2]> {
    let rate = -libm::log1p(-chance);
    (0..nodes).filter(move |_| chance > 0.0).flat_map(move |node| {
        let (mut rng, mut other) = (rng.fork(node.into()), f64::from(node));
        std::iter::from_fn(move || {
            other += 1.0 + (-libm::log1p(-rng.uniform()) / rate).floor();
            (other < nodes.into()).then_some([node, other as u32])
        })
    })
}

/// A ring in which each node knows the next `reach`. Each edge then keeps its first end, and with the chance
/// `rewire` gets another second.
///
/// Of two nodes, only one may lead to the other, so none has to know what the others have drawn. For neighbours
/// in the ring it is the one behind, and for any other two a coin decides.
pub(crate) fn watts_strogatz(
    nodes: u32,
    reach: u32,
    rewire: f64,
    rng: Rng,
) -> impl Iterator<Item = [u32; 2]> {
    (0..nodes).flat_map(move |node| {
        let ahead = move |steps| ((u64::from(node) + u64::from(steps)) % u64::from(nodes)) as u32;
        let stream =
            |other: u32| rng.fork(u64::from(node.min(other)) << 32 | u64::from(node.max(other)));
        let wins_toss = |other| stream(other).chance(0.5) == (node < other);
        let may_lead = |steps| steps <= reach || (steps < nodes - reach && wins_toss(ahead(steps)));
        let (mut own, mut draws) = (Vec::from_iter(1..=reach), stream(node));
        for nth in 0..own.len() {
            if draws.chance(rewire) {
                let mut all = repeat_with(|| 1 + draws.below((nodes - 1).into()) as u32);
                // Where all others are taken, it comes back to the one that it has.
                let new = all.find(|it| *it == own[nth] || (may_lead(*it) && !own.contains(it)));
                own[nth] = new.expect("the draws have no end");
            }
        }
        own.into_iter().map(move |steps| [node, ahead(steps)])
    })
}

/// From a star on, each new node joins `links` others, with chances in proportion to their degrees.
///
/// It does so by taking any end of any earlier edge. If that edge is not remembered, its first draw is made again.
/// That gives another node only where the draw was a repeat, which is rare in a network that has grown so far.
pub(crate) fn barabasi_albert(nodes: u32, links: u32, rng: Rng) -> impl Iterator<Item = [u32; 2]> {
    let (mut remembered, width) = (Vec::from_iter(0..links), u64::from(links));
    let later = (1..nodes - links).flat_map(move |nth| {
        let mut own = Vec::with_capacity(links as usize);
        for edge in (u64::from(nth) * width..).take(links as usize) {
            let mut draws = rng.fork(edge);
            let mut others = repeat_with(|| {
                let mut end = draws.below(2 * u64::from(nth) * width);
                while end % 2 == 1 && end / 2 >= remembered.len() as u64 {
                    end = rng.fork(end / 2).below(2 * (end / 2 / width) * width);
                }
                if end % 2 == 1 {
                    remembered[(end / 2) as usize]
                } else {
                    links + (end / 2 / width) as u32
                }
            });
            own.push(others.find(|it| !own.contains(it)).expect("the draws have no end"));
        }
        if nth < REMEMBERED_NODES {
            remembered.extend(&own);
        }
        own.into_iter().map(move |other| [links + nth, other])
    });
    (0..links).map(move |leaf| [links, leaf]).chain(later)
}
