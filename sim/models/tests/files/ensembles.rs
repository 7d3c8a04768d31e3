//! The series, the summary and the plot of a sweep are the same however its runs were done.

use throng_testing::{Folder, assert_has};

use crate::calls::Calls;

const SWEEP: &str =
    "sweep epidemic --entities 200 --vary transmit=0.05,0.3 --paired-seeds --replicates";

/// The options for all four outputs, whose names start with `name`.
fn outputs(name: &str) -> String {
    format!(
        "--out {name}.csv --series {name}-series.csv --summary {name}-summary.csv --plot {name}.svg"
    )
}

#[track_caller]
fn assert_same(folder: &Folder, one: &str, other: &str) {
    for ending in [".csv", "-series.csv", "-summary.csv", ".svg"] {
        assert_eq!(
            folder.read(&format!("{one}{ending}")),
            folder.read(&format!("{other}{ending}"))
        );
    }
}

#[test]
fn series_holds_the_metrics_that_each_run_gives_by_itself() {
    let folder = Folder::new();
    folder.text(&format!("{SWEEP} 2 --out plain.csv"));
    folder.text(&format!("{SWEEP} 2 {}", outputs("a")));
    assert_eq!(folder.read("a.csv"), folder.read("plain.csv"));
    let seeds = folder.column("a.csv", "seed");
    assert!(seeds[..2] == seeds[2..] && seeds[0] != seeds[1]);

    let mut expected = "transmit,replicate,seed,step,susceptible,infectious,recovered\n".to_owned();
    for (run, seed) in seeds.iter().enumerate() {
        let (transmit, replicate) = (["0.05", "0.3"][run / 2], run % 2);
        folder.json(&format!(
            "run epidemic --entities 200 --set transmit={transmit} --seed {seed} --metrics m.csv"
        ));
        let rows = folder.read("m.csv");
        expected.extend(
            rows.lines().skip(1).map(|row| format!("{transmit},{replicate},{seed},{row}\n")),
        );
    }
    assert_eq!(folder.read("a-series.csv"), expected);
}

#[test]
fn run_that_has_finished_counts_with_its_last_values() {
    let folder = Folder::new();
    folder.text(&format!("{SWEEP} 3 --quantiles 50%,0,1 {}", outputs("a")));
    let ends = folder.numbers("a.csv", "step");
    let last = ends.iter().copied().fold(0.0, f64::max);
    assert!(ends.iter().filter(|&&end| end < last).count() > 3);
    assert_eq!(folder.lines_so_far("a-summary.csv"), 1 + 2 * 3 * (last as usize + 1));

    let finals = folder.numbers("a.csv", "recovered");
    let at_end = |name| *folder.numbers("a-summary.csv", name).last().unwrap();
    let (mut own, first) = (finals[3..].to_vec(), &finals[..3]);
    own.sort_by(f64::total_cmp);
    assert_eq!(["p0", "p50", "p100"].map(at_end), own[..]);
    let [sum, first_sum] = [&own[..], first].map(|it| it.iter().sum::<f64>());
    assert_eq!(["step", "runs", "mean"].map(at_end), [last, 3.0, sum / 3.0]);
    assert_eq!(at_end("difference"), (sum - first_sum) / 3.0);
}

#[test]
fn run_that_was_stopped_is_not_carried_on() {
    let folder = Folder::new();
    folder.text("sweep particles --entities 5 --vary steps=1,3 --replicates 2 --paired-seeds --summary s.csv");
    let is_height =
        Vec::from_iter(folder.column("s.csv", "metric").iter().map(|it| it == "height"));
    let column = |name| {
        let cells = folder.column("s.csv", name).into_iter().zip(&is_height).filter(|it| *it.1);
        cells.map(|it| it.0).collect::<Vec<_>>().join(" ")
    };
    assert_eq!([column("step"), column("difference")], ["0 1 0 1 2 3", "0.0 0.0 0.0 0.0  "]);
    assert_eq!(folder.names(""), ["s.csv"]);
}

#[test]
fn outputs_are_the_same_at_any_thread_count_and_when_the_sweep_grows() {
    let folder = Folder::new();
    folder.text(&format!("{SWEEP} 4 --threads 1 {}", outputs("a")));
    folder.text(&format!("{} 2 {}", SWEEP.replace("0.05,", ""), outputs("b")));
    assert_has(
        &folder.text(&format!("{SWEEP} 4 --threads 5 {}", outputs("b"))),
        &["6 runs", "2 done before"],
    );
    assert_same(&folder, "a", "b");
}

#[test]
fn steps_that_are_cut_or_damaged_anywhere_are_made_again() {
    let folder = Folder::new();
    folder.text(&format!("{SWEEP} 2 {}", outputs("a")));
    let whole = std::fs::read(folder.path("a.csv.steps")).unwrap();
    let mut damaged = whole.clone();
    damaged[whole.len() / 2] ^= 1;
    let cuts = [0, 7, 60, whole.len() / 2, whole.len() - 1].map(|cut| &whole[..cut]);
    for steps in cuts.into_iter().chain([&damaged[..]]) {
        folder.write("b.csv", folder.read("a.csv")).write("b.csv.steps", steps);
        assert_has(&folder.notes(&format!("{SWEEP} 2 {}", outputs("b"))), &["will be repeated"]);
        assert_same(&folder, "a", "b");
        assert_has(&folder.text(&format!("{SWEEP} 2 {}", outputs("b"))), &["4 done before"]);
    }
    std::fs::remove_file(folder.path("b.csv")).unwrap();
    assert_has(&folder.text(&format!("{SWEEP} 2 {}", outputs("b"))), &["0 done before"]);
}

/// On Windows the sweep's lock would keep this test from reading the table.
#[test]
#[cfg(unix)]
fn killed_sweep_keeps_the_steps_of_its_finished_runs() {
    let folder = Folder::new();
    let sweep = "sweep particles --entities 5 --threads 1 --vary steps=1,2";
    let running = folder.start(&format!("{sweep},1e15 {}", outputs("b")));
    folder.await_lines("b.csv", 3);
    drop(running);
    assert_has(&folder.text(&format!("{sweep},3 {}", outputs("b"))), &["2 done before"]);
    folder.text(&format!("{sweep},3 {}", outputs("a")));
    assert_same(&folder, "a", "b");
}

#[test]
fn shards_counted_from_0_or_from_1_merge_into_the_outputs_of_one_call() {
    let folder = Folder::new();
    folder.text(&format!("{SWEEP} 4 {}", outputs("a")));
    for shard in 0..=3 {
        folder.text(&format!(
            "{SWEEP} 4 --shard {shard}/3 --out {shard}.csv --summary unwritten.csv"
        ));
    }
    assert_eq!([0, 1, 2].map(|it| folder.lines_so_far(&format!("{it}.csv")) - 1), [2, 3, 3]);
    assert!(!folder.path("unwritten.csv").exists());
    let merge = |name, parts| format!("{SWEEP} 4 {} --merge {parts}", outputs(name));
    for (name, parts) in
        [("b", "0.csv 1.csv 2.csv"), ("c", "3.csv 2.csv 1.csv 0.csv"), ("c", "1.csv")]
    {
        folder.text(&merge(name, parts));
        assert_same(&folder, "a", name);
    }

    folder.assert_refused(
        &merge("d", "1.csv 3.csv"),
        "lack 3 of 8 runs, first that with transmit=0.05, replicate 1",
    );
    folder.assert_refused(&(merge("d", "1.csv") + " --seed 1"), "1.csv:2: this row is not");
    std::fs::remove_file(folder.path("2.csv.steps")).unwrap();
    folder.assert_refused(&merge("d", "1.csv 2.csv 3.csv"), "lack the steps of 3 of 8 runs");
    assert!(folder.names("").iter().all(|name| !name.to_string_lossy().starts_with('d')));
    folder.text(&format!("{SWEEP} 4 --out d.csv --merge 1.csv 2.csv 3.csv"));
    assert_eq!(folder.read("d.csv"), folder.read("a.csv"));
}

#[test]
fn table_too_large_to_hold_is_read_in_pieces() {
    let folder = Folder::new();
    let sweep = "sweep epidemic --entities 20 --out s.csv --vary transmit=0.5";
    folder.text(sweep);
    let table = folder.read("s.csv");
    let outside = table.lines().last().unwrap().replacen("0.5,0,", "0.25,7,", 1) + "\n";
    let large = table + &outside.repeat(40_000);
    folder.write("s.csv", large.replace('\n', "\r\n"));
    assert_has(&folder.text(sweep), &["1 done before", "40,001 rows"]);
    assert!(folder.read("s.csv") == large);
}

#[test]
fn plot_has_bands_differences_and_responses_and_keeps_text_as_text() {
    let folder = Folder::new().with("net", "<a> b&\nb& c\n");
    let sweep = "sweep epidemic --input net --vary first=<a>,b& transmit=0.5,1 --replicates 3";
    folder.text(&format!("{sweep} --paired-seeds --plot p.svg"));
    let svg = folder.read("p.svg");
    assert_has(
        &svg,
        &["first=&lt;a&gt;, transmit=0.5", "95% confidence interval", r#""--input":"net""#],
    );
    // Four combinations, three metrics, and two columns of them.
    assert_eq!((svg.matches("<polygon").count(), svg.matches("Mean at the end").count()), (24, 2));
    assert!(!svg.contains("<a>") && !svg.contains("NaN"));
    folder.text("sweep epidemic --input net --vary first=,c --plot p.svg");
    assert_has(&folder.read("p.svg"), &["first=(none)", "\n(none)\n"]);
}

#[test]
fn wrong_outputs_are_refused_and_no_file_is_changed() {
    let folder = Folder::new().with("s.csv.steps", "mine");
    for (options, cause) in [
        ("", "--out"),
        ("--series s.txt", "must end in .parquet or .csv"),
        ("--plot s.png", "must end in .svg"),
        ("--out t.csv --summary t.csv", "would overwrite the file of --out"),
        ("--out t.csv --summary no/t.csv", "cannot write --summary"),
        ("--out s.csv --summary t.csv", "a file of another kind has that name"),
        ("--summary t.csv --quantiles 5,95", "from 0 to 1"),
        ("--out t.csv --quantiles 0.5", "--summary"),
        ("--summary t.csv --confidence 0.9", "--paired-seeds"),
        ("--out t.csv --shard 4/3", "such as 3/8"),
        ("--out t.csv --merge t.csv", "would overwrite the file of --merge"),
    ] {
        folder.assert_refused(&format!("sweep epidemic --entities 20 {options}"), cause);
    }
    assert_eq!(
        (folder.names(""), folder.read("s.csv.steps")),
        (vec!["s.csv.steps".into()], "mine".into())
    );
}

#[test]
#[ignore = "needs Python with pandas and pyarrow"]
fn pandas_works_out_the_same_summary_from_the_series_in_either_format() {
    let folder = Folder::new();
    let sweep = format!(
        "{SWEEP} 9 --vary contacts=2,4 --seed 3 --out t.csv --summary summary.csv --series"
    );
    folder.text(&format!("{sweep} s.csv"));
    folder.text(&format!("{sweep} s.parquet"));
    folder.python(include_str!("ensembles.py"));
}
