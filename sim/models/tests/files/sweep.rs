//! A sweep gives the same file whatever the threads and however often it is killed.

use std::collections::BTreeSet;

use throng_testing::Folder;

use crate::calls::{Calls, NO_SUCH_FILE};

const SWEEP: &str = "sweep epidemic --entities 300 --vary transmit=0.1:0.3:0.1 contacts=2,5";

#[test]
fn each_combination_gets_its_rows_in_order_at_any_thread_count() {
    let folder = Folder::new();
    folder.text(&format!("{SWEEP} --replicates 2 --threads 1 --out a.csv"));
    folder.text(&format!("{SWEEP} --replicates 2 --threads 5 --out b.csv"));
    assert_eq!(folder.read("a.csv"), folder.read("b.csv"));
    let column = |name| folder.column("a.csv", name).join(" ");
    assert_eq!(column("transmit"), "0.1 0.1 0.1 0.1 0.2 0.2 0.2 0.2 0.3 0.3 0.3 0.3");
    assert_eq!(column("contacts"), "2 2 5 5 2 2 5 5 2 2 5 5");
    assert_eq!(column("replicate"), "0 1 0 1 0 1 0 1 0 1 0 1");
}

#[test]
fn ten_replicates_of_one_seed_are_ten_different_runs_each_repeatable() {
    let folder = Folder::new();
    let start = "particles --entities 40 --steps 3";
    folder.text(&format!("sweep {start} --seed 7 --replicates 10 --out s.csv"));
    let [seeds, heights] = ["seed", "height"].map(|name| folder.column("s.csv", name));
    assert_eq!(heights.iter().collect::<BTreeSet<_>>().len(), 10);
    for (seed, height) in seeds.iter().zip(&heights) {
        folder.json(&format!("run {start} --seed {seed} --metrics m.csv"));
        assert_eq!(folder.column("m.csv", "height")[3], *height);
    }
    folder.text(&format!("sweep {start} --seed 8 --replicates 10 --out t.csv"));
    assert!(folder.column("t.csv", "seed").iter().all(|seed| !seeds.contains(seed)));
}

#[test]
fn file_cut_anywhere_below_its_header_is_completed_by_the_missing_runs_alone() {
    let folder = Folder::new();
    folder.text(&format!("{SWEEP} --out whole.csv"));
    let whole = folder.read("whole.csv");
    let header = whole.find('\n').unwrap() + 1;
    for cut in (header..whole.len()).step_by(23).chain([0, whole.len() - 2, whole.len()]) {
        let folder = Folder::new().with("s.csv", &whole[..cut]);
        let done = whole[..(cut + 1).min(whole.len())].matches('\n').count().saturating_sub(1);
        let summary = folder.text(&format!("{SWEEP} --out s.csv"));
        assert!(summary.contains(&format!(" {done} done before")), "{cut}: {summary}");
        assert_eq!(folder.read("s.csv"), whole);
    }
}

/// On Windows the sweep's lock would also keep this test from reading the file.
#[test]
#[cfg(unix)]
fn killed_sweep_keeps_its_finished_runs_and_shuts_out_a_second() {
    let folder = Folder::new();
    let sweep = "sweep particles --entities 5 --threads 1 --out s.csv --vary steps=1,2";
    let running = folder.start(&format!("{sweep},1e15"));
    folder.await_lines("s.csv", 3);
    folder.assert_refused(sweep, "another sweep is writing it");
    drop(running);
    assert!(folder.text(&format!("{sweep},3")).contains("2 done before"));
    assert_eq!(folder.column("s.csv", "step"), ["1", "2", "3"]);
}

#[test]
fn grid_may_grow_or_shrink_and_be_saved_by_a_spreadsheet_in_between() {
    let folder = Folder::new();
    folder.text(&format!("{SWEEP} --replicates 2 --out whole.csv"));
    folder.text("sweep epidemic --entities 300 --vary transmit=.20 contacts=5 --out s.csv");
    let saved = format!("\u{feff}{}", folder.read("s.csv").replace(',', ";").replace('\n', "\r\n"));
    let folder = folder.with("s.csv", &saved);
    assert!(folder.text(&format!("{SWEEP} --replicates 2 --out s.csv")).contains("11 runs"));
    assert_eq!(folder.read("s.csv"), folder.read("whole.csv"));
    assert!(folder.text(&format!("{SWEEP} --out s.csv")).ends_with("has 12 rows\n"));
}

#[test]
fn table_is_known_again_whatever_a_spreadsheet_did_to_its_numbers() {
    let sweep = "sweep particles --entities 20 --steps 2 --vary mist=0.1,0.25 --replicates 2";
    let folder = Folder::new();
    folder.text(&format!("{sweep} --out whole.csv"));
    let whole = folder.read("whole.csv");
    let german = whole.replace(',', ";").replace('.', ",");
    let seeds = folder.column("whole.csv", "seed");
    let rounded = seeds.iter().fold(german.clone(), |text, seed| text.replace(seed, "2,79096E+14"));
    let with_dates = whole.replace("\n0.25,", "\nJan 25,");
    for saved in [german, rounded, with_dates] {
        folder.write("s.csv", &saved);
        assert!(folder.text(&format!("{sweep} --out s.csv")).contains("4 done before"), "{saved}");
        assert_eq!(folder.read("s.csv"), whole);
    }
}

#[test]
fn file_of_other_settings_is_refused_and_kept() {
    let folder = Folder::new().with("notes.csv", "a,b\n").with("net", "1 2\n");
    folder.assert_refused(&format!("{SWEEP} --out notes.csv"), "not a sweep with the columns");
    folder.text(&format!("{SWEEP} --out s.csv"));
    let before = folder.read("s.csv");
    for other in ["--seed 1", "--set recover=0.5", "--entities 301", "--steps 3"] {
        folder.assert_refused(&format!("{SWEEP} {other} --out s.csv"), "s.csv:2: this row is not");
    }
    assert_eq!([folder.read("s.csv"), folder.read("notes.csv")], [before, "a,b\n".into()]);

    folder.text("sweep epidemic --input net --out n.csv");
    folder.with("net", "1 3\n").assert_refused("sweep epidemic --input net --out n.csv", "n.csv:2");
}

#[test]
fn wrong_grid_is_refused_before_any_run() {
    let folder = Folder::new();
    for (options, cause) in [
        ("--vary transmitt=1", "did you mean `transmit`?"),
        ("--vary transmit=0.5:1.5:0.5", r#"from 0 to 1, not "1.5""#),
        ("--vary transmit=0:1:0", "its step is 0"),
        ("--vary transmit=0.5,.50", "occurs twice"),
        ("--vary transmit=0 --set transmit=1", "given twice"),
        ("--vary seed=1,2", "--replicates"),
        ("--vary contacts=1:1000:1 --replicates 1001", "1,001,000 runs"),
        ("--replicates 0", "at least 1"),
        ("--input missing", &format!("missing: {NO_SUCH_FILE}")),
    ] {
        folder.assert_refused(&format!("sweep epidemic {options} --out s.csv"), cause);
    }
    folder.assert_refused("sweep epidemic --out no/s.csv", "cannot write --out no/s.csv");
    assert_eq!(folder.path("").read_dir().unwrap().count(), 0);
}

#[test]
fn run_that_fails_is_named_and_stops_no_other() {
    let folder = Folder::new().with("net", "=a b\n");
    let call = "sweep epidemic --input net --vary first=c,=a,d --out s.csv";
    folder.assert_refused(call, "2 of 3 runs failed, first that with first=c, replicate 0");
    assert_eq!(folder.column("s.csv", "first"), [r#""'=a""#]);
    folder.assert_refused(call, "2 of 2 runs failed");
}
