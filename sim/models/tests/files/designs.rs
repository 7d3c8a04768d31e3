//! The combinations of a sweep, from a table or drawn from ranges.

use std::collections::BTreeSet;

use throng_testing::{Folder, assert_has};

use crate::calls::Calls;

const SWEEP: &str = "sweep epidemic --entities 30 --steps 2";

#[test]
fn design_gives_the_rows_that_a_grid_has_for_its_combinations_however_it_was_saved() {
    let folder = Folder::new();
    folder.text(&format!(
        "{SWEEP} --vary transmit=0.125,0.5 contacts=2,5 recover=0.1,0.2 --out grid.csv"
    ));
    let grid = folder.read("grid.csv");
    let expected =
        [0, 7, 8, 1, 2].map(|line| grid.split_inclusive('\n').nth(line).unwrap()).concat();
    for design in [
        "transmit,contacts\n0.5,5\n0.125,2\n",
        "\u{feff}Plan B;;\r\n\r\nScenario;Transmit;Contacts\r\nhigh;0,5;5\r\n;;\r\nlow;0,125;2\r\n",
        ",transmit,contacts\n0,5e-1,5.0\n# the other end\n1,.125,2.0",
        "\"transmit\" \"contacts\"\n\"1\" 0.5 5\n\"2\" 0.125 2\n",
    ] {
        let folder = Folder::new().with("d.csv", design);
        folder.text(&format!("{SWEEP} --design d.csv --vary recover=0.1,0.2 --out s.csv"));
        assert_eq!(folder.read("s.csv"), expected, "{design}");
    }
}

#[test]
fn fault_in_a_design_is_named_with_its_line() {
    for (design, cause) in [
        (
            "transmit,contcts\n0.5,2\n",
            "d.csv:1: there is no parameter \"contcts\"; did you mean `contacts`?",
        ),
        (
            "transmit\n0.5\n\n1.5\n",
            "d.csv:4: column \"transmit\": `transmit` must be a number from 0 to 1",
        ),
        ("transmit,contacts\n0.5,\n", "d.csv:2: column \"contacts\""),
        ("transmit,contacts\n0.5\n", "d.csv:2: expected 2 cells"),
        ("transmit\n0.5\n.50\n", "d.csv:3: this repeats line 2"),
        ("transmit,Transmit\n0.5,1\n", "two columns for `transmit`"),
        ("transmit,seed\n0.5,1\n", "--replicates varies the seed"),
        ("name,transmit\na,0.1\nb,0.2\nTotal,0.3\n", "d.csv:4: this looks like a row of totals"),
        ("transmit\n", "no row below this header"),
        ("0.5,2\n", "expected a header that names some of the parameters: "),
        ("recover\n0.5\n", "`recover` is given twice"),
    ] {
        let folder = Folder::new().with("d.csv", design);
        folder
            .assert_refused(&format!("{SWEEP} --design d.csv --set recover=1 --out s.csv"), cause);
        assert_eq!(folder.names(""), ["d.csv"]);
    }
}

/// Into which of so many equal `parts` of the range from 0.2 to 0.6 each value of a column falls.
fn parts(folder: &Folder, file: &str, name: &str, parts: f64) -> Vec<u64> {
    folder.numbers(file, name).iter().map(|value| ((value - 0.2) / 0.4 * parts) as u64).collect()
}

#[test]
fn latin_hypercube_uses_each_part_of_each_range_once() {
    let folder = Folder::new();
    let sweep = format!("{SWEEP} --sample 30 --vary transmit=0.2:0.6 recover=0.2:0.6 contacts=1:3");
    folder.text(&format!("{sweep} --out s.csv"));
    let [transmit, recover] =
        ["transmit", "recover"].map(|name| parts(&folder, "s.csv", name, 30.0));
    assert!(
        [&transmit, &recover]
            .iter()
            .all(|it| BTreeSet::from_iter(*it).into_iter().copied().eq(0..30))
    );
    assert!(transmit != recover && !transmit.is_sorted());
    let contacts = folder.column("s.csv", "contacts");
    assert_eq!(
        ["1", "2", "3"].map(|value| contacts.iter().filter(|it| *it == value).count()),
        [10; 3]
    );

    assert_has(&folder.text(&format!("{sweep} --out s.csv")), &["30 done before"]);
    folder.text(&format!("{sweep} --seed 1 --out t.csv"));
    assert_ne!(parts(&folder, "t.csv", "transmit", 30.0), transmit);
}

#[test]
fn sobol_sample_fills_the_square_evenly_and_can_be_extended() {
    let folder = Folder::new();
    let sweep = format!(
        "{SWEEP} --vary transmit=0.2:0.6 recover=0.2:0.6 --sampler sobol --out s.csv --sample"
    );
    folder.text(&format!("{sweep} 16"));
    assert_has(&folder.text(&format!("{sweep} 64")), &["16 done before", "has 64 rows"]);
    for across in [1.0, 4.0, 8.0, 64.0] {
        let cells = parts(&folder, "s.csv", "transmit", across).into_iter();
        assert_eq!(
            BTreeSet::from_iter(cells.zip(parts(&folder, "s.csv", "recover", 64.0 / across))).len(),
            64
        );
    }
}

#[test]
fn sample_says_what_it_cannot_draw() {
    let folder = Folder::new();
    for (options, cause) in [
        ("--vary transmit=0:1", "or draw from it with --sample N"),
        ("--sample 5 --vary transmit=0:1:0.5", "NAME=FROM:TO"),
        ("--sample 5 --vary transmit=0.5:0.1", "the lesser first"),
        ("--sample 5 --vary transmit=0:2", r#"from 0 to 1, not "2""#),
        ("--sample 5 --vary contacts=1:2.5", r#"not "2.5""#),
        ("--sample 70k --sampler sobol --vary transmit=0:1", "at most 65,536"),
    ] {
        folder.assert_refused(&format!("{SWEEP} {options} --out s.csv"), cause);
    }
    let notes = folder.notes(&format!("{SWEEP} --sample 9 --vary contacts=1:3 --out s.csv"));
    assert_has(&notes, &["drew 6 combinations that it had already, which leaves 3"]);
}
