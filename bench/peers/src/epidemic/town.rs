//! The rules of the epidemic, and the fastest way that we found to apply them.
//!
//! Agents have the keys 0, 1, 2, …, and every draw comes from the stream that the same system gets
//! in Throng. Exposures are counted in a byte for each key. While there are few cases, a step looks
//! up the agents concerned; when there are many, it scans all agents in parallel. Where the agents'
//! states are stored is left to the caller.

use std::mem::take;

use throng::Rng;
use throng_track::THREADS;

use super::SEED;

const INITIAL: usize = 10;
const CONTACTS: usize = 4;
const TRANSMIT: f64 = 0.125;
const RECOVER: f64 = 0.25;

#[derive(bevy_ecs::component::Component, Clone, Copy, PartialEq)]
pub(super) enum State {
    Susceptible,
    Infectious,
    Recovered,
}

/// The random streams of one step.
pub(super) struct Draws {
    agents: u64,
    expose: Rng,
    recover: Rng,
    infect: Rng,
}

impl Draws {
    fn new(agents: usize, step: u64) -> Self {
        let [expose, recover, infect] =
            ["expose", "recover", "infect"].map(|name| Rng::new(SEED, step, name));
        Self { agents: agents as u64, expose, recover, infect }
    }

    pub(super) fn contacts(&self, key: u32) -> [u32; CONTACTS] {
        let mut rng = self.expose.fork(key.into()).fork(0);
        std::array::from_fn(|_| rng.below(self.agents) as u32)
    }

    pub(super) fn recovers(&self, key: u32) -> bool {
        self.recover.fork(key.into()).fork(0).chance(RECOVER)
    }

    /// Whether an agent's exposure infects it, after `earlier` ones in this step did not.
    pub(super) fn infects(&self, key: u32, earlier: u8) -> bool {
        self.infect.fork(key.into()).fork(earlier.into()).chance(TRANSMIT)
    }

    /// Counts the exposures that these cases cause.
    pub(super) fn expose(&self, cases: &[u32], exposures: &mut [u8]) {
        for &key in cases {
            for target in self.contacts(key) {
                exposures[target as usize] = exposures[target as usize].saturating_add(1);
            }
        }
    }
}

/// Who is infectious after a step, and how many recovered in it.
#[derive(Default)]
pub(super) struct News {
    pub cases: Vec<u32>,
    pub recovered: usize,
}

impl News {
    pub(super) fn merge(mut self, other: Self) -> Self {
        self.cases.extend(other.cases);
        self.recovered += other.recovered;
        self
    }

    /// Takes one agent through a step.
    pub(super) fn advance(&mut self, key: u32, state: &mut State, exposures: u8, draws: &Draws) {
        *state = match *state {
            State::Susceptible if (0..exposures).any(|k| draws.infects(key, k)) => {
                State::Infectious
            }
            State::Infectious if draws.recovers(key) => {
                self.recovered += 1;
                State::Recovered
            }
            state => state,
        };
        if *state == State::Infectious {
            self.cases.push(key);
        }
    }
}

/// Everything but the agents' states.
#[derive(bevy_ecs::resource::Resource)]
pub(super) struct Town {
    pub cases: Vec<u32>,
    /// For each thread, the exposures that it counted for each key. Zero between steps.
    pub exposures: [Vec<u8>; THREADS],
    pub draws: Draws,
    recovered: usize,
    step: u64,
}

impl Town {
    pub(super) fn new(agents: usize) -> Self {
        let mut rng = Rng::new(SEED, 0, "initial");
        let mut cases = Vec::new();
        while cases.len() < INITIAL {
            let key = rng.below(agents as u64) as u32;
            if !cases.contains(&key) {
                cases.push(key);
            }
        }
        let exposures = std::array::from_fn(|_| vec![0; agents]);
        Self { cases, exposures, draws: Draws::new(agents, 1), recovered: 0, step: 1 }
    }

    pub(super) fn counts(&self) -> [u64; 3] {
        let (infectious, recovered) = (self.cases.len() as u64, self.recovered as u64);
        [self.draws.agents - infectious - recovered, infectious, recovered]
    }

    /// Whether to scan, if a look-up costs as much as scanning `rows` rows.
    pub(super) fn is_crowded(&self, rows: usize) -> bool {
        self.cases.len() * (1 + CONTACTS) * rows > self.draws.agents as usize
    }

    /// A whole step for few cases. `advance` looks an agent up and calls [`News::advance`].
    pub(super) fn visit(&mut self, mut advance: impl FnMut(&mut News, u32, u8, &Draws)) {
        let Self { cases, exposures: [exposures, ..], draws, .. } = self;
        draws.expose(cases, exposures);
        let mut news = News::default();
        for &key in &*cases {
            advance(&mut news, key, take(&mut exposures[key as usize]), draws);
        }
        for key in cases.iter().flat_map(|&key| draws.contacts(key)) {
            match take(&mut exposures[key as usize]) {
                0 => {}
                count => advance(&mut news, key, count, draws),
            }
        }
        self.end_step(news);
    }

    /// The first half of a step for many cases: a task for each thread.
    pub(super) fn expose(&mut self) -> impl Iterator<Item = impl FnOnce() + Send> {
        let Self { cases, exposures, draws, .. } = self;
        let (shares, draws) = (cases.chunks(cases.len().div_ceil(THREADS)), &*draws);
        shares.zip(exposures).map(move |(cases, exposures)| move || draws.expose(cases, exposures))
    }

    /// The second half, for some of the rows. Follow it with [`Town::end_scan`].
    pub(super) fn scan(&self, states: &mut [State], key: impl Fn(usize) -> u32) -> News {
        const BLOCK: usize = 256;
        let exposures = |key: u32| {
            self.exposures.iter().fold(0_u8, |sum, counts| sum.saturating_add(counts[key as usize]))
        };
        let mut news = News::default();
        for (first, states) in (0..).step_by(BLOCK).zip(states.chunks_mut(BLOCK)) {
            // Listing the rows with something to do, without a branch, saves most mispredictions.
            let (mut infectious, mut exposed) = (Rows::default(), Rows::default());
            for (row, &state) in states.iter().enumerate() {
                let is_exposed = exposures(key(first + row)) > 0;
                infectious.push_if(row, state == State::Infectious);
                exposed.push_if(row, (state == State::Susceptible) & is_exposed);
            }
            for row in infectious.iter().chain(exposed.iter()) {
                let key = key(first + row);
                news.advance(key, &mut states[row], exposures(key), &self.draws);
            }
        }
        news
    }

    pub(super) fn end_scan(&mut self, news: News) {
        self.exposures.iter_mut().for_each(|counts| counts.fill(0));
        self.end_step(news);
    }

    pub(super) fn end_step(&mut self, news: News) {
        self.cases = news.cases;
        self.recovered += news.recovered;
        self.step += 1;
        self.draws = Draws::new(self.draws.agents as usize, self.step);
    }
}

/// Some of the rows of a block.
struct Rows {
    rows: [u8; 256],
    len: usize,
}

impl Default for Rows {
    fn default() -> Self {
        Self { rows: [0; 256], len: 0 }
    }
}

impl Rows {
    fn push_if(&mut self, row: usize, condition: bool) {
        self.rows[self.len % 256] = row as u8;
        self.len += usize::from(condition);
    }

    fn iter(&self) -> impl Iterator<Item = usize> {
        self.rows[..self.len].iter().map(|&row| row.into())
    }
}
