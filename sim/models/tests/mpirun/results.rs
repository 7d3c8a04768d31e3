//! The same results on any number of ranks, and the calls that are refused.

use std::fmt::Write;
use std::fs;
use std::process::Command;

use serde_json::Value;
use throng_testing::{Folder, assert_one_error, real_data, succeed};

use crate::{Calls, PLAIN, THRONG, result};

/// Compares the last state, the notes, and the metrics of every step.
#[track_caller]
fn assert_same(folder: &Folder, call: &str, counts: &[usize]) {
    let run = |ranks| {
        let output = folder.output(ranks, &format!("run {call} --metrics m.csv --json"));
        (result(&output), String::from_utf8(output.stderr).unwrap(), folder.read("m.csv"))
    };
    let expected = run(PLAIN);
    assert!(expected.2.lines().count() > 5);
    counts.iter().for_each(|&ranks| assert_eq!(run(ranks), expected, "{call} on {ranks} ranks"));
}

#[test]
fn lj_has_the_same_bits_on_any_number_of_ranks() {
    // It is hot and its cutoff short, so that atoms soon change ranks.
    let call = "lj --entities 500 --steps 60 --set temperature=30 --set cutoff=1.5 --set dt=0.003";
    assert_same(&Folder::new(), call, &[1, 2, 3, 4]);
    assert_same(&Folder::new(), "lj --entities 860 --steps 12 --set rebuild=5 --threads 2", &[3]);
}

#[test]
fn flock_has_the_same_bits_on_any_number_of_ranks() {
    assert_same(
        &Folder::new(),
        "flock --entities 2000 --steps 25 --set density=0.1",
        &[1, 2, 3, 4],
    );
}

#[test]
fn epidemic_has_the_same_bits_on_any_number_of_ranks() {
    assert_same(&Folder::new(), "epidemic --entities 10k --seed 3", &[1, 2, 3, 4]);
}

#[test]
fn wolf_sheep_ants_and_town_have_the_same_bits_on_any_number_of_ranks() {
    for call in [
        "wolf-sheep --entities 1000 --steps 20",
        "ants --entities 1500 --steps 30",
        "town --entities 4000 --steps 20 --set vaccination=5 --event-order random",
    ] {
        assert_same(&Folder::new(), call, &[2, 3, 4]);
    }
}

#[test]
fn a_log_is_that_of_one_process_also_across_a_resume() {
    let (folder, call) = (Folder::new(), "run town --entities 3000 --events Case,TownProgress");
    folder.output(PLAIN, &format!("{call} --steps 12 --record-events whole.csv"));
    folder.output(3, &format!("{call} --steps 7 --record-events e.csv --checkpoint c"));
    folder.output(2, &format!("{call} --steps 12 --record-events e.csv --resume c"));
    assert!(folder.read("whole.csv").lines().count() > 500);
    assert_eq!(folder.read("e.csv"), folder.read("whole.csv"));
    folder.output(2, &format!("{call} --steps 2 --record-events e.parquet"));
    assert_eq!(folder.names("e.parquet"), ["part-00000000.parquet"]);
}

#[test]
fn a_profile_sets_the_ranks_side_by_side() {
    let (folder, call) = (Folder::new(), "run flock --entities 900 --steps 4 --profile");
    let output = folder.output(3, &format!("{call} --json"));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let ranks = report["by_rank"].as_array().unwrap();
    let total = |field: &str| ranks.iter().map(|rank| rank[field].as_u64().unwrap()).sum::<u64>();
    assert_eq!((ranks.len(), total("entities")), (3, 900));
    assert_eq!(report["bytes_per_step"], total("bytes_sent") / 4);
    for rank in ranks {
        let [time, waiting] = ["seconds", "waiting_seconds"].map(|it| rank[it].as_f64().unwrap());
        assert!(
            0.0 < waiting && waiting < time && rank["messages_sent"].as_u64() > Some(8),
            "{rank}"
        );
    }
    let summary = String::from_utf8(folder.output(2, call).stdout).unwrap();
    let heading = ["rank", "entities", "time", "waiting", "sent", "messages"];
    assert!(summary.lines().any(|line| line.split_whitespace().eq(heading)), "{summary}");
}

#[test]
fn ranks_share_the_reading_of_an_input() {
    let (folder, mut edges) = (Folder::new(), String::from("source,target,weight\n"));
    for line in 0..6000_u64 {
        writeln!(edges, "p{},p{},1", line % 1999, line * line % 1777).unwrap();
    }
    fs::write(folder.path("e.csv"), edges).unwrap();
    assert_same(&folder, "epidemic --input e.csv --set first=p4 --set transmit=0.6", &[2, 3, 4]);
    let parts = (0..1999).map(|node| format!("p{node},{}\n", node / 500));
    fs::write(folder.path("p.csv"), "node,part\n".to_owned() + &String::from_iter(parts)).unwrap();
    let call = "run epidemic --input e.csv --set transmit=0.6";
    let expected = folder.result(PLAIN, call);
    folder.output(4, &format!("{call} --parts p.csv --steps 3 --checkpoint c"));
    assert_eq!(folder.result(3, &format!("{call} --resume c --steps 1000")), expected);

    let mut atoms = String::from(
        "\n512 atoms\n1 atom types\n0 9 xlo xhi\n0 9 ylo yhi\n-4 5 zlo zhi\n\nAtoms\n\n",
    );
    let mut velocities = String::from("\nVelocities\n\n");
    for id in 1..=512_u32 {
        let [x, y, z] = [id % 8, id / 8 % 8, id / 64 % 8].map(|at| f64::from(at) * 1.125);
        writeln!(atoms, "{} 1 {x} {y} {z}", 7 * id).unwrap();
        writeln!(velocities, "{} {} 1 {}", 7 * (513 - id), id % 5, id % 3).unwrap();
    }
    fs::write(folder.path("a.data"), atoms.clone() + &velocities).unwrap();
    assert_same(&folder, "lj --input a.data --steps 10", &[3]);

    fs::write(folder.path("a.data"), atoms.replace("\n14 1", "\n7 1")).unwrap();
    let output = folder.command(3, "run lj --input a.data").output().unwrap();
    assert_one_error(&output, 2, "a.data:11: atom 7 is already on line 10");
}

#[test]
#[ignore = "needs the real data in THRONG_TEST_DATA"]
fn real_inputs_give_the_same_bits() {
    let folder = Folder::new();
    for file in ["lj/melt-4000.data", "networks/ca-GrQc.txt"] {
        fs::copy(real_data(file), folder.path(file.split_once('/').unwrap().1)).unwrap();
    }
    assert_same(&folder, "lj --input melt-4000.data --steps 5", &[4]);
    assert_same(&folder, "epidemic --input ca-GrQc.txt", &[4]);
}

#[test]
fn messages_beyond_the_limit_travel_in_pieces() {
    let (folder, call) = (Folder::new(), "run flock --entities 600 --steps 5 --json");
    let mut command = folder.command(3, call);
    command.env("THRONG_MESSAGE_BYTES", "61");
    let output = succeed(&mut command);
    assert_eq!(result(&output), result(&folder.output(PLAIN, call)));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(report["ranks"] == 3 && report["bytes_per_step"].as_u64() > Some(61 * 60), "{report}");
}

#[test]
fn the_summary_comes_once_and_as_plain_text() {
    let folder = Folder::new();
    let mut command = folder.command(2, "run flock --entities 600 --steps 2 --threads 1");
    command.env("TERM", "xterm").env_remove("NO_COLOR");
    let summary = String::from_utf8(succeed(&mut command).stdout).unwrap();
    assert_eq!(summary.matches("on 2 ranks of 1 thread").count(), 1, "{summary}");
    assert!(!summary.contains('\x1b'), "{summary:?}");
}

#[test]
fn the_binary_needs_no_launcher() {
    let mut command = Command::new(THRONG);
    let call = "run wolf-sheep --entities 300 --steps 3 --json";
    command.args(call.split(' ')).env("PATH", "");
    assert_eq!(result(&succeed(&mut command)), result(&Folder::new().output(PLAIN, call)));
}

#[test]
fn a_sweep_gives_the_same_rows_and_skips_those_that_it_has() {
    let folder = Folder::new();
    let call =
        "sweep wolf-sheep --entities 300 --steps 5 --vary regrowth=3,9 --series s.csv --replicates";
    folder.output(PLAIN, &format!("{call} 5 --out plain.csv"));
    let series = folder.read("s.csv");
    folder.output(4, &format!("{call} 1 --out ranks.csv"));
    let told =
        String::from_utf8(folder.output(3, &format!("{call} 5 --out ranks.csv")).stdout).unwrap();
    assert!(told.starts_with("wolf-sheep: 8 runs") && told.lines().count() == 1, "{told}");
    assert_eq!(
        [folder.read("ranks.csv"), folder.read("s.csv")],
        [folder.read("plain.csv"), series]
    );
}

#[test]
fn what_ranks_cannot_do_is_refused_once_and_changes_no_file() {
    let folder = Folder::new();
    for (call, words) in [
        ("schelling --metrics m.csv", "error: `schelling` cannot be divided among ranks"),
        ("flock --entities 10 --set sight=12 --record r.parquet", "would work is 1"),
        ("lj --entities 1372 --set cutoff=5", "would work is 8, and below 3 it is 2"),
        ("flock --inspect", "--inspect needs the whole world"),
        ("flock --save-scene s.yaml", "--save-scene needs the whole world"),
        ("flock --scene s.yaml", "--scene is read whole"),
        ("flock --record r.csv", "several ranks record only Parquet"),
        ("epidemic --input /dev/null", "it must be a file"),
        ("flock --metrics no/m.csv --checkpoint c", "rank 0: cannot write --metrics no/m.csv"),
        ("flock --entities 1e15", "of memory"),
        ("flock --bogus", "unexpected argument"),
    ] {
        assert_one_error(&folder.command(3, &format!("run {call}")).output().unwrap(), 2, words);
        assert!(folder.names("").is_empty(), "{call}");
    }
}
