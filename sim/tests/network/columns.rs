//! `--columns` picks the nodes, and is asked for where the first two columns are unlikely to be those.

use throng::Rng;
use throng_sim::{InputFormat, Options};

use crate::{IGNORED, NAMES, NUMBERS, assert_says, edges, read, read_with, refusal};

fn columns(first: &str, second: &str) -> Options {
    Options::new().columns(first, second)
}

/// Rows made of their number and three random numbers below `nodes`, of which the first two differ.
fn table(rows: u64, nodes: u64, row: impl Fn(u64, [u64; 3]) -> String) -> String {
    let mut rng = Rng::new(0, 0, "table");
    let mut draw = || {
        let first = rng.below(nodes);
        [first, (first + 1 + rng.below(nodes - 1)) % nodes, rng.below(nodes)]
    };
    (0..rows).map(|number| row(number, draw()) + "\n").collect()
}

#[test]
fn columns_are_named_by_header_or_by_number() {
    let by_day = "day,infector,infectee\n101,1,2\n102,2,3\n";
    for (file, first, second) in [
        (by_day, "infector", "infectee"),
        (by_day, "Infectee", "2"),
        (by_day, "2", "3"),
        ("Cases\n\nday;infector;infectee\n101;1;2\n102;2;3\n", "infector", "infectee"),
        ("# A survey\n# when\twho\twhom\n101\t1\t2\n102\t2\t3\n", "who", "whom"),
        ("\"day\" \"a\" \"b\"\n\"1\" 101 1 2\n\"2\" 102 2 3\n", "a", "b"),
        ("1 x 2\n2 y 3\n", "3", "1"),
        ("source,target,a,b\n7,8,1,2\n8,9,2,3\n", "a", "b"),
    ] {
        let network = read_with(file, columns(first, second)).unwrap();
        assert_eq!(edges(&network), NUMBERS, "{file}");
        assert!(network.notes().iter().all(|note| !note.contains(IGNORED)), "{file}");
    }
    let network = read_with("wer,wen\nann,bob\nbob,cat\n", columns("wer", "wen")).unwrap();
    assert_eq!((&*edges(&network), network.notes()), (NAMES, &[][..]));
}

#[test]
fn columns_that_are_not_there_are_refused() {
    let refusal = |options| read_with("day,infector,infectee\n101,1,2\n", options).unwrap_err();
    assert_says(&refusal(columns("infecter", "day")), "did you mean `infect");
    assert_says(&refusal(columns("0", "1")), "numbered from 1");
    assert_says(&refusal(columns("1", "day")), "one column twice");
    assert_says(&refusal(columns("4", "5")), "f:2: expected two node ids, found none in columns 4");
    assert_says(&refusal(columns("1", "2").input_format(InputFormat::Matrix)), "is for edge lists");
}

#[test]
fn times_and_row_numbers_are_not_taken_for_nodes() {
    let contacts = "100\t11\t12\tA\tA\n120\t12\t13\tA\tB\n120\t11\t12\tA\tA\n140\t13\t14\tB\tB\n";
    assert_eq!(
        refusal(contacts),
        "f: columns 2 and 3 have far more ids in common than 1 and 2, which are usually the nodes; give \
         --columns 2,3 for edges such as \"11\" to \"12\", or --columns 1,2 for edges such as \"100\" to \"11\""
    );
    assert_eq!(read_with(contacts, columns("1", "2")).unwrap().node_count(), 6);

    for (file, nodes) in [
        (contacts.into(), 4),
        ("day,infector,infectee\n101,1,2\n102,2,3\n102,2,4\n103,4,5\n".into(), 5),
        ("0,ann,bob\n1,bob,cy\n2,cy,di\n".into(), 4),
        ("V1,V2,V3\n101,1,2\n102,2,3\n103,3,4\n".into(), 4),
        // Some of the times, days and row numbers are ids too.
        (
            table(3000, 75, |row, [a, b, _]| format!("{} {} {}", row / 2 * 20, a + 1100, b + 1100)),
            75,
        ),
        (table(3000, 300, |row, [a, b, _]| format!("{},{a},{b}", row / 100)), 300),
        (table(30, 10, |row, [a, b, _]| format!("{row},{a},{b}")), 10),
        (table(900, 100, |row, [a, b, _]| format!("{row},{a}.0,{b}")), 100),
    ] {
        assert_says(&refusal(&file), "--columns 2,3");
        assert_eq!(read_with(&file, columns("2", "3")).unwrap().node_count(), nodes);
    }
    // The first thousand lines have hardly a node twice.
    assert_says(
        &refusal(table(40_000, 50_000, |_, [a, b, _]| format!("t {a} {b}"))),
        "--columns 2,3",
    );
    assert_says(&refusal("ann likes bob\nbob likes cy\ncy knows di\n"), "--columns 1,3");
}

#[test]
fn weights_are_not_taken_for_nodes() {
    let complete =
        (0..120).flat_map(|a| (a + 1..120).map(move |b| format!("{a} {b} {}\n", 1 + a * b % 119)));
    for file in [
        "1 2 3\n2 3 4\n3 4 5\n4 5 6\n".into(),
        "1 2 5\n2 3 7\n3 1 2\n".into(),
        "0 1 2\n0 2 3\n0 3 1\n".into(),
        "ann,1,1\nann,2,1\nbob,1,2\nbob,2,3\n".into(),
        "person,place,weight\nann,1,2\nbob,2,1\n".into(),
        "1 101 3\n2 102 1\n3 101 2\n".into(),
        table(2000, 100, |_, [a, b, w]| format!("{a} {b} {w}")),
        table(2000, 100, |_, [a, b, w]| format!("u{a} {b} {}", 1 + w % 5)),
        table(2000, 10, |row, [_, b, w]| format!("u{row} {b} {w}")),
        table(300, 300, |row, [a, _, w]| format!("{} {} {}", row + 1, a % (row + 1), w % 9)),
        table(200, 100, |_, [a, b, w]| format!("{a} {} {}", b + 100, 2 * w)),
        "0,1,5\n0,6,2\n1,2\n2,3,1\n3,4\n4,5,3\n5,6\n".into(),
        // Its first thousand lines have few nodes in the first column.
        complete.collect(),
    ] {
        assert_eq!(edges(&read(&file)), edges(&read_with(&file, columns("1", "2")).unwrap()));
    }
}
