//! The Lennard-Jones melt in GROMACS, in its usual mixed precision.
//!
//! Reduced units become nanometres, picoseconds and kJ/mol. Its time is the wall time in its log, which
//! includes the first lists and forces.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use throng_models::{AtomPosition, AtomVelocity, Lj, Sample};
use throng_track::{Form, Job, THREADS};

use super::{REBUILD, THERMO, checksum, melt};
use crate::ours::simulation;
use crate::programs::{is_installed, output_of};

/// How far its last pair energy may be from Throng's, for each atom.
const TOLERANCE: f64 = 1e-3;

pub(crate) fn forms(job: Job) -> Vec<Form> {
    let Job::Melt { atoms, steps } = job else { return Vec::new() };
    if !is_installed("gmx") {
        return Vec::new();
    }
    vec![Form::new(format!("`gmx mdrun -ntomp {THREADS}`, mixed precision"), move |clock| {
        let folder = tempfile::tempdir().expect("there is a temporary folder");
        let (start, count) = start(atoms);
        let files =
            [("conf.gro", start), ("topol.top", topology(count)), ("grompp.mdp", settings(steps))];
        for (name, text) in files {
            fs::write(folder.path().join(name), text).expect("the temporary folder has room");
        }
        gmx(folder.path(), &["grompp"]);

        let mut ours = simulation(melt(), atoms, Some(steps as u64));
        ours.run().expect("the model is valid");
        let thermo @ [_, expected, ..] =
            THERMO.map(|it| ours.metric(it).expect("the model has it"));
        clock.time_reported(|| {
            gmx(
                folder.path(),
                &["mdrun", "-ntmpi", "1", "-ntomp", &THREADS.to_string(), "-noconfout"],
            );
            let log = fs::read_to_string(folder.path().join("md.log")).expect("it writes a log");
            let (time, energy) = read_log(&log).unwrap_or_else(|| panic!("an unknown log:\n{log}"));
            let energy = energy / count as f64;
            (
                time,
                if (energy - expected).abs() < TOLERANCE {
                    checksum(thermo)
                } else {
                    checksum([energy])
                },
            )
        });
    })]
}

fn gmx(folder: &Path, arguments: &[&str]) {
    output_of(Command::new("gmx").arg("-nobackup").args(arguments).current_dir(folder));
}

/// The atoms as a `.gro` file, and their number. Each is a molecule by itself.
fn start(atoms: usize) -> (String, usize) {
    let mut world = simulation(melt(), atoms, None).world;
    let sides = world.resource::<Sample>().expect("the model has a box").space().sides();
    let mut text = format!("The start of the race\n{}\n", world.len());
    let rows = world.query::<(&AtomPosition, &AtomVelocity)>().expect("it only reads");
    for (number, (position, velocity)) in (1..100_000).cycle().zip(rows) {
        _ = write!(text, "{number:5}LJ      LJ{number:5}");
        position.0.to_array().into_iter().for_each(|it| _ = write!(text, "{it:13.8}"));
        velocity.0.to_array().into_iter().for_each(|it| _ = write!(text, "{it:13.9}"));
        text.push('\n');
    }
    (format!("{text}{} {} {}\n", sides.x, sides.y, sides.z), world.len())
}

fn topology(atoms: usize) -> String {
    format!(
        "[ defaults ]\n1 2\n[ atomtypes ]\nLJ 1.0 0.0 A 1.0 1.0\n[ moleculetype ]\nLJ 0\n\
         [ atoms ]\n1 LJ 1 LJ LJ 1 0.0 1.0\n[ system ]\nmelt\n[ molecules ]\nLJ {atoms}\n"
    )
}

/// The crystal starts without forces, so leap-frog takes the same path as velocity Verlet.
fn settings(steps: usize) -> String {
    let Lj { cutoff, skin, dt, .. } = melt();
    format!(
        "integrator = md
         dt = {dt}
         nsteps = {steps}
         nstlist = {REBUILD}
         verlet-buffer-tolerance = -1
         rlist = {}
         rvdw = {cutoff}
         rcoulomb = {cutoff}
         vdw-modifier = None
         nstcomm = {steps}
         nstcalcenergy = {steps}
         nstenergy = {steps}
         nstlog = {steps}
         ",
        cutoff + skin
    )
}

/// The wall time, and the last pair energy before the averages.
fn read_log(log: &str) -> Option<(Duration, f64)> {
    let (steps, rest) = log.split_once("A V E R A G E S")?;
    let energy = steps.rsplit_once("LJ (SR)")?.1.lines().nth(1)?.split_whitespace().next()?;
    let seconds = rest.rsplit_once(" Time:")?.1.split_whitespace().nth(1)?;
    Some((Duration::from_secs_f64(seconds.parse().ok()?), energy.parse().ok()?))
}
