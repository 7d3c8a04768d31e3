//! The transport over MPI. No other file knows of MPI.
//!
//! An exchange is an all-to-all of topics and lengths, and then messages between those ranks that have
//! something to say. Invariant: no message is longer than MPI's 32-bit counts allow.

use std::env;

use mpi::Threading;
use mpi::request::WaitGuard;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};
use throng::__private::{Message, Transport};
use throng::Ranks;
use throng_common::digits::parse_count;

use crate::io::{Error, Result};

/// Launchers set one of these: Open MPI's, MPICH's, and Slurm's for either.
const SIGNS_OF_A_LAUNCHER: [&str; 3] = ["OMPI_COMM_WORLD_SIZE", "PMI_RANK", "PMIX_RANK"];
/// The variable that lowers [`MOST_BYTES`].
const LIMIT: &str = "THRONG_MESSAGE_BYTES";
/// Longer messages travel in pieces.
const MOST_BYTES: u64 = 1 << 30;

/// Does `work` as one of the ranks that a launcher has started. Without one, MPI is left alone.
pub(crate) fn launch<T>(work: impl FnOnce(&Ranks) -> T) -> Result<T> {
    if SIGNS_OF_A_LAUNCHER.iter().all(|name| env::var_os(name).is_none()) {
        return Ok(work(&Ranks::default()));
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
    Ok(work(&Ranks::new(number, count, Mpi { piece })))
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
    fn exchange(&mut self, mut outgoing: Vec<Message>) -> Vec<Message> {
        let world = SimpleCommunicator::world();
        let own = world.rank() as usize;
        let own_bytes = std::mem::take(&mut outgoing[own].bytes);

        let sent_sizes =
            Vec::from_iter(outgoing.iter().flat_map(|it| [it.topic, it.bytes.len() as u64]));
        let mut received_sizes = vec![0_u64; sent_sizes.len()];
        world.all_to_all_into(&sent_sizes[..], &mut received_sizes[..]);
        let expect = |&[topic, len]: &[u64; 2]| Message { topic, bytes: vec![0; len as usize] };
        let mut incoming: Vec<Message> = received_sizes.as_chunks().0.iter().map(expect).collect();

        // Pieces between two ranks arrive in the order of sending.
        mpi::request::scope(|scope| {
            let (mut receives, mut sends) = (Vec::new(), Vec::new());
            for (rank, message) in (0..).zip(&mut incoming) {
                for piece in message.bytes.chunks_mut(self.piece) {
                    let request = world.process_at_rank(rank).immediate_receive_into(scope, piece);
                    receives.push(WaitGuard::from(request));
                }
            }
            for (rank, message) in (0..).zip(&outgoing) {
                for piece in message.bytes.chunks(self.piece) {
                    let request = world.process_at_rank(rank).immediate_send(scope, piece);
                    sends.push(WaitGuard::from(request));
                }
            }
        });
        incoming[own].bytes = own_bytes;
        incoming
    }
}
