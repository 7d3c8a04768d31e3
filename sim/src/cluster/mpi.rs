//! The transport over MPI. No other file knows of MPI.
//!
//! A message travels in pieces, of which all but the last have the same length.
//! Invariant: no piece is longer than MPI's 32-bit counts allow.

use std::env;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use mpi::Threading;
use mpi::request::WaitGuard;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Source};
use throng::__private::{Lane, Message, Transport};
use throng::Ranks;
use throng_common::digits::parse_count;

use crate::io::{Error, Result};

/// Launchers set one of these: Open MPI's, MPICH's, and Slurm's for either.
const SIGNS_OF_A_LAUNCHER: [&str; 3] = ["OMPI_COMM_WORLD_SIZE", "PMI_RANK", "PMIX_RANK"];
/// Where they say how many processes they have started. Slurm's is last, since under an `mpirun` in a job it counts
/// the daemons of that.
const LAUNCHED: [&str; 3] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"];
/// The variable that lowers [`MOST_BYTES`].
const LIMIT: &str = "THRONG_MESSAGE_BYTES";
/// Longer messages travel in pieces.
const MOST_BYTES: u64 = 1 << 30;

static HAS_PEERS: AtomicBool = AtomicBool::new(false);

/// Does `work` as one of the ranks that a launcher has started. Without one, MPI is left alone.
pub(crate) fn launch<T>(work: impl FnOnce(&Ranks) -> T) -> Result<T> {
    if SIGNS_OF_A_LAUNCHER.iter().all(|name| env::var_os(name).is_none()) {
        return check_not_alone().map(|()| work(&Ranks::default()));
    }
    // `mpirun` gives each rank a terminal, also when its own output goes to a file.
    console::set_colors_enabled(false);
    let piece = piece_bytes()?;
    // Any thread of the pool may exchange, but only one at a time.
    let Some((universe, Threading::Serialized | Threading::Multiple)) =
        mpi::initialize_with_threading(Threading::Serialized)
    else {
        return Err(Error::Failure("this MPI does not offer MPI_THREAD_SERIALIZED".into()));
    };
    let (number, count) = (universe.world().rank() as usize, universe.world().size() as usize);
    if count == 1 {
        check_not_alone()?;
    }
    HAS_PEERS.store(count > 1, Relaxed);
    let outcome = work(&Ranks::new(number, count, Mpi { piece }));
    HAS_PEERS.store(false, Relaxed);
    Ok(outcome)
}

/// Ends all ranks, if there are others. Not every launcher would when just one exits.
pub(crate) fn abort(status: u8) {
    if HAS_PEERS.load(Relaxed) {
        SimpleCommunicator::world().abort(status.into());
    }
}

/// For a process that MPI takes to be the only one: fails if the launcher has started others.
fn check_not_alone() -> Result<()> {
    let said = LAUNCHED.iter().find_map(|name| Some((name, env::var(name).ok()?.parse().ok()?)));
    let Some((name, count @ 2_u64..)) = said else { return Ok(()) };
    Err(Error::Usage(format!(
        "{name} says that {count} processes were started, but MPI sees only this one, so each would do \
         the whole run; start them with the launcher of the MPI that this program was built with \
         (with Slurm, try `srun --mpi=pmix`), or unset {name} if they are meant to run apart"
    )))
}

fn piece_bytes() -> Result<usize> {
    let Some(text) = env::var_os(LIMIT) else { return Ok(MOST_BYTES as usize) };
    let bytes = text.to_str().and_then(parse_count).filter(|it| (1..=MOST_BYTES).contains(it));
    let mistake = || format!("{LIMIT}={text:?}: expected a number from 1 to {MOST_BYTES}");
    bytes.map(|bytes| bytes as usize).ok_or_else(|| Error::Usage(mistake()))
}

struct Mpi {
    piece: usize,
}

impl Transport for Mpi {
    fn trade(&mut self, lane: Lane, outgoing: Vec<Message>, expected: usize) -> Vec<Message> {
        let (world, tag) = (SimpleCommunicator::world(), lane as i32);
        mpi::request::scope(|scope| {
            let mut sends = Vec::new();
            for (rank, bytes) in &outgoing {
                let to = world.process_at_rank(*rank as i32);
                let pieces = bytes.chunks_exact(self.piece);
                for piece in pieces.clone().chain([pieces.remainder()]) {
                    sends.push(WaitGuard::from(to.immediate_send_with_tag(scope, piece, tag)));
                }
            }
            // Pieces between two ranks arrive in the order of sending.
            let receive = |_| {
                let (mut bytes, status) = world.any_process().receive_vec_with_tag::<u8>(tag);
                let (from, mut last) = (world.process_at_rank(status.source_rank()), bytes.len());
                while last == self.piece {
                    let (piece, _) = from.receive_vec_with_tag::<u8>(tag);
                    last = piece.len();
                    bytes.extend(piece);
                }
                (status.source_rank() as usize, bytes)
            };
            (0..expected).map(receive).collect()
        })
    }
}
