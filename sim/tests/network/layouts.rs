//! Adjacency lists and matrices are read when asked for, and never taken for edge lists.

use throng_sim::{InputFormat, Options};

use crate::{assert_says, edges, read, read_named, read_with, refusal};

fn laid_out(format: InputFormat) -> Options {
    Options::new().input_format(format)
}

#[track_caller]
fn assert_asked_for(format: InputFormat, file: &str, expected: &str, nodes: u32) {
    let refusal = refusal(file);
    assert_says(&refusal, &format!("--input-format {format} for that, or --input-format edges"));
    let network = read_with(file, laid_out(format)).unwrap();
    assert_eq!((&*edges(&network), network.node_count()), (expected, nodes), "{file}");
}

const CHAIN: &str = "a b c\nb a\nc d a\nd c\n";

#[test]
fn adjacency_list_gives_all_its_edges() {
    for (file, expected, nodes) in [
        (CHAIN, "a~b a~c c~d", 4),
        ("a,b,c\nb,c\nc,d\n", "a~b a~c b~c c~d", 4),
        ("# networkx\n0 1 2\n1 2\n2\n3\n", "0~1 0~2 1~2", 4),
        ("0 1 3\n1 0 2\n2 1 3\n3 2 0\n", "0~1 0~3 1~2 2~3", 4),
        ("1 2 3 4\n2 5 6\n3 7\n", "1~2 1~3 1~4 2~5 2~6 3~7", 7),
        ("a: b c\nb: a\nc:\n", "a~b a~c", 3),
        ("a: b, c\nb: a, c\nc: a\n", "a~b a~c b~c", 3),
    ] {
        assert_asked_for(InputFormat::Adjacency, file, expected, nodes);
    }
    assert_eq!(edges(&read_named("f.adjlist", CHAIN, Options::new()).unwrap()), "a~b a~c c~d");
    assert_eq!(edges(&read_with(CHAIN, laid_out(InputFormat::Edges)).unwrap()), "a~b c~d");

    let around = |node: u32| [0, 1, 2, 2998, 2999].map(|step| ((node + step) % 3000).to_string());
    let ring = (0..3000).map(|node| around(node).join(" ") + "\n");
    assert_says(&refusal(ring.collect::<String>()), "--input-format adjacency");
}

#[test]
fn matrix_gives_an_edge_for_each_number_but_zero() {
    let (named, numbered) = ("cy~di cy~bob ann~bob", "0~1 1~2");
    for (file, expected) in [
        (",ann,bob,cy,di\nann,0,1,0,0\nbob,1,0,1,0\ncy,0,1,0,1\ndi,0,0,1,0\n", named),
        ("who;ann;bob;cy;di\nann;-;0,5;;\nbob;;-;2;\ncy;;;-;1\ndi;;;;-\n", named),
        ("ann bob cy di\nann 0 1 0 0\nbob 1 0 1 0\ncy 0 1 0 1\ndi 0 0 1 0\n", named),
        ("ann,bob,cy,di\n0,3,0,0\n3,0,4,0\n0,4,0,5\n0,0,5,0\n", named),
        ("0 1 0 0\n1 0 1 0\n0 1 0 0\n0 0 0 0\n", numbered),
        ("0.0e+00 2.5e+00 0 0\n0 0 1.5 0\n0 0 0 0\n0 0 0 0\n", numbered),
        (",0,1,2,3\n0,0,1,0,0\n1,1,0,1,0\n2,0,1,0,0\n3,0,0,0,0\n", numbered),
        ("0,1,2,3\n0,1,0,0\n1,0,1,0\n0,1,0,0\n0,0,0,0\n", numbered),
        (
            "\"\",\"V1\",\"V2\",\"V3\",\"V4\"\n\"1\",0,1,0,0\n\"2\",1,0,0,0\n\"3\",0,0,0,0\n\"4\",0,0,0,0\n",
            "V1~V2",
        ),
    ] {
        assert_asked_for(InputFormat::Matrix, file, expected, 4);
    }
}

#[test]
fn matrix_of_many_blocks_keeps_its_rows_in_order() {
    let row = |row| {
        Vec::from_iter((0..1100).map(|it| if it == row + 1 { "1" } else { "0" })).join(",") + "\n"
    };
    let expected = Vec::from_iter((1..1100).map(|node| format!("{}~{node}", node - 1))).join(" ");
    assert_asked_for(InputFormat::Matrix, &String::from_iter((0..1100).map(row)), &expected, 1100);
}

#[test]
fn faults_in_a_matrix_are_named() {
    for (file, words) in [
        ("0 1 0\n1 0 1\n", "must be square, but this has 2 by 3 cells"),
        (",a,b\na,0,1\nb,NA,0\n", "f:3: expected a number, found \"NA\""),
        (",a,b\na,0,1\nc,1,0\n", "f:3: the row \"c\" has no column"),
        (",a,a\na,0,1\na,1,0\n", "f:1: each column needs an id of its own"),
        (",a,b\na,0,1\nb,1,0,1,1\n", "f:3: expected 2 numbers, found 4"),
    ] {
        assert_says(&read_with(file, laid_out(InputFormat::Matrix)).unwrap_err(), words);
    }
}

#[test]
fn edge_lists_that_are_square_or_ragged_stay_edge_lists() {
    for (file, expected) in [
        ("0 1 1\n1 2 1\n2 0 1\n", "0~1 0~2 1~2"),
        ("1 2 3\n2 3 1\n3 1 2\n", "1~2 1~3 2~3"),
        ("1 2 1 9\n2 3 1 9\n3 4 1 9\n4 5 1 9\n", "1~2 2~3 3~4 4~5"),
        (",0,1,2\n0,1,2,5\n1,2,3,6\n2,3,4,7\n", "1~2 2~3 3~4"),
        ("1 2\n2 3 1\n3 4\n", "1~2 2~3 3~4"),
        ("a b met at school\nb c\nc d work\n", "a~b b~c c~d"),
    ] {
        assert_eq!(edges(&read(file)), expected);
    }
}
