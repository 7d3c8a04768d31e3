//! Ranks as threads of one process, to test a divided model without MPI.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use rayon::ThreadPoolBuilder;
use throng::__private::{Lane, Message, Transport};
use throng::Ranks;

use super::together::together;
use crate::io::{Error, Result};

/// Does `work` once for each of `count` ranks, side by side in this process, and returns what each gave.
///
/// Put the ranks into [`Options`](crate::Options) to see whether a model's [`Division`](crate::Division)
/// gives the results of an undivided run. An error or a panic on one rank ends all.
pub fn on_ranks<T: Send>(count: usize, work: impl Fn(Ranks) -> Result<T> + Sync) -> Result<Vec<T>> {
    let lanes = |_| (0..3).map(|_| channel()).unzip();
    let (senders, receivers): (Vec<Vec<_>>, Vec<_>) = (0..count).map(lanes).unzip();
    let senders = Arc::new(senders);
    let end = |(number, receivers)| Channels { number, senders: senders.clone(), receivers };
    let ends = Vec::from_iter(receivers.into_iter().enumerate().map(end));
    // In a shared pool, a rank that waits for the others could hold the thread that they need.
    let pools = (0..count).map(|_| ThreadPoolBuilder::new().num_threads(2).build());
    let pools = pools.collect::<Result<Vec<_>, _>>();
    let pools = pools.map_err(|error| Error::Failure(format!("cannot start threads: {error}")))?;
    thread::scope(|scope| {
        let start = |(number, (channels, pool)): (usize, (Channels, rayon::ThreadPool))| {
            let (ranks, work) = (Ranks::new(number, count, channels), &work);
            scope.spawn(move || together(&ranks, || pool.install(|| work(ranks.clone())), |_| ()))
        };
        let threads = Vec::from_iter(ends.into_iter().zip(pools).enumerate().map(start));
        let join = |thread: thread::ScopedJoinHandle<_>| {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        threads.into_iter().map(join).collect()
    })
}

/// One rank's ends of the channels, of which each rank has one for each lane.
struct Channels {
    number: usize,
    senders: Arc<Vec<Vec<Sender<Message>>>>,
    receivers: Vec<Receiver<Message>>,
}

impl Transport for Channels {
    fn trade(&mut self, lane: Lane, outgoing: Vec<Message>, expected: usize) -> Vec<Message> {
        for (to, bytes) in outgoing {
            let sent = self.senders[to][lane as usize].send((self.number, bytes));
            sent.expect("all ranks leave after the same round");
        }
        self.receivers[lane as usize].iter().take(expected).collect()
    }
}
