//! Checkpoints and recordings, across numbers of ranks and kills.

use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use throng_testing::{Folder, signal};

use crate::{Calls, PLAIN};

#[test]
fn a_run_goes_on_at_any_number_of_ranks_and_without_mpi() {
    for model in [
        "lj --entities 500 --set temperature=9 --set cutoff=2",
        "flock --entities 1000",
        "epidemic --entities 40k",
        "wolf-sheep --entities 500",
        "town --entities 2000",
        "ants --entities 800",
    ] {
        let folder = Folder::new();
        let expected = folder.result(PLAIN, &format!("run {model} --steps 20 --metrics whole.csv"));
        let call = format!("run {model} --metrics m.csv --checkpoint c");
        folder.output(PLAIN, &format!("{call} --steps 3"));
        for (ranks, step) in [(4, 7), (3, 10), (3, 13), (PLAIN, 15), (2, 17)] {
            folder.output(ranks, &format!("{call} --resume c --steps {step}"));
        }
        assert_eq!(folder.names("c.ranks").len(), 2, "a shard for each rank, and no older one");
        assert_eq!(folder.result(1, &format!("{call} --resume c --steps 20")), expected, "{model}");
        assert_eq!(folder.read("m.csv"), folder.read("whole.csv"), "{model}");
    }
}

/// An `mpirun`, which is asked to end its ranks when this is dropped.
struct Job(Child);

impl Job {
    /// Starts a run without an end, and waits until it has written ten more rows to `m.csv`.
    fn start(folder: &Folder, ranks: usize, call: &str) -> Self {
        let rows = || folder.lines_so_far("m.csv");
        let (wanted, start) = (rows() + 10, Instant::now());
        let mut command = folder.command(ranks, &format!("{call} --metrics m.csv --steps 1e9"));
        let mut job = Self(command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap());
        while rows() < wanted {
            assert!(job.0.try_wait().unwrap().is_none(), "{call} has ended");
            assert!(start.elapsed() < Duration::from_secs(300), "m.csv does not grow");
            thread::sleep(Duration::from_millis(5));
        }
        job
    }

    /// Signals its last rank, and returns what was said until all had ended.
    fn signal_one_rank(mut self, name: &str) -> String {
        let threads = fs::read_dir(format!("/proc/{}/task", self.0.id())).unwrap();
        let children =
            threads.flat_map(|it| fs::read_to_string(it.unwrap().path().join("children")));
        signal(
            name,
            children.collect::<String>().split_whitespace().last().unwrap().parse().unwrap(),
        );
        let messages = std::io::read_to_string(self.0.stderr.take().unwrap()).unwrap();
        assert!(
            !self.0.wait().unwrap().success() && !messages.contains("time limit"),
            "{messages}"
        );
        messages
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            signal("TERM", self.0.id());
            let _ = self.0.wait();
        }
    }
}

/// Kills a rank of three runs in a row, goes on to an end, and compares that with an unbroken run.
fn kill_and_resume(folder: &Folder, run: &str, record: &str, record_whole: &str) {
    let call = format!("{run} {record} --checkpoint c");
    for (ranks, options) in [(4, "4"), (2, "1 --resume c"), (3, "20ms --resume c")] {
        Job::start(folder, ranks, &format!("{call} --checkpoint-every {options}"))
            .signal_one_rank("KILL");
    }
    let end = format!("--steps {}", folder.read("m.csv").lines().count() + 3);
    let last = folder.result(PLAIN, &format!("{call} {end} --resume c --metrics m.csv"));
    assert_eq!(
        last,
        folder.result(PLAIN, &format!("{run} {end} {record_whole} --metrics whole.csv"))
    );
    assert_eq!(folder.read("m.csv"), folder.read("whole.csv"));
}

#[test]
fn after_a_rank_is_killed_the_last_checkpoint_resumes() {
    kill_and_resume(&Folder::new(), "run ants --entities 300", "", "");
    let (folder, town) = (Folder::new(), "run town --entities 500 --set immunity=4 --set home=2");
    kill_and_resume(&folder, town, "--record-events e.csv", "--record-events whole-e.csv");
    assert_eq!(folder.read("e.csv"), folder.read("whole-e.csv"));
}

#[test]
#[ignore = "needs Python with pyarrow"]
fn pyarrow_opens_the_ranks_recordings_as_the_one_table_of_an_unbroken_run() {
    let folder = Folder::new();
    kill_and_resume(
        &folder,
        "run flock --entities 300",
        "--record r.parquet",
        "--record whole.parquet",
    );
    assert!(folder.names("r.parquet").iter().any(|it| it == "part-00000000_rank-00003.parquet"));
    // Two of the ranks have no agent.
    folder.output(4, "run epidemic --entities 2 --steps 2 --set recover=0 --record few.parquet");
    let script = "
import pyarrow.parquet as pq
read = lambda name: pq.read_table(name).sort_by([('step', 'ascending'), ('entity', 'ascending')])
assert read('r.parquet').num_rows > 9000 and read('r.parquet').equals(read('whole.parquet'))
assert read('few.parquet')['entity'].to_pylist() == [0, 1] * 3";
    folder.python(script);
}

#[test]
fn sigterm_to_one_rank_stops_all_at_one_step_with_a_checkpoint() {
    let (folder, run) = (Folder::new(), "run flock --entities 300");
    let messages = Job::start(&folder, 3, &format!("{run} --checkpoint c")).signal_one_rank("TERM");
    assert_eq!(messages.matches("error: interrupted at step").count(), 1, "{messages}");
    let end = format!("--steps {}", folder.read("m.csv").lines().count() - 2);
    assert!(folder.read("c").contains(&format!("\"step\":{},", &end["--steps ".len()..])));
    assert_eq!(
        folder.result(2, &format!("{run} {end} --resume c")),
        folder.result(PLAIN, &format!("{run} {end}"))
    );
}
