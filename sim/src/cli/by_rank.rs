//! The part of a profile that sets the ranks side by side.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use console::style;
use serde::Serialize;
use throng::__private::Traffic;
use throng::{Fields, World};
use throng_common::numbers::{bytes, grouped, seconds};

use crate::io::Result;

/// It is empty for one process.
#[derive(Serialize)]
pub(super) struct ByRank(Vec<RankProfile>);

/// What one rank did in the steps.
#[derive(Fields, Serialize)]
struct RankProfile {
    /// Those that it has at the end.
    entities: u64,
    seconds: f64,
    /// The part of that in which it waited for messages.
    waiting_seconds: f64,
    bytes_sent: u64,
    messages_sent: u64,
}

impl ByRank {
    /// It is collective.
    pub(super) fn gather(world: &World, run_time: Duration, traffic: Traffic) -> Result<Self> {
        let own = world.ranks().are_several().then(|| RankProfile {
            entities: world.len() as u64,
            seconds: run_time.as_secs_f64(),
            waiting_seconds: traffic.waiting().as_secs_f64(),
            bytes_sent: traffic.bytes,
            messages_sent: traffic.messages,
        });
        Ok(Self(world.ranks().concatenate("the profiles", Vec::from_iter(own))?))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Display for ByRank {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if self.is_empty() {
            return Ok(());
        }
        let line = |[rank, entities, time, waiting, sent, messages]: [&str; 6]| {
            format!(
                "  {rank:>4}  {entities:>13}  {time:>9}  {waiting:>9}  {sent:>9}  {messages:>11}"
            )
        };
        let heading = line(["rank", "entities", "time", "waiting", "sent", "messages"]);
        writeln!(out, "\n{}", style(heading).bold())?;
        self.0.iter().zip(0..).try_for_each(|(it, rank)| {
            let [rank, entities, messages] = [rank, it.entities, it.messages_sent].map(grouped);
            let [time, waiting] = [it.seconds, it.waiting_seconds].map(seconds);
            let sent = bytes(it.bytes_sent as f64);
            writeln!(out, "{}", line([&rank, &entities, &time, &waiting, &sent, &messages]))
        })
    }
}
