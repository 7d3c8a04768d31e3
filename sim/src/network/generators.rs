//! The edges of the classic random networks, one after another, in time that grows with their number.
//!
//! No edge is repeated, and none joins a node to itself. Where later draws depend on earlier edges, only the
//! second end of each is kept, since the first follows from its number.

use throng::Rng;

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
pub(crate) fn watts_strogatz(
    nodes: u32,
    reach: u32,
    rewire: f64,
    mut rng: Rng,
) -> impl Iterator<Item = [u32; 2]> {
    let ahead = |node: u32, steps| ((u64::from(node) + u64::from(steps)) % u64::from(nodes)) as u32;
    let mut seconds = Vec::with_capacity(nodes as usize * reach as usize);
    seconds.extend((0..nodes).flat_map(|node| (1..=reach).map(move |it| ahead(node, it))));
    let (mut degrees, reach) = (vec![2 * reach; nodes as usize], reach as usize);
    for (nth, node) in (0..reach).flat_map(|nth| (0..nodes).map(move |node| (nth, node))) {
        if rng.chance(rewire) && degrees[node as usize] < nodes - 1 {
            let leads = |a: u32, b| seconds[a as usize * reach..][..reach].contains(&b);
            let mut others = std::iter::repeat_with(|| rng.below(nodes.into()) as u32);
            let new = others.find(|&it| it != node && !leads(node, it) && !leads(it, node));
            let new = new.expect("the draws have no end");
            let old = std::mem::replace(&mut seconds[node as usize * reach + nth], new);
            degrees[old as usize] -= 1;
            degrees[new as usize] += 1;
        }
    }
    seconds.into_iter().enumerate().map(move |(edge, second)| [(edge / reach) as u32, second])
}

/// From a star on, each new node joins `links` others, with chances in proportion to their degrees.
pub(crate) fn barabasi_albert(
    nodes: u32,
    links: u32,
    mut rng: Rng,
) -> impl Iterator<Item = [u32; 2]> {
    let first = move |edge: usize| links + (edge / links as usize) as u32;
    let mut seconds = Vec::with_capacity((nodes - links) as usize * links as usize);
    seconds.extend(0..links);
    for _ in links + 1..nodes {
        let earlier = seconds.len();
        while seconds.len() < earlier + links as usize {
            let end = rng.below(2 * earlier as u64) as usize;
            let other = if end.is_multiple_of(2) { first(end / 2) } else { seconds[end / 2] };
            if !seconds[earlier..].contains(&other) {
                seconds.push(other);
            }
        }
    }
    seconds.into_iter().enumerate().map(move |(edge, second)| [first(edge), second])
}
