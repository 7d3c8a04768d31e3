//! A file that is read in many blocks gives what its edges say, on any number of threads.

use std::collections::{BTreeMap, BTreeSet};

use throng::Rng;
use throng_sim::Network;

use crate::{assert_says, edges, read, refusal};

fn on_threads(threads: usize, file: &str) -> Network {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| read(file))
}

#[test]
fn numbers_and_names_are_numbered_and_joined_as_a_plain_map_would() {
    let mut rng = Rng::new(0, 0, "large");
    let mut id = || match (rng.below(4), rng.below(3000)) {
        (0, number) => format!("n{number}"),
        (1, number) => (268_434_000 + number).to_string(),
        (_, number) => (number * number).to_string(),
    };
    let (mut file, mut expected) = (String::new(), BTreeMap::<_, BTreeSet<_>>::new());
    for _ in 0..40_000 {
        let [a, b] = [id(), id()].map(|id| (id.len(), id));
        file += &format!("{} {}\n", a.1, b.1);
        for (node, other) in [(&a, &b), (&b, &a)] {
            expected.entry(node.clone()).or_default().extend((a != b).then(|| other.clone()));
        }
    }
    let networks = [1, 3].map(|threads| on_threads(threads, &file));
    for network in &networks {
        assert_eq!(network.node_count() as usize, expected.len());
        for (node, ((_, id), others)) in (0..).zip(&expected) {
            assert_eq!(network.id(node), id);
            let found = network.neighbours(node).iter().map(|&other| network.id(other));
            assert!(found.eq(others.iter().map(|other| &other.1)), "{id}");
        }
    }
    assert_eq!(networks[0].notes(), networks[1].notes());
}

/// More than the 8 MB that are read at a time. Each edge has a remark that runs over lines like edges.
fn long_path(line_end: &str) -> String {
    let remark = format!("{}{line_end}7,9{line_end}", "x".repeat(400)).repeat(2);
    let short = (0..2000).map(|node| format!("{node},{},{line_end}", node + 1));
    short
        .chain((2000..13_000).map(|node| format!("{node},{},\"{remark}\"{line_end}", node + 1)))
        .collect()
}

#[test]
fn quotes_line_numbers_and_encodings_hold_across_the_cuts() {
    let expected = Vec::from_iter((0..13_000).map(|node| format!("{node}~{}", node + 1))).join(" ");
    for line_end in ["\r\n", "\r"] {
        assert!(edges(&read(long_path(line_end))) == expected);
    }
    let path = long_path("\n");
    assert_says(&refusal(format!("{path}7\n")), "f:57001: expected two node ids");
    let mixed = [b"# Jos\xe9\n", path.as_bytes(), "Zoë,1\n".as_bytes()].concat();
    assert_says(&refusal(mixed), "f:1: this line is not valid UTF-8");
}
