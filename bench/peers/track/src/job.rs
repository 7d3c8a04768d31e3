//! The jobs, described without reference to any library.
//!
//! Each says what one timed run does and what its checksum covers. Entity `i` starts as
//! [`Body::new(i)`](crate::Body::new).

use crate::data::{Laps, scattered};

/// What a side is asked to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Job {
    /// Move every enabled entity. The checksum is the digest of the enabled entities.
    Move(Motion),
    /// The same, for sides that have a scheduler, and through it.
    Schedule(Motion),
    /// Write some positions, then let readers find them.
    Change(Changes),
    /// Send one event to each of some entities; a listener adds the payload to its mass.
    Send(Events),
    /// Publish one event; every listener adds the payload to its mass.
    Publish(Events),
    /// Disable this many entities one by one, then enable them. The checksum is the digest of what
    /// a query sees once every third is disabled again.
    Toggle(usize),
    /// Add a one-float component to this many entities one by one, then remove it. The checksum is
    /// the digest of those that have it once every third gets it again.
    AddRemove(usize),
    /// Fill an empty world with this many entities. The checksum is their digest.
    Spawn(usize),
    /// Read the positions of random entities, and tally the bits of `x`.
    Lookup {
        /// The size of the world.
        entities: usize,
        /// The look-ups in one run.
        reads: usize,
        /// Whether some of Throng's entities, all over the world, have changed tables and come back.
        /// Then it can no longer tell a row from an id. It makes no difference to the peers.
        stirred: bool,
    },
    /// Move the root of a tree of [`Pose`](crate::Pose)s, and bring every node's transform up
    /// to date. The checksum is [`transform_digest`](crate::transform_digest).
    Propagate {
        /// The size of the tree.
        nodes: usize,
        /// As for [`Job::Lookup`].
        stirred: bool,
    },
    /// Switch, move, reparent or rebind 100 nodes of a tree of this many with bindings, then propagate.
    /// The checksum is the state hash.
    Churn(usize),
    /// Run the epidemic model to its end. The checksum covers the three counts of every step.
    Epidemic {
        /// The size of the population.
        agents: usize,
        /// Whether creating the population is timed too.
        with_setup: bool,
    },
    /// Run the first steps of the particles model. The checksum is the state hash.
    Particles {
        /// The size of the fountain.
        entities: usize,
        /// The steps in one run.
        steps: usize,
    },
    /// Melt a Lennard-Jones crystal, with new neighbour lists every 20 steps. The checksum covers the
    /// last step's temperature, energies and pressure, rounded.
    Melt {
        /// The size of the crystal.
        atoms: usize,
        /// The steps in one run.
        steps: usize,
    },
    /// Run the first steps of the flock model. The checksum is the last polarisation, rounded.
    Flock {
        /// The size of the flock.
        birds: usize,
        /// The steps in one run.
        steps: usize,
        /// Whether a bird starts with about 30 others in sight, instead of one or two.
        dense: bool,
    },
    /// Run the first steps of the wolf-sheep model. The checksum covers its last three counts.
    WolfSheep {
        /// How many there are at the start.
        animals: usize,
        /// The steps in one run.
        steps: usize,
    },
    /// Run the epidemic model to its end on an Erdős–Rényi network of this many nodes, with ten edges for each.
    /// The checksum covers the three counts of every step.
    NetworkEpidemic(usize),
    /// Make a town of this many people, and run its 120 days. The checksum tells only that a tenth fell ill.
    Town(usize),
    /// Run the first 50 steps of the ants model, with this many ants. The checksum is the state hash.
    Ants(usize),
    /// One step of diffusion and decay on a periodic square with this many cells along a side. The checksum
    /// covers the bits of every cell.
    Diffuse(usize),
    /// Make and run one of the comparison models for some seeds. The time is the median run's. The checksum tells
    /// only that the results are distributed as Throng's are.
    Classic {
        /// Which model.
        model: Classic,
        /// Which of its two sizes.
        is_large: bool,
    },
}

/// The models by which JuliaDynamics' ABMFrameworksComparison compares frameworks. Their agents act in turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Classic {
    /// 20 steps of Schelling's segregation.
    Schelling,
    /// 100 steps of a flock.
    Flocking,
    /// 100 steps of wolves, sheep and grass.
    WolfSheep,
}

/// Systems that move entities.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Motion {
    /// What each system computes.
    pub law: Law,
    /// The size of the world.
    pub entities: usize,
    /// How many systems apply the law, one after another.
    pub systems: usize,
    /// Entity `i` has one tag for each bit that is set in `i % tables`. At most 256.
    pub tables: usize,
    /// How many entities are disabled, chosen by [`scattered`].
    pub disabled: usize,
    /// Whether a reader counts the changed positions in every step.
    pub watched: bool,
}

/// The arithmetic of a system.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Law {
    /// `position += velocity * dt`.
    Drift,
    /// The thirty lines of [`orbit!`](crate::orbit).
    Orbit,
    /// Another for each of eight systems: those of [`medley`](crate::medley).
    Medley,
}

/// A writer adds 1 to `x` of some positions. Each reader tallies the bits of `x` of exactly those.
///
/// A side runs one step during set-up and discards its tally, since every entity is new in it. The
/// checksum is the tally plus the digest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Changes {
    /// The size of the world.
    pub entities: usize,
    /// Which entities are written.
    pub writes: Writes,
    /// How many systems read the changes.
    pub readers: usize,
    /// As for [`Job::Lookup`].
    pub stirred: bool,
}

/// Which entities a writer touches in one step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Writes {
    /// This many, all over the world, through their handles.
    Scattered(usize),
    /// This many neighbours, through their handles.
    Clustered(usize),
    /// All of them, through a query.
    All,
}

impl Changes {
    /// The handles to write in each step, or `None` if the writer takes all entities.
    pub fn laps<H: Copy>(&self, handles: &[H]) -> Option<Laps<H>> {
        match self.writes {
            Writes::Scattered(count) => Some(Laps::distinct(handles, count)),
            Writes::Clustered(count) => Some(Laps::clustered(handles, count)),
            Writes::All => None,
        }
    }
}

/// Events with a one-float payload. The checksum is the digest of all entities.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Events {
    /// The size of the world.
    pub entities: usize,
    /// How many of its entities listen.
    pub listeners: usize,
    /// The events in one run.
    pub events: usize,
    /// Whether Throng, like its peers, gives the listeners a table of their own. Otherwise all of
    /// its entities share one, and those that do not listen are muted.
    pub apart: bool,
}

impl Events {
    /// The payload of every event.
    pub const PAYLOAD: f32 = 0.5;

    /// Whether each entity listens.
    pub fn listening(&self) -> Vec<bool> {
        let mut listening = vec![false; self.entities];
        scattered(self.entities, self.listeners).into_iter().for_each(|i| listening[i] = true);
        listening
    }
}
