//! Ranks as threads of one process, to test a divided model without MPI.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use rayon::ThreadPoolBuilder;
use throng::__private::{Message, Transport};
use throng::Ranks;

use super::together::together;
use crate::io::{Error, Result};

/// Does `work` once for each of `count` ranks, side by side in this process, and returns what each gave.
///
/// Put the ranks into [`Options`](crate::Options) to see whether a model's [`Division`](crate::Division)
/// gives the results of an undivided run. An error or a panic on one rank ends all.
pub fn on_ranks<T: Send>(count: usize, work: impl Fn(Ranks) -> Result<T> + Sync) -> Result<Vec<T>> {
    let mut ends = Vec::from_iter((0..count).map(|_| Channels::default()));
    for (from, to) in (0..count).flat_map(|from| (0..count).map(move |to| (from, to))) {
        let (sender, receiver) = channel();
        ends[from].senders.push(sender);
        ends[to].receivers.push(receiver);
    }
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

/// One rank's ends of the channels to and from each rank.
#[derive(Default)]
struct Channels {
    senders: Vec<Sender<Message>>,
    receivers: Vec<Receiver<Message>>,
}

impl Transport for Channels {
    fn exchange(&mut self, outgoing: Vec<Message>) -> Vec<Message> {
        const RULE: &str = "all ranks leave after the same exchange";
        self.senders.iter().zip(outgoing).for_each(|(to, message)| to.send(message).expect(RULE));
        self.receivers.iter().map(|from| from.recv().expect(RULE)).collect()
    }
}
