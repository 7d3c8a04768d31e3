//! The random networks have the degrees and the clustering that theory gives them.

use throng::{Ranks, Rng};
use throng_sim::Network;

const NODES: u32 = 5000;

fn rng() -> Rng {
    Rng::new(1, 0, "network")
}

fn share_with_degree(network: &Network, degree: usize) -> f64 {
    (0..NODES).filter(|&node| network.neighbours(node).len() == degree).count() as f64
        / f64::from(NODES)
}

/// The share of the pairs of one node's neighbours that are joined themselves.
fn clustering(network: &Network) -> f64 {
    let (mut pairs, mut joined) = (0.0, 0.0);
    for near in (0..network.node_count()).map(|node| network.neighbours(node)) {
        for (&a, b) in
            near.iter().enumerate().flat_map(|(at, a)| near[..at].iter().map(move |b| (a, b)))
        {
            pairs += 1.0;
            joined += f64::from(network.neighbours(a).binary_search(b).is_ok());
        }
    }
    joined / pairs
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found}, not {expected}");
}

#[test]
fn erdos_renyi_has_poisson_degrees_and_the_clustering_of_chance() {
    let (network, mut poisson) =
        (Network::erdos_renyi(&Ranks::default(), NODES, 4.0, rng()).unwrap(), (-4.0_f64).exp());
    for degree in 0..12 {
        assert_near(share_with_degree(&network, degree), poisson, 0.015);
        poisson *= 4.0 / (degree + 1) as f64;
    }
    assert_near(
        clustering(&Network::erdos_renyi(&Ranks::default(), 301, 30.0, rng()).unwrap()),
        0.1,
        0.006,
    );
    let edges =
        |degree| Network::erdos_renyi(&Ranks::default(), 10, degree, rng()).unwrap().edge_count();
    assert_eq!([edges(0.0), edges(9.0)], [0, 45]);
}

/// Barrat and Weigt give 3 (k − 2) / 4 (k − 1) · (1 − p)³.
#[test]
fn watts_strogatz_keeps_its_edges_and_loses_its_clustering_by_the_cube() {
    for rewire in [0.0, 0.1, 0.4, 1.0] {
        let network = Network::watts_strogatz(&Ranks::default(), NODES, 6, rewire, rng()).unwrap();
        assert_eq!(network.edge_count(), 3 * NODES as usize);
        assert_near(clustering(&network), 0.6 * (1.0 - rewire).powi(3), 0.012);
        assert!((0..NODES).all(|node| network.neighbours(node).len() >= 3));
    }
    assert_eq!(
        Network::watts_strogatz(&Ranks::default(), 7, 6, 1.0, rng()).unwrap().edge_count(),
        21
    );
}

/// The share with degree k tends to 2 m (m + 1) / k (k + 1) (k + 2), and the clustering to 0.
#[test]
fn barabasi_albert_has_its_power_law() {
    let network = Network::barabasi_albert(&Ranks::default(), NODES, 3, rng()).unwrap();
    assert_eq!(network.edge_count(), 3 * (NODES as usize - 3));
    for k in 3..15 {
        assert_near(share_with_degree(&network, k), 24.0 / (k * (k + 1) * (k + 2)) as f64, 0.015);
    }
    assert!((0..NODES).any(|node| network.neighbours(node).len() > 100));
    assert_near(clustering(&network), 0.005, 0.004);
}

/// Most of these nodes come after those whose edges the generator remembers.
#[test]
fn a_large_barabasi_albert_has_the_same_law_and_its_old_nodes_grow_by_the_root() {
    let nodes = 300_000;
    let network = Network::barabasi_albert(&Ranks::default(), nodes, 2, rng()).unwrap();
    let degree = |node| network.neighbours(node).len();
    assert_eq!(network.edge_count(), 2 * (nodes as usize - 2));
    for k in 2..10 {
        let share = (0..nodes).filter(|&it| degree(it) == k).count() as f64 / f64::from(nodes);
        assert_near(share, 12.0 / (k * (k + 1) * (k + 2)) as f64, 0.002);
    }
    for born in [10_000, 70_000, 150_000] {
        let mean = (born - 2000..born + 2000).map(degree).sum::<usize>() as f64 / 4000.0;
        assert_near(mean / (f64::from(nodes) / f64::from(born)).sqrt(), 2.0, 0.06);
    }
}

#[test]
fn dense_networks_repeat_no_edge() {
    for (nodes, links) in (2..20).flat_map(|nodes| (1..nodes).map(move |links| (nodes, links))) {
        let hubs = Network::barabasi_albert(&Ranks::default(), nodes, links, rng()).unwrap();
        assert_eq!(hubs.edge_count() as u32, links * (nodes - links));
        let ring = Network::watts_strogatz(&Ranks::default(), nodes, links / 2 * 2, 0.7, rng());
        assert_eq!(ring.unwrap().edge_count() as u32, links / 2 * nodes);
    }
}

#[test]
fn what_cannot_be_made_is_refused() {
    let networks = [
        Network::from_edges(&Ranks::default(), 0, []),
        Network::from_edges(&Ranks::default(), 2, [[0, 2]]),
        Network::erdos_renyi(&Ranks::default(), 5, 4.5, rng()),
        Network::watts_strogatz(&Ranks::default(), 9, 3, 0.1, rng()),
        Network::watts_strogatz(&Ranks::default(), 4, 4, 0.1, rng()),
        Network::watts_strogatz(&Ranks::default(), 9, 4, f64::NAN, rng()),
        Network::barabasi_albert(&Ranks::default(), 3, 3, rng()),
    ];
    assert!(networks.into_iter().all(|network| network.unwrap_err().exit_status() == 2));
}
