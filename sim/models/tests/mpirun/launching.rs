//! What a cluster's launchers, limits and file systems ask of the ranks.

use std::process::Command;

use throng_testing::{Folder, assert_one_error, mpirun, succeed};

use crate::THRONG;

#[test]
fn copies_that_mpi_cannot_join_are_refused() {
    let call = ["run", "flock", "--entities", "100", "--steps", "1"];
    let mut alone = Command::new(THRONG);
    let output = alone.args(call).env("SLURM_STEP_NUM_TASKS", "4").output().unwrap();
    assert_one_error(&output, 2, "SLURM_STEP_NUM_TASKS says that 4 processes were started");
    succeed(alone.env("SLURM_STEP_NUM_TASKS", "1"));

    // As under another MPI's launcher, this MPI starts and finds no other rank.
    let foreign = format!("-u OMPI_COMM_WORLD_SIZE PMI_SIZE=4 {THRONG} {}", call.join(" "));
    assert_one_error(&mpirun(1, "env", &foreign).output().unwrap(), 2, "PMI_SIZE says that 4");
    let within_a_job = format!("SLURM_STEP_NUM_TASKS=4 {THRONG} {}", call.join(" "));
    [1, 2].into_iter().for_each(|ranks| _ = succeed(&mut mpirun(ranks, "env", &within_a_job)));
}

#[test]
fn each_rank_has_all_of_its_ulimit() {
    let mut command = mpirun(3, "sh", "-c");
    command.arg(format!("ulimit -d 500000 && exec {THRONG} run flock --entities 1e9 --threads 1"));
    assert_one_error(&command.output().unwrap(), 2, "but 1.54 GB is available");
}

#[test]
fn only_the_first_rank_looks_at_the_outputs() {
    // The second rank is told of one file for two outputs, which it would refuse if it looked.
    let call = "run flock --entities 100 --steps 1 --checkpoint c --metrics";
    let folder = Folder::new();
    let mut command = mpirun(1, THRONG, &format!("{call} m.csv : -np 1 {THRONG} {call} c"));
    succeed(command.current_dir(folder.path("")));
    assert_eq!(folder.names("c.ranks").len(), 2);
}
