//! Edge lists read the same however they were saved.

use std::io::{self, Read};

use throng_sim::Network;

use crate::{IGNORED, NAMES, NUMBERS, assert_read, edges, read, refusal};

#[test]
fn any_separator_quote_and_line_end_gives_the_same_network() {
    for (ids, expected) in [(["1", "2", "3"], NUMBERS), (["ann", "bob", "cat"], NAMES)] {
        for separator in
            [" ", "   ", "\t", "\t\t", ",", ", ", " , ", ";", "; ", "|", " | ", "\u{a0}"]
        {
            for quote in ["", "\"", "'"] {
                for end in ["\n", "\r\n", "\r", "\r\r\n", " \n\n", &format!("{separator}\n")] {
                    let [a, b, c] = ids.map(|id| format!("{quote}{id}{quote}"));
                    let file = format!("{a}{separator}{b}{end}{b}{separator}{c}");
                    let header = format!("\u{feff}from{separator}to{end}{file}{end}");
                    assert_read(&[file, header], expected, &[]);
                }
            }
        }
    }
}

#[test]
fn comments_and_empty_rows_are_skipped() {
    let files = [
        "# a, b\n% c \"d\n// e\n\n1 2\n   # f\n2 3 # g, h\n",
        "1,2 # first\n,\n\"\",\"\"\n2,3#second\n\x1a",
        "sep=;\n1;2\n;;\n2;3\n",
        ",1,2\n,2,3\n",
        "%%MatrixMarket matrix coordinate pattern symmetric\n9 9 2\n2 1\n3 2\n",
        "| from | to |\n|:-----|---:|\n| 1 | 2 |\n| 2 | 3 |\n",
    ];
    assert_read(&files, NUMBERS, &[]);
}

#[test]
fn repeated_edge_counts_once_and_self_loop_adds_only_its_node() {
    let network = read("1 2\n2 1\n1 2\n2 2\n7 7\n");
    assert_eq!((network.node_count(), network.edge_count()), (3, 1));
    assert_eq!(network.neighbours(network.find("7").unwrap()), [0u32; 0]);
}

#[test]
fn order_of_lines_and_of_ends_makes_no_difference() {
    assert_read(&["10 9\n2 10\n9 2\n9 100", "100 9\n2 9\n9 10\n10 2"], "2~9 2~10 9~10 9~100", &[]);
}

#[test]
fn further_columns_are_ignored_with_one_note() {
    let files = [
        "1 2 0.5\n2 3 0.25\n",
        "1 2 0,5\n2 3 0,25\n",
        "1;2;0,5\n2;3;0,25\n",
        "1,2,a;b\n2,3,c;d\n",
        "1 2\n2 3 late\n",
        "1,2,\"met at\n4,5 Main St\"\n2,3,x\n",
        "source,target,weight\n1,2,1\n2,3,\n",
    ];
    assert_read(&files, NUMBERS, &[IGNORED]);
    assert_read(&["ann bob {'a': 1, 'b': 2}\nbob cat {}\n"], NAMES, &[IGNORED]);
}

#[test]
fn names_may_hold_the_other_separators() {
    assert_read(&["A B,C D\nC D,E F", "\"A B\" \"C D\"\n'C D' “E F”"], "A B~C D C D~E F", &[]);
    assert_read(&["A, B\tC, D\nC, D\tE, F", "A, B;C, D\nC, D;E, F"], "A, B~C, D C, D~E, F", &[]);
    assert_read(&["0|0|0\t0|0|1\n0|0|1\t0|1|1"], "0|0|0~0|0|1 0|0|1~0|1|1", &[]);
    assert_read(&["A B|C D\nC D|E F"], "A B~C D C D~E F", &["were split at pipes"]);
    assert_read(&["(0, 0) (0, 1) {}\n(0, 1) (1, 1) {}"], "(0, 0)~(0, 1) (0, 1)~(1, 1)", &[]);
    assert_read(
        &["'t Hooft,\"A \"\"B\"\"\"\n't Hooft,O'Neil"],
        "A \"B\"~'t Hooft O'Neil~'t Hooft",
        &[],
    );
}

#[test]
fn separator_in_a_further_column_does_not_cut_the_names() {
    let files = ["ann bob 0,5\nbob cat 0,7\n", "ann,bob,x;y\nbob,cat,z;w\n"];
    assert_read(&files, NAMES, &["were split at", IGNORED]);
}

#[test]
fn lines_may_differ_in_separator_where_no_id_holds_one() {
    assert_read(&["1 2\n2,3\n3;4\n4\t5\n5, 6\n"], "1~2 2~3 3~4 4~5 5~6", &[]);
    assert_read(&["ann,bob\nbob cat\n"], NAMES, &["f:2: \"bob cat\" was split at spaces"]);
    assert_eq!(
        refusal("A B,C D\nE F\nC D,G H\n"),
        "f:2: expected two node ids, found one (\"E F\")"
    );
}

#[test]
fn header_is_known_by_its_words_or_by_the_numbers_below_it() {
    assert_read(&["FromNodeId\tToNodeId\nann\tbob\nbob\tcat\n"], NAMES, &[]);
    assert_read(&["src,dst\nann,bob\nsrc,dst\nbob,cat\n"], NAMES, &[]);
    assert_read(&["person_a,person_b\nann,bob\nbob,cat\n"], NAMES, &["skipped as a header"]);
    assert_read(&["wer;wen\n1;2\n2;3\n", "a b\n1 2\n2 3\n"], NUMBERS, &["skipped as a header"]);
    assert_read(&["wer;wen;oft\nann;bob;1\nbob;cat;2\n"], NAMES, &["as a header", IGNORED]);
}

#[test]
fn first_line_of_names_is_an_edge() {
    assert_read(&["a b\nb c\n"], "a~b b~c", &[]);
    assert_read(&["node1,node2\nnode2,node3\n"], "node1~node2 node2~node3", &[]);
    assert_read(&["source a\na sink\n"], "a~sink a~source", &[]);
}

#[test]
fn line_that_could_be_a_header_or_an_edge_is_an_edge_with_a_note() {
    let note = ["start the line with #"];
    assert_read(&["wer,wen\nann,bob\nbob,cat\n"], "ann~bob bob~cat wen~wer", &note);
    assert_read(&["user1,user2\nuser3,user4\n"], "user1~user2 user3~user4", &note);
    assert_read(&["ann,bob\nbob,cat\nfrom,to\n"], "to~from ann~bob bob~cat", &note);
}

#[test]
fn first_row_of_numbers_is_a_header_above_names_and_else_an_edge_with_a_note_if_in_doubt() {
    assert_read(&["0,1\nann,bob\nbob,cat\n"], NAMES, &["skipped as a header"]);
    assert_read(&["0,1\n5,6\n6,7\n7,8\n"], "0~1 5~6 6~7 7~8", &["if they head the columns"]);
    assert_read(&["0,1\n1,2\n2,3\n3,4\n"], "0~1 1~2 2~3 3~4", &[]);
    assert_read(&["4 3\n0 1\n1 2\n2 3\n"], "0~1 1~2 2~3 3~4", &["count the nodes and the edges"]);
    assert_read(&["0 3\n0 1\n1 2\n2 3\n"], "0~1 0~3 1~2 2~3", &[]);
}

#[test]
fn longest_line_of_quotes_that_never_close_is_read() {
    assert_read(&[format!("1 2 {}\n2 3", "“a ".repeat(199_000))], NUMBERS, &[IGNORED]);
}

#[test]
fn title_above_a_header_is_skipped_with_a_note() {
    let files = ["Contacts\n\nfrom,to\n1,2\n2,3\n", "Contact survey\nfrom to\n1 2\n2 3\n"];
    assert_read(&files, NUMBERS, &["skipped as a title"]);
    assert_read(&["Contact survey,\nfrom,to\nann,bob\nbob,cat\n"], NAMES, &["skipped as a title"]);
}

#[test]
fn header_says_which_columns_hold_the_ids() {
    let files = [
        ",source,target\n0,1,2\n1,2,3\n",
        "\tsource\ttarget\n0\t1\t2\n1\t2\t3\n",
        "id,source,target\n8,1,2\n9,2,3\n",
        "i,j,start,end\n1,2,7,8\n2,3,8,9\n",
        "time,to,from\n8,1,2\n9,2,3\n",
        "\"from\" \"to\"\n\"1\" 2 3\n\"2\" 1 2\n",
    ];
    for file in files {
        let network = read(file);
        assert_eq!(edges(&network), NUMBERS, "{file}");
        assert!(network.notes()[0].contains(IGNORED));
    }
    let files = [",0,1\n0,1,2\n1,2,3\n", "t,node1,node2\n8,1,2\n9,2,3\n", "t i j\n8 1 2\n9 2 3\n"];
    assert_read(&files, NUMBERS, &["as a header", IGNORED]);
}

#[test]
fn whole_numbers_written_as_floats_are_the_same_nodes() {
    let files = ["1,2.0\n2,3.0\n", "1.000e+00 2.000e+00\n2.000e+00 3.000e+00\n"];
    assert_read(&files, NUMBERS, &["whole numbers"]);
    assert_read(&["1e+05 1\n100000 2\n"], "1~100000 2~100000", &["whole numbers"]);
    assert_eq!(read("1 2").find("2.0").unwrap(), 1);
}

#[test]
fn other_spellings_are_other_nodes_with_a_note_where_they_look_alike() {
    assert_read(&["007 1\n7 2\n"], "1~007 2~7", &["f:1: \"007\" and \"7\" were read as different"]);
    assert_eq!(read("1 2\n01 +2\n1.0 2\n".repeat(9)).node_count(), 4);
    assert_read(&["Ann bob\nANN bob\n"], "ANN~bob Ann~bob", &["different nodes"]);
    for id in ["bob.", "ｂｏｂ", "\"b ob\""] {
        assert!(read(format!("ann,bob\nann,{id}")).notes()[0].contains("different nodes"));
    }
    assert_read(&["1.1 1.10\n1.10 1e3\n"], "1.1~1.10 1e3~1.10", &[]);
    assert_read(
        &["18446744073709551616 18446744073709551617"],
        "18446744073709551616~18446744073709551617",
        &[],
    );
    assert!(read("007 008").find("7").unwrap_err().to_string().ends_with("nearest id is \"007\""));
}

#[test]
fn ids_that_are_probably_not_nodes_are_pointed_out() {
    assert_read(
        &["1 2\n2 3\nTotal 2\n"],
        "1~2 2~3 2~Total",
        &["f:3: \"Total\" was read as a node"],
    );
    assert_read(&["ann,#a\n#a,bob\n"], "#a~ann", &["f:2: this was skipped as a comment"]);
    assert!(refusal("1,2\n2,NA\n").starts_with("f:2: \"NA\" marks a missing value"));
    assert!(refusal("1,2\n#REF!,2\n").starts_with("f:2: \"#REF!\" marks a missing value"));
    assert!(refusal("1,2\n1.23457E+11,2\n").contains("rounded by a spreadsheet"));
    assert!(refusal("ann -> bob\n").contains("\"->\" is not a node id"));
}

#[test]
fn names_survive_every_encoding() {
    let (text, expected) = ("Zoë,José\r\nJosé,Al\r\n", "Al~José Zoë~José");
    let marked = format!("\u{feff}{text}");
    for text in [text, &marked] {
        let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
        let files: [Vec<u8>; 3] = [text.into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)];
        assert_read(&files, expected, &[]);
    }
    assert_read(&["Zoë,José\nJose\u{301},Al\n"], expected, &[]);
    assert_read(&[b"Zo\xeb,Jos\xe9\nJos\xe9,Al\n"], expected, &["Windows-1252"]);
    assert!(
        refusal(b"Al,Jos\xc3\xa9\nJos\xe9,Bo\n").starts_with("f:2: this line is not valid UTF-8")
    );
}

#[test]
fn line_that_cannot_be_read_gets_its_number_and_cause() {
    let cases = [
        ("# c\r\n\r\nann bob\r\nalice\r\n", "f:4: expected two node ids, found one (\"alice\")"),
        ("alice\nann bob\nbob cat\n", "f:1: expected two node ids, found one (\"alice\")"),
        ("7\n1 2\n", "f:1: expected two node ids, found one (\"7\")"),
        ("1,2,9\n,3,9\n", "f:2: expected two node ids, found one (\"3\")"),
        ("1\t2\t9\n3\t\t9\n4\t5\t9\n", "f:2: expected two node ids, found one (\"3\")"),
        ("1,2,\"a\nb\"\n3,\n", "f:3: expected two node ids, found one (\"3\")"),
        ("a,b\nb,\"c\nc,d\n", "f:2: a quote is not closed"),
        ("a,b\nb,\"c\nc,d\"\n", "f:2: the id \"c\\nc,d\" runs over several lines"),
        ("1 2\n2 \x003\n", "f:2: byte 0x00 is not text"),
        ("sep=~\n1~2\n", "f:1: columns must be separated by"),
    ];
    for (file, expected) in cases {
        assert!(refusal(file).starts_with(expected), "{file:?}: {}", refusal(file));
    }
}

#[test]
fn file_without_edges_or_of_another_format_is_refused_by_name() {
    let cases: [(&[u8], &str); 8] = [
        (b"", "no edges"),
        (b"# nothing\n\n", "no edges"),
        (b"source,target\n", "no edges"),
        (b"\xfd7zXZ\0", "xz"),
        (b"PK\x03\x04", "workbook"),
        (b"<?xml version=\"1.0\"?>", "XML"),
        (b"graph [\n node [\n", "GML"),
        (b"*Vertices 3\n1 \"a\"\n", "Pajek"),
    ];
    for (file, expected) in cases {
        assert!(refusal(file).contains(expected), "{}", refusal(file));
    }
}

#[test]
fn limits_are_errors_and_endless_zeros_are_not_read_to_their_end() {
    assert!(refusal(format!("1 {}", "x".repeat(1001))).contains("longer than 1000 bytes"));
    assert!(refusal("1 ".repeat(500_001)).contains("longer than 1 MB"));
    let error = Network::from_reader(io::repeat(0).take(u64::MAX), "f").unwrap_err();
    assert_eq!(error.to_string(), "f: this is a binary file, not text");
}

#[test]
fn any_jumble_gives_a_symmetric_network_or_an_error() {
    let pieces = [
        "1", "2", "0", "a", "é", " ", " ", "\t", ",", ",", ";", "\n", "\n", "\n", "\r", "\"", "'",
        "“", "”", "#", "%", "(", ")", " {'", "}", ".", "e+", "-", "from", "to", "sep=", "\u{feff}",
        "|", ":",
    ];
    let mut rng = throng::Rng::new(0, 0, "jumble");
    let mut accepted = 0;
    for _ in 0..20_000 {
        let length = rng.below(16);
        let file: String = (0..length).map(|_| pieces[rng.below(34) as usize]).collect();
        let Ok(network) = Network::from_reader(file.as_bytes(), "f") else { continue };
        accepted += 1;
        for a in 0..network.node_count() {
            assert_eq!(network.find(network.id(a)).ok(), Some(a), "{file:?}");
            assert!(network.neighbours(a).iter().all(|&b| network.neighbours(b).contains(&a)));
        }
    }
    assert!(accepted > 1000);
}
