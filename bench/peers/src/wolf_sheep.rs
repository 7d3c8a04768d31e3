//! The wolf-sheep model written by hand, draw for draw.
//!
//! The grid is cut into strips that fit the cache, and each holds its own animals. A step takes two
//! parallel passes: all walk, and then each strip takes in those who crossed, and settles its meals,
//! deaths and births. Grass is not visited: a cell notes the step at which it is grown.

use rayon::prelude::*;
use throng::Rng;
use throng::glam::UVec2;
use throng_models::WolfSheep;
use throng_sim::space::Grid;
use throng_track::{Form, Job, mix};

use crate::epidemic::SEED;

/// The cells that a strip should have.
const STRIP_CELLS: u32 = 16_384;
const NOBODY: u32 = u32::MAX;

pub(crate) fn forms(job: Job) -> Vec<Form> {
    let Job::WolfSheep { animals, steps } = job else { return Vec::new() };
    let form = Form::new("strips of the grid, two threads", move |clock| {
        let run = |pasture: &mut Pasture| (0..steps).for_each(|_| pasture.step());
        clock.time_fresh(
            || Pasture::new(animals as u64),
            run,
            |pasture| checksum(pasture.counts()),
        );
    });
    vec![form.in_pool()]
}

/// Covers the numbers of sheep, of wolves and of cells with grass.
pub(crate) fn checksum(counts: [u64; 3]) -> u64 {
    counts.into_iter().fold(0, mix)
}

#[derive(Clone, Copy)]
struct Animal {
    key: u64,
    cell: UVec2,
    energy: f64,
}

/// Sheep, and then wolves.
type Herds = [Vec<Animal>; 2];

#[derive(Default)]
struct Strip {
    herds: Herds,
    /// By cell: the step from which its grass is grown, and the last sheep that was listed in it.
    cells: Vec<(u32, u32)>,
    /// By sheep: the one that was listed in its cell before it.
    next: Vec<u32>,
    /// For each wolf that has found a sheep: that sheep, the wolf's lot, and the wolf.
    hunts: Vec<(u32, u64, u32)>,
}

struct Pasture {
    rules: Rules,
    strips: Vec<Strip>,
    /// By strip: those who have just walked out of it.
    leavers: Vec<Herds>,
}

struct Rules {
    model: WolfSheep,
    grid: Grid,
    strip_rows: u32,
    step: u64,
}

impl Pasture {
    fn new(animals: u64) -> Self {
        let (model, rng) = (WolfSheep::default(), Rng::new(SEED, 0, "pasture"));
        let wolves = (animals as f64 * model.wolves).round() as u64;
        let side = (animals as f64 / model.density).sqrt().ceil() as u32;
        let grid = Grid::new(UVec2::splat(side), [true; 2]).expect("there are animals");
        let strip_rows = STRIP_CELLS.div_ceil(side).next_power_of_two();
        let mut strips = Vec::from_iter((0..side.div_ceil(strip_rows)).map(|_| Strip::default()));
        for key in 0..animals {
            let (mut rng, species) = (rng.fork(key), usize::from(key < wolves));
            let cell = grid.cell(rng.below(grid.cell_count()));
            let energy = 1.0 + 2.0 * [model.sheep_gain, model.wolf_gain][species] * rng.uniform();
            strips[(cell.y / strip_rows) as usize].herds[species].push(Animal {
                key,
                cell,
                energy,
            });
        }
        for number in 0..grid.cell_count() {
            let mut rng = rng.fork(animals + number);
            let wait = if rng.chance(0.5) { 0 } else { 1 + rng.below(model.regrowth.into()) };
            strips[(grid.cell(number).y / strip_rows) as usize].cells.push((wait as u32, NOBODY));
        }
        let leavers = vec![Herds::default(); strips.len()];
        Self { rules: Rules { model, grid, strip_rows, step: 0 }, strips, leavers }
    }

    fn counts(&self) -> [u64; 3] {
        let count = |species: usize| self.strips.iter().map(|it| it.herds[species].len()).sum();
        let cells = self.strips.iter().flat_map(|strip| &strip.cells);
        let grown = cells.filter(|&&(from, _)| u64::from(from) <= self.rules.step).count();
        [count(0), count(1), grown].map(|count| count as u64)
    }

    fn step(&mut self) {
        self.rules.step += 1;
        let Self { rules, strips, leavers } = self;
        (&mut *strips, &mut *leavers).into_par_iter().enumerate().for_each(
            |(at, (strip, leavers))| {
                rules.walk(at, &mut strip.herds, leavers);
            },
        );
        strips.par_iter_mut().enumerate().for_each(|(at, strip)| {
            let count = leavers.len();
            // Around a ring of two, both neighbours are the same.
            for other in [at + 1, at + count - 1].into_iter().take(count.min(3) - 1) {
                for (herd, leavers) in strip.herds.iter_mut().zip(&leavers[other % count]) {
                    herd.extend(leavers.iter().filter(|animal| rules.strip_of(animal) == at));
                }
            }
            rules.feed(strip);
            rules.starve_and_breed(&mut strip.herds);
        });
    }
}

impl Rules {
    fn rng(&self, system: &str) -> Rng {
        Rng::new(SEED, self.step, system)
    }

    fn strip_of(&self, animal: &Animal) -> usize {
        (animal.cell.y >> self.strip_rows.trailing_zeros()) as usize
    }

    fn walk(&self, strip: usize, herds: &mut Herds, leavers: &mut Herds) {
        let rng = self.rng("walk");
        for (herd, leavers) in herds.iter_mut().zip(leavers) {
            leavers.clear();
            leavers.extend(herd.extract_if(.., |animal| {
                animal.cell = self.grid.random_step(animal.cell, &mut rng.fork(animal.key));
                animal.energy -= 1.0;
                self.strip_of(animal) != strip
            }));
        }
    }

    fn feed(&self, Strip { herds: [sheep, wolves], cells, next, hunts }: &mut Strip) {
        let (grazing, hunting, columns) = (self.rng("graze"), self.rng("hunt"), self.grid.size().x);
        let within = |cell: UVec2| ((cell.y & (self.strip_rows - 1)) * columns + cell.x) as usize;
        next.clear();
        let list =
            |(one, at): (&Animal, u32)| std::mem::replace(&mut cells[within(one.cell)].1, at);
        next.extend(sheep.iter().zip(0..).map(list));
        let (some, next) = (|at: u32| (at != NOBODY).then_some(at as usize), &*next);
        let flock = |last: u32| std::iter::successors(some(last), move |&at| some(next[at]));

        hunts.clear();
        for (wolf, at) in wolves.iter().zip(0..) {
            let flock = flock(cells[within(wolf.cell)].1);
            let count = flock.clone().count() as u64;
            if count != 0 {
                let nth = hunting.fork(wolf.key).below(count) as usize;
                let rank =
                    |one: usize| flock.clone().filter(|&it| sheep[it].key < sheep[one].key).count();
                let prey = flock.clone().find(|&one| rank(one) == nth).expect("keys differ");
                hunts.push((prey as u32, hunting.fork(sheep[prey].key).fork(wolf.key).bits(), at));
            }
        }

        // The first sheep of a cell settles the grazing for all in it, and empties its list.
        for at in 0..sheep.len() {
            let cell = sheep[at].cell;
            let (grown_from, last) = &mut cells[within(cell)];
            let last = std::mem::replace(last, NOBODY);
            if last != NOBODY && u64::from(*grown_from) <= self.step {
                let lot =
                    |&it: &usize| grazing.fork(self.grid.number(cell)).fork(sheep[it].key).bits();
                let winner =
                    if last as usize == at { Some(at) } else { flock(last).min_by_key(lot) };
                sheep[winner.expect("it has a sheep")].energy += self.model.sheep_gain;
                *grown_from = self.step as u32 + self.model.regrowth;
            }
        }

        hunts.sort_unstable();
        for &(prey, _, wolf) in hunts.chunk_by(|a, b| a.0 == b.0).map(|rivals| &rivals[0]) {
            wolves[wolf as usize].energy += self.model.wolf_gain;
            sheep[prey as usize].energy = 0.0;
        }
    }

    fn starve_and_breed(&self, herds: &mut Herds) {
        let (rng, chances) = (self.rng("breed"), [self.model.sheep_birth, self.model.wolf_birth]);
        for (herd, chance) in herds.iter_mut().zip(chances) {
            herd.retain(|animal| animal.energy > 0.0);
            for at in 0..herd.len() {
                let parent = &mut herd[at];
                if rng.fork(parent.key).chance(chance) {
                    parent.energy /= 2.0;
                    // The stream of inherited keys has no seed, and is forked by the step and the parent.
                    let key = Rng::new(self.step, parent.key, "breed").fork(0).bits() | 1 << 63;
                    let child = Animal { key, ..*parent };
                    herd.push(child);
                }
            }
        }
    }
}
