//! Lennard-Jones atoms, against what LAMMPS (29 Sep 2021) prints.

use serde_json::Value;
use throng_testing::{Folder, messages, real_data};

use crate::calls::Calls;

const METRICS: [&str; 4] = ["temperature", "pair_energy", "total_energy", "pressure"];

/// Each metric rounds to the digits that `row` shows.
#[track_caller]
fn assert_prints(report: &Value, row: &str) {
    for (name, shown) in METRICS.into_iter().zip(row.split(' ')) {
        // LAMMPS prints eight significant digits, and drops zeros at the end.
        let rounded = format!("{:.7e}", report["metrics"][name].as_f64().unwrap());
        assert_eq!(rounded.parse::<f64>(), shown.parse(), "{name}");
    }
}

fn assert_melts_as(folder: &Folder, [start, when_needed, every_20]: [&str; 3]) {
    let run = |options| folder.json(&format!("run lj --input melt.data {options}"));
    assert_prints(&run("--steps 0"), start);
    assert_prints(&run("--steps 100"), when_needed);
    assert_prints(&run("--steps 100 --set rebuild=20"), every_20);
}

const START_OF_4000: &str = "1.44 -6.7733681 -4.6139081 -5.0199732";

#[test]
fn the_lattice_is_that_of_the_standard_melt() {
    assert_prints(&Folder::new().json("run lj --entities 4000 --steps 0"), START_OF_4000);
}

#[test]
#[ignore = "needs THRONG_TEST_DATA"]
fn melt_of_4000_atoms_is_that_of_lammps() {
    let start = std::fs::read_to_string(real_data("lj/melt-4000.data")).unwrap();
    let rows = [
        START_OF_4000,
        "0.75716445 -5.7581341 -4.6226713 0.20855821",
        "0.75715334 -5.7581426 -4.6226965 0.20850222",
    ];
    assert_melts_as(&Folder::new().with("melt.data", &start), rows);
}

/// It would take minutes in a debug build.
#[cfg(not(debug_assertions))]
#[test]
#[ignore = "needs THRONG_TEST_DATA, and LAMMPS to write the start"]
fn melt_of_32000_atoms_is_that_of_lammps() {
    let folder = Folder::new();
    let mut lammps = folder.program("lmp");
    lammps.arg("-in").arg(real_data("lj/melt.in")).args("-var n 20 -var out melt.data".split(' '));
    throng_testing::succeed(&mut lammps);
    let rows = [
        "1.44 -6.7733681 -4.6134356 -5.0197073",
        "0.75745998 -5.7584998 -4.6223453 0.20729996",
        "0.7574531 -5.7585055 -4.6223613 0.20726105",
    ];
    assert_melts_as(&folder, rows);
}

/// 125 atoms of mass 2, near a cubic lattice in an oblong box off the origin. Some lie outside it.
fn sample() -> String {
    let (mut atoms, mut velocities) = (String::new(), String::new());
    for id in 1..=125 {
        let wobble = |factor: i32| f64::from(id * factor % 17 - 8) / 64.0;
        let [x, y, z] = [id % 5, id / 5 % 5, id / 25 % 5].map(f64::from);
        let [x, y, z] = [1.125 * x - 3.0 + wobble(3), 1.25 * y + wobble(5), 1.125 * z + 10.0];
        atoms += &format!("{id} 1 {x} {y} {z} 0 -1 2\n");
        velocities += &format!("{id} {} {} {}\n", 8.0 * wobble(7), 9.0 * wobble(11), wobble(2));
    }
    format!(
        "A title\n\n125 atoms\n1 atom types\n\n-3 2.625 xlo xhi\n0 6.25 ylo yhi\n10 15.625 zlo zhi\n\n\
         Masses\n\n1 2\n\nPair Coeffs # lj/cut\n\n1 1 1\n\n\
         Atoms # atomic\n\n{atoms}\nVelocities\n\n{velocities}"
    )
}

fn run(contents: &str, options: &str) -> Value {
    Folder::new().with("a.data", contents).json(&format!("run lj --input a.data {options}"))
}

#[test]
fn a_small_oblong_sample_moves_as_in_lammps() {
    assert_prints(&run(&sample(), "--steps 60"), "0.70096075 -3.3475536 -2.304524 1.3605133");
    let options = "--steps 60 --set cutoff=2 --set skin=0.05 --set dt=0.004 --set rebuild=25";
    assert_prints(&run(&sample(), options), "1.0003477 -3.5544575 -2.0659401 0.31678419");
}

/// Rewrites the lines that have this many words.
fn with_lines(words: usize, rewrite: impl Fn(&[&str]) -> String) -> String {
    let line = |line: &str| match line.split(' ').collect::<Vec<_>>() {
        parts if parts.len() == words => rewrite(&parts) + "\n",
        _ => format!("{line}\n"),
    };
    sample().lines().map(line).collect()
}

/// The sample with another comment on its Atoms section, and other words between each id and position.
fn with_style(comment: &str, words: &str) -> String {
    with_lines(8, |w| format!("{} {words} {}", w[0], w[2..].join(" "))).replace("# atomic", comment)
}

#[test]
fn a_data_file_reads_the_same_however_a_tool_wrote_it() {
    let clean = sample();
    let (header, body) = clean.split_once("Atoms # atomic\n").unwrap();
    let (atoms, velocities) = body.split_once("Velocities\n").unwrap();
    let backwards = atoms.lines().rev().collect::<Vec<_>>().join("\n");
    let number = |word: &str| word.parse::<f64>().unwrap();
    let variants = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace(' ', " \t").replace('\n', " # a comment\n"),
        clean.replace("A title\n\n", "").trim_end().to_owned(),
        format!("{header}Velocities\n{velocities}\nAtoms\n{backwards}"),
        clean.replace("1 atom types", "0 bonds\n0 bond types\n1 atom types\n0.0 0.0 0.0 xy xz yz"),
        clean.replace(
            "Pair Coeffs # lj/cut\n\n1 1 1",
            "PairIJ Coeffs # lj/cut/opt\n\n1 1 1.0 1.0 2.5",
        ),
        with_lines(8, |words| words[..5].join(" ")),
        clean.replace(
            "-3 2.625 xlo xhi\n0 6.25 ylo yhi\n10 15.625 zlo zhi",
            "5.625 0 0 avec\n3.8e-16 6.25 0 bvec\n0 0 5.625 cvec\n-3 0 10 abc origin",
        ),
        with_style("# full", "7 1 0.0"),
        with_style("", "7 1 -0"),
        with_style("# charge", "1 0"),
        with_style("# molecular", "7 1"),
        with_lines(8, |w| {
            format!("{} 1 {:e} {} {}", w[0], number(w[2]), w[3], w[4]).replace('e', "D")
        }),
        with_lines(8, |w| format!("{} 1 {} {} {}", w[0], w[2], number(w[3]) - 12.5, w[4])),
        with_lines(8, |w| format!("{} Ar {}", w[0], w[2..].join(" ")))
            .replace("Masses\n\n1 2", "Atom Type Labels\n\n1 Ar\n\nMasses\n\nAr 2"),
    ];
    let expected = run(&clean, "--steps 2")["state_hash"].clone();
    for variant in variants {
        assert_eq!(run(&variant, "--steps 2")["state_hash"], expected, "{variant}");
    }
}

#[test]
fn atoms_without_velocities_start_at_rest_and_the_user_is_told() {
    let folder = Folder::new().with("a.data", sample().split("Velocities").next().unwrap());
    let call = "run lj --input a.data --steps 0";
    assert_eq!(folder.json(call)["metrics"]["temperature"], 0.0);
    assert!(messages(&folder.command(call).output().unwrap()).contains("start at rest"));
}

#[test]
fn what_a_data_file_has_that_is_not_supported_or_wrong_is_refused_by_name() {
    let second_atom = sample().lines().nth(20).unwrap().to_owned();
    let faults = [
        ("zlo zhi", "zlo zhi\n0.5 0 0 xy xz yz", "a.data:9: a tilted (triclinic) box"),
        ("-3 2.625 xlo xhi", "5 1 0 avec", "a.data:6: a tilted (general triclinic) box"),
        ("-3 2.625 xlo xhi", "5 0 0 avec", "both by its bounds and by its edges"),
        ("1 atom types", "2 atom types", "a.data:4: `lj` supports one atom type, not 2"),
        ("\n2 1 ", "\n2 2 ", "a.data:21: expected atom type 1"),
        ("# atomic", "# sphere", "a.data:18: the atom style `sphere`"),
        ("# atomic", "# full", "a.data:20: expected the full style's `id molecule type q x y z`"),
        ("\n2 1 ", "\n2 1 0.5 ", "a.data:21: expected the atomic style's `id type x y z`"),
        ("1 atom types", "3 bonds", "a.data:4: bonds are not supported"),
        ("Velocities", "Bonds", "found \"Bonds\""),
        ("# lj/cut", "# morse", "found \"morse\""),
        (
            "\n1 1 1\n",
            "\n1 0.238 3.405\n",
            "a.data:16: expected pair coefficients in reduced units",
        ),
        ("\n1 2\n", "\n1 0\n", "a.data:12: expected a type and its mass"),
        ("125 atoms", "126 atoms", "the header says 126 atoms, but the Atoms section has 125"),
        ("125 atoms", "", "the header has no line `N atoms`"),
        ("0 6.25 ylo yhi", "", "the header has no line `ylo yhi`"),
        ("0 6.25 ylo", "7 6.25 ylo", "a.data:7: ylo must be below yhi"),
        ("0 6.25 ylo", "0 4.5 ylo", "less than twice the cutoff"),
        ("\n2 1 ", "\n1 1 ", "a.data:21: atom 1 is already on line 20"),
        ("\n2 1 ", "\n200 1 ", "the Atoms section has no atom 2"),
        (&second_atom, "2 1 nan 0 0", "a.data:21: expected a finite number, found \"nan\""),
        (&second_atom, "2 1 -1.953125 -0.046875 10", "a.data: atom 1 lies on top of another"),
    ];
    for (right, wrong, words) in faults {
        let folder = Folder::new().with("a.data", &sample().replacen(right, wrong, 1));
        folder.assert_refused("run lj --input a.data", words);
    }
    let folder = Folder::new().with("ions", &with_style("# full", "7 1 -0.8"));
    folder.assert_refused("run lj --input ions", "ions:20: expected the charge 0");
    let folder = Folder::new().with("unnamed", &with_style("", "1 1"));
    folder.assert_refused("run lj --input unnamed", "`Atoms # charge` or `Atoms # molecular`");
    let folder = Folder::new().with("empty", "").with("dump", "ITEM: TIMESTEP\n0\n");
    folder.assert_refused("run lj --input empty", "empty: this file is empty");
    folder.assert_refused("run lj --input dump", "dump: this is a dump");
}

#[test]
fn a_lattice_has_the_nearest_number_of_atoms_that_fills_a_box() {
    let folder = Folder::new();
    for (asked, made) in [(100, 108), (320, 320), (1000, 1000), (1009, 1008)] {
        assert_eq!(folder.json(&format!("run lj --entities {asked} --steps 0"))["entities"], made);
    }
    folder.assert_refused("run lj --entities 32", "at least 108 atoms");
    folder.assert_refused("run lj --set rebuild=often", "`needed` or a number of steps");
}

#[test]
fn one_atom_has_metrics() {
    let file = "\n1 atoms\n0 9 xlo xhi\n0 9 ylo yhi\n0 9 zlo zhi\nAtoms\n1 1 0 0 0\n";
    assert_prints(&run(file, "--steps 3"), "0 0 0 0");
}

fn two_atoms(bounds: &str, atoms: &str) -> String {
    format!("Two atoms\n\n2 atoms\n1 atom types\n\n{bounds}\n\nAtoms {atoms}\n")
}

const CUBE: &str = "0 6 xlo xhi\n0 6 ylo yhi\n0 6 zlo zhi";

#[test]
fn two_atoms_have_the_energy_of_the_formula_in_any_style_and_box() {
    let edges = "6.0 0.0 0.0 avec\n0.0 6.0 0.0 bvec\n0.0 0.0 6.0 cvec\n0.0 0.0 0.0 abc origin";
    for file in [
        two_atoms(edges, "# atomic\n\n1 1 1 1 1\n2 1 2.5 1 1"),
        two_atoms(CUBE, "# full\n\n1 1 1 0.0 1 1 1\n2 2 1 0.0 2.5 1 1"),
    ] {
        let energy = run(&file, "--steps 0")["metrics"]["pair_energy"].as_f64().unwrap();
        assert_eq!(format!("{energy:.9}"), "-0.160168297");
    }
}

#[test]
fn run_whose_steps_cannot_follow_its_forces_fails_with_the_step_and_the_cause() {
    let folder = Folder::new().with("a.data", &two_atoms(CUBE, "\n\n1 1 1 1 1\n2 1 1.2 1 1"));
    let failure = |options: &str| {
        let output = folder.command(&format!("run lj {options}")).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{options}");
        messages(&output)
    };
    let message = failure("--input a.data");
    assert!(message.contains("step 1: ") && message.contains("atom 1 is so close"), "{message}");

    let too_long = "--entities 500 --set dt=0.05";
    let message = failure(too_long);
    assert!(message.contains("lower `dt`"), "{message}");
    let step = message.split("step ").nth(1).and_then(|it| it.split(':').next()).unwrap();
    // It fails in the first step that goes wrong, also if that is the last.
    failure(&format!("{too_long} --steps {step}"));
    let before =
        folder.json(&format!("run lj {too_long} --steps {}", step.parse::<u64>().unwrap() - 1));
    assert!(before["metrics"]["temperature"].as_f64().unwrap() < 10.0, "{before}");

    for hot in ["--set temperature=1000 --set dt=0.001", "--set dt=0.02"] {
        folder.json(&format!("run lj --entities 500 --steps 30 {hot}"));
    }
}
