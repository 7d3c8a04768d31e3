//! The Lennard-Jones melt in LAMMPS, on a process for each of the race's threads.
//!
//! Its time is the one that it reports for its loop, without starting, reading or the first forces.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use throng::Key;
use throng_models::{AtomPosition, AtomVelocity, Lj, Sample};
use throng_track::{Form, Job, THREADS};

use super::{REBUILD, checksum, melt};
use crate::ours::simulation;
use crate::programs::{is_installed, output_of};

pub(crate) fn forms(job: Job) -> Vec<Form> {
    let Job::Melt { atoms, steps } = job else { return Vec::new() };
    if !["lmp", "mpirun"].into_iter().all(is_installed) {
        return Vec::new();
    }
    vec![Form::new(format!("`mpirun -np {THREADS} lmp -sf opt`"), move |clock| {
        let folder = tempfile::tempdir().expect("there is a temporary folder");
        for (name, text) in [("melt.data", data_file(atoms)), ("melt.in", script(steps))] {
            fs::write(folder.path().join(name), text).expect("the temporary folder has room");
        }
        clock.time_reported(|| run(folder.path()));
    })]
}

fn data_file(atoms: usize) -> String {
    let mut world = simulation(melt(), atoms, None).world;
    let space = world.resource::<Sample>().expect("the model has a box").space();
    let mut header = format!("The start of the race\n\n{} atoms\n1 atom types\n", world.len());
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        _ = writeln!(header, "{} {} {name}lo {name}hi", space.low()[axis], space.high()[axis]);
    }
    let (mut positions, mut velocities) = (String::new(), String::new());
    for (Key(id), AtomPosition(at), AtomVelocity(velocity)) in
        world.query::<(Key, &AtomPosition, &AtomVelocity)>().expect("it only reads")
    {
        _ = writeln!(positions, "{id} 1 {} {} {}", at.x, at.y, at.z);
        _ = writeln!(velocities, "{id} {} {} {}", velocity.x, velocity.y, velocity.z);
    }
    format!("{header}\nMasses\n\n1 1\n\nAtoms # atomic\n\n{positions}\nVelocities\n\n{velocities}")
}

fn script(steps: usize) -> String {
    let Lj { cutoff, skin, dt, .. } = melt();
    format!(
        "units lj
         read_data melt.data
         pair_style lj/cut {cutoff}
         pair_coeff 1 1 1 1
         neighbor {skin} bin
         neigh_modify delay 0 every {REBUILD} check no
         timestep {dt}
         fix verlet all nve
         thermo_style custom temp epair etotal press
         thermo_modify format float %.15g
         run {steps}
         "
    )
}

fn run(folder: &Path) -> (Duration, u64) {
    let log = output_of(
        Command::new("mpirun")
            .args([
                "-np",
                &THREADS.to_string(),
                "lmp",
                "-sf",
                "opt",
                "-in",
                "melt.in",
                "-log",
                "none",
            ])
            .current_dir(folder)
            .env("OMP_NUM_THREADS", "1")
            // For Open MPI in a container: as root, on whatever cores there are, and off the network.
            .envs([("OMPI_ALLOW_RUN_AS_ROOT", "1"), ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")])
            .envs([("OMPI_MCA_rmaps_base_oversubscribe", "1"), ("OMPI_MCA_btl", "^tcp,openib")]),
    );
    assert!(
        log.contains(&format!(" on {THREADS} procs ")),
        "`lmp` did not share the melt among {THREADS} processes: it must be built for this `mpirun`\n{log}"
    );
    read_log(&log).unwrap_or_else(|| panic!("an unknown log:\n{log}"))
}

/// The last row of metrics stands just above the time.
fn read_log(log: &str) -> Option<(Duration, u64)> {
    let (before, after) = log.split_once("\nLoop time of ")?;
    let seconds = after.split_whitespace().next()?.parse().ok()?;
    let metrics = before.lines().last()?.split_whitespace().map(|word| word.parse().ok());
    Some((Duration::from_secs_f64(seconds), checksum(metrics.collect::<Option<Vec<f64>>>()?)))
}
