//! A sweep reads its population or network once, and each run is as if it had read the file itself.

use std::fmt::Write;

use throng_testing::Folder;

use crate::calls::Calls;

/// The metrics of each of a sweep's runs are those of `run` with its seed, and it has the same notes.
#[track_caller]
fn assert_runs_are_those_of_the_file(folder: &Folder, options: &str, metrics: &[&str]) {
    let notes = folder.notes(&format!("sweep {options} --replicates 3 --threads 2 --out s.csv"));
    for (row, seed) in folder.column("s.csv", "seed").iter().enumerate() {
        assert_eq!(
            folder.notes(&format!("run {options} --seed {seed} --json --metrics m.csv")),
            notes
        );
        for metric in metrics {
            assert_eq!(
                folder.column("m.csv", metric).last(),
                folder.column("s.csv", metric).get(row)
            );
        }
    }
    std::fs::remove_file(folder.path("s.csv")).unwrap();
}

#[test]
fn table_of_several_kinds_and_batches_gives_each_run_the_same_entities() {
    let folder = Folder::new();
    folder.json("run wolf-sheep --entities 4000 --steps 3 --record all.csv --record-at last");
    assert!(folder.lines_so_far("all.csv") > 9000);
    assert_runs_are_those_of_the_file(
        &folder,
        "wolf-sheep --scene all.csv --steps 4",
        &["wolves", "sheep", "grass"],
    );
}

#[test]
fn network_gives_each_run_the_same_contacts_and_notes() {
    let mut edges = String::new();
    (0..200).for_each(|node| writeln!(edges, "{node},{},0.5", node * 7 % 61).unwrap());
    let folder = Folder::new().with("net.csv", &edges);
    assert_runs_are_those_of_the_file(
        &folder,
        "epidemic --input net.csv --set transmit=0.4",
        &["recovered"],
    );
}

/// On Windows the sweep's lock would keep this test from reading the table.
#[test]
#[cfg(unix)]
fn file_is_not_needed_after_the_first_run() {
    for (model, text) in
        [("epidemic --input", "a b\nb c\n"), ("flock --scene", "x,y,vx,vy\n1,1,0,1\n2,1,1,0\n")]
    {
        let folder = Folder::new().with("in.csv", text);
        let _running = folder.start(&format!(
            "sweep {model} in.csv --steps 2 --replicates 100k --threads 1 --out s.csv"
        ));
        folder.await_lines("s.csv", 2);
        std::fs::remove_file(folder.path("in.csv")).unwrap();
        folder.await_lines("s.csv", folder.lines_so_far("s.csv") + 50);
    }
}
