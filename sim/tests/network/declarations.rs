//! What the headers of KONECT and Matrix Market declare is believed.

use throng_sim::{InputFormat, Options};

use crate::{NUMBERS, assert_read, assert_says, edges, read, read_with, refusal};

const MARKET: &str = "%%MatrixMarket matrix coordinate pattern general\n% A comment\n";

#[test]
fn nodes_without_edges_are_kept() {
    for file in [
        format!("{MARKET}6 6 2\n2 1\n3 2\n"),
        "%MatrixMarket matrix coordinate pattern symmetric\n6 6 2\n2 1\n3 2\n".into(),
        "% sym unweighted\n% 2 6 6\n1 2\n2 3\n".into(),
    ] {
        assert_read(&[&file], NUMBERS, &[]);
        assert_eq!(read(&file).node_count(), 6, "{file}");
        assert_eq!(read(&file).find("6").unwrap(), 5);
    }
}

#[test]
fn two_sides_stay_apart() {
    let body = "1 1\n2 1\n2 2\n3 2\n";
    for (header, nodes) in [
        ("% bip unweighted\n% 4 3 2\n".into(), 5),
        ("% bip unweighted\n".into(), 5),
        ("% bip unweighted\n% 4 4 4\n".into(), 8),
        (format!("{MARKET}3 2 4\n"), 5),
    ] {
        let file = header + body;
        assert_read(&[&file], "1~R1 2~R1 2~R2 3~R2", &["has two sides"]);
        assert_eq!(read(&file).node_count(), nodes);
        let merged = read_with(&file, Options::new().input_format(InputFormat::Edges)).unwrap();
        assert_eq!(edges(&merged), NUMBERS);
    }
    assert_read(&["% bip unweighted\n1 8\n2 8\n"], "1~8 2~8", &[]);
}

#[test]
fn header_that_the_edges_contradict_is_told_of() {
    assert_read(
        &[format!("{MARKET}3 3 2\n0 1\n1 2\n")],
        "0~1 1~2",
        &["f:3: the ids do not run from 1"],
    );
    assert_read(
        &["% sym unweighted\n% 5 3 3\n1 2\n2 3\n"],
        NUMBERS,
        &["declares 5 entries, but 2"],
    );
    assert_says(
        &refusal(format!("{MARKET}3 3 5\n1 2\n2 3\n")),
        "f:3: this declares 5 entries, but 2",
    );
    assert_says(&refusal(format!("{MARKET}99999999999999 99999999999999 1\n1 2\n")), "of memory");
    assert_says(&refusal("%%MatrixMarket matrix array real general\n1 1\n0\n"), "`array` form");
}
