//! Lennard-Jones atoms in a periodic box, in reduced units, moved by velocity Verlet.
//!
//! Two atoms at a distance r below the cutoff have the energy 4 (r⁻¹² − r⁻⁶). Each atom sums the
//! forces on itself over a Verlet list. The metrics are LAMMPS's.

mod data_file;
mod lattice;

use std::f64::consts::PI;

use throng::glam::DVec3;
use throng::prelude::*;
use throng_sim::space::{Anchor, Listed, Pair, Rebuild, Space, VerletLists};
use throng_sim::{Bounds, Division, Error, Metric, Model, Result, Setup, parameters};

/// No Lennard-Jones matter is denser, and the neighbour lists grow with the density.
const GREATEST_DENSITY: f64 = 10.0;
/// How far one step's force may throw an atom. Steps follow a collision only below about a third of this.
const GREATEST_THROW: f64 = 1.0;

parameters! {
    /// Lennard-Jones atoms, from an fcc lattice or a LAMMPS data file.
    #[derive(Resource, Clone, Debug)]
    #[non_exhaustive]
    pub struct Lj {
        /// The distance from which atoms do not interact; the energy is not shifted
        #[range(0.1..=20.0)]
        pub cutoff: f64 = 2.5,
        /// How far past the cutoff the neighbour lists reach
        #[range(0.0..=10.0)]
        pub skin: f64 = 0.3,
        /// The length of a step
        #[range(0.0..=1.0)]
        #[changeable]
        pub dt: f64 = 0.005,
        /// When the neighbour lists are rebuilt: whenever needed, or every so many steps
        pub rebuild: Rebuild = Rebuild::WhenNeeded,
        /// Atoms per volume of the lattice, without --input
        #[range(0.000001..=10.0)]
        pub density: f64 = 0.8442,
        /// The temperature at the start, without --input
        #[range(0.0..=1000.0)]
        pub temperature: f64 = 1.44,
    }
}

/// Where an atom of [`Lj`] is.
#[derive(Component, Clone, Default)]
#[component(requires(AtomVelocity, AtomForce, Anchor))]
pub struct AtomPosition(#[field(range = f64::MIN..=f64::MAX)] pub DVec3);

/// How an atom of [`Lj`] moves.
#[derive(Component, Clone, Default)]
pub struct AtomVelocity(#[field(range = f64::MIN..=f64::MAX)] pub DVec3);

#[derive(Component, Clone, Default)]
struct AtomForce(DVec3);

/// The box of [`Lj`], and what all its atoms have in common.
#[derive(Resource, Clone)]
pub struct Sample {
    mass: f64,
    lists: VerletLists<DVec3>,
}

impl Sample {
    /// The periodic box.
    pub fn space(&self) -> Space<DVec3> {
        self.lists.space()
    }
}

fn energy(pair: Pair<DVec3>) -> f64 {
    let inverse_6 = 1.0 / (pair.distance_squared * pair.distance_squared * pair.distance_squared);
    4.0 * inverse_6 * (inverse_6 - 1.0)
}

/// The force on an atom from another.
#[inline(always)]
fn force(pair: Pair<DVec3>) -> DVec3 {
    let inverse_2 = 1.0 / pair.distance_squared;
    let inverse_6 = inverse_2 * inverse_2 * inverse_2;
    pair.offset * ((24.0 - 48.0 * inverse_6) * (inverse_6 * inverse_2))
}

fn virial(pair: Pair<DVec3>) -> f64 {
    -pair.offset.dot(force(pair))
}

fn half_kick(velocity: &mut AtomVelocity, force: &AtomForce, sample: Res<Sample>, model: Res<Lj>) {
    velocity.0 += force.0 * (0.5 * model.dt / sample.mass);
}

#[system]
fn drift(
    position: &mut AtomPosition,
    velocity: &AtomVelocity,
    sample: Res<Sample>,
    model: Res<Lj>,
) {
    position.0 = sample.space().wrap(position.0 + velocity.0 * model.dt);
}

fn list(
    mut atoms: Query<Listed<&AtomPosition>>,
    mut sample: ResMut<Sample>,
    step: Step,
) -> Result<()> {
    sample.lists.update(&mut atoms, step, |position| (position.0, ()))
}

fn sort(world: &mut World) -> Result<()> {
    let cells = world.resource::<Sample>()?.lists.cells();
    cells.sort_rows(world, |position: &AtomPosition| position.0)
}

#[system(avx512)]
fn interact(atom: Entity, total: &mut AtomForce, sample: Res<Sample>) {
    total.0 = sample.lists.sum(atom, force);
}

/// Ends a run whose steps are too long for its forces, since its energy would grow without bound.
fn check_forces(
    atoms: Query<(Key, &AtomForce)>,
    sample: Res<Sample>,
    model: Res<Lj>,
) -> Result<()> {
    let limit = GREATEST_THROW * sample.mass / (model.dt * model.dt);
    let mut thrown = [const { Vec::new() }; 8];
    atoms.par_fold(&mut thrown, |thrown, (key, AtomForce(force))| {
        let squared = force.length_squared();
        if squared > limit * limit || squared.is_nan() {
            thrown.push((key, force.length()));
        }
    });
    let first = thrown.into_iter().flatten().min_by_key(|&(key, _)| key);
    let Some((Key(id), force)) = first else { return Ok(()) };
    Err(Error::Failure(format!(
        "atom {id} is so close to another that a force of {force:.1e} acts on it, \
         which steps of {} cannot follow; lower `dt`, or move apart atoms that start on top of each other",
        model.dt,
    )))
}

impl Model for Lj {
    const NAME: &str = "lj";
    const ABOUT: &str = "Lennard-Jones atoms, from an fcc lattice or a LAMMPS data file";
    const ENTITIES: u64 = 32_000;
    const STEPS: Option<u64> = Some(100);
    const INPUT: Option<&str> = Some("A LAMMPS data file");
    const METRICS: &[Metric] = &[
        Metric::real("temperature", temperature).costly(),
        Metric::real("pair_energy", pair_energy).costly(),
        Metric::real("total_energy", total_energy).costly(),
        Metric::real("pressure", pressure).costly(),
    ];

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        let input = setup.input().map(ToOwned::to_owned);
        let start = match setup.open_input()?.zip(input.as_deref()) {
            Some((file, path)) => data_file::read(file, path, self, world.ranks(), setup)?,
            None => lattice::fcc(self, world, setup)?,
        };
        let lists = VerletLists::new(start.space, self.cutoff, self.skin, self.rebuild)?;
        world.insert_resource(Sample { mass: start.mass, lists });
        world.insert_resource(self.clone());
        world.spawn_batch(start.atoms.into_iter().map(|Atom { key, position, velocity }| {
            (key, AtomPosition(start.space.wrap(position)), AtomVelocity(velocity))
        }))?;
        setup.distribute(world, Some(start.space.into()))?;
        match input {
            Some(path) => first_forces(world).map_err(|error| match error {
                Error::Usage(cause) => Error::Input { path, line: None, cause },
                other => other,
            }),
            None => lattice::heat(world, self.temperature).and_then(|()| first_forces(world)),
        }
    }

    fn adopt(&self, world: &mut World, bounds: Option<Bounds>) -> Result<()> {
        let count = world.query::<&AtomPosition>()?.count();
        let sample = world.resource_mut::<Sample>()?;
        let space = bounds.map_or(Ok(sample.space()), Bounds::space)?;
        self.check_box(space, count).map_err(Error::Usage)?;
        sample.lists = VerletLists::new(space, self.cutoff, self.skin, self.rebuild)?;
        first_forces(world)
    }

    fn edited(&self, world: &mut World, made: Option<Entity>) -> Result<()> {
        if let Some(atom) = made.filter(|&it| world.has::<AtomPosition>(it)) {
            let hole = find_hole(world)?;
            world.insert(atom, AtomPosition(hole))?;
        }
        self.adopt(world, None)
    }

    fn bounds(&self, world: &World) -> Option<Bounds> {
        Some(world.resource::<Sample>().ok()?.space().into())
    }

    fn schedule(&self) -> Schedule {
        Schedule::new()
            .system(check_forces)
            .each(half_kick)
            .each(drift)
            .system(list)
            .exclusive(sort)
            .run_if(|sample: Res<Sample>, step: Step| sample.lists.last_rebuild() == Some(step))
            .each(interact)
            .each(half_kick)
            .named("second_half_kick")
            .system(check_forces)
            .named("check_new_forces")
    }

    fn division(&self) -> Option<Division> {
        let division = Division::by_space(self.cutoff + self.skin, |at: &AtomPosition| at.0);
        Some(division.with_slack(self.cutoff))
    }

    fn bytes_per_entity(&self) -> u64 {
        let reach = self.cutoff + self.skin;
        let neighbours = self.density * 4.0 / 3.0 * PI * reach * reach * reach;
        450 + (5.0 * neighbours) as u64
    }
}

impl Lj {
    /// Says why `atoms` cannot be simulated in a box that a file gives.
    fn check_box(&self, space: Space<DVec3>, atoms: usize) -> Result<(), String> {
        let narrowest = space.sides().min_element();
        if narrowest < 2.0 * self.cutoff {
            return Err(format!(
                "the box is {narrowest} across, less than twice the cutoff of {}; \
                 replicate it, or lower `cutoff`",
                self.cutoff
            ));
        }
        let density = atoms as f64 / space.sides().element_product();
        if density > GREATEST_DENSITY {
            return Err(format!(
                "the density is {density:.1}, above {GREATEST_DENSITY}; `lj` needs reduced units"
            ));
        }
        Ok(())
    }
}

/// What a run starts from.
struct Start {
    space: Space<DVec3>,
    mass: f64,
    /// Those of this rank.
    atoms: Vec<Atom>,
}

struct Atom {
    key: Key,
    position: DVec3,
    velocity: DVec3,
}

/// Finds the forces at step 0, from which the first kick starts.
fn first_forces(world: &mut World) -> Result<()> {
    let step = Step(world.steps());
    sort(world)?;
    let (mut atoms, sample) = world.query_and_resource::<Listed<&AtomPosition>, Sample>()?;
    sample.lists.update(&mut atoms, step, |position| (position.0, ()))?;

    let (mut atoms, sample) =
        world.query_and_resource::<(Entity, Key, &mut AtomForce), Sample>()?;
    atoms.par_for_each(|(atom, _, total)| total.0 = sample.lists.sum(atom, force));
    let overlapping = atoms.iter().filter(|(.., total)| !total.0.is_finite());
    match overlapping.map(|(_, Key(id), _)| id).min() {
        Some(id) => Err(Error::Usage(format!("atom {id} lies on top of another, or of its image"))),
        None => Ok(()),
    }
}

/// Of some random points, the one that is farthest from any atom.
fn find_hole(world: &mut World) -> Result<DVec3> {
    let (space, rng) =
        (world.resource::<Sample>()?.space(), world.rng("holes").fork(world.len() as u64));
    let atoms = world.query::<&AtomPosition>()?;
    let points = (0..100).map(|nth| {
        let mut rng = rng.fork(nth);
        let point = space.low() + space.sides() * DVec3::from_array([0; 3].map(|_| rng.uniform()));
        let distances = atoms.iter().map(|atom| space.offset(point, atom.0).length_squared());
        (distances.fold(f64::INFINITY, f64::min), point)
    });
    Ok(points.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(space.low(), |(_, point)| point))
}

fn count(world: &mut World) -> Result<f64> {
    Ok(world.query::<&AtomPosition>()?.total_count() as f64)
}

fn per_atom(total: f64, world: &mut World) -> Result<f64> {
    Ok(total / count(world)?.max(1.0))
}

/// The sum of `term` over all pairs, each once.
fn over_pairs(world: &mut World, term: impl Fn(Pair<DVec3>) -> f64 + Sync) -> Result<f64> {
    let step = Step(world.steps());
    let (atoms, sample) = world.query_and_resource::<Listed<&AtomPosition>, Sample>()?;
    sample.lists.restore(&atoms, step, |position| (position.0, ()))?;
    Ok(atoms.sum(|(atom, ..)| sample.lists.sum(atom, |pair| [term(pair)])[0]) / 2.0)
}

fn kinetic_energy(world: &mut World) -> Result<f64> {
    let mass = world.resource::<Sample>()?.mass;
    Ok(0.5 * mass * world.query::<&AtomVelocity>()?.sum(|velocity| velocity.0.length_squared()))
}

/// The motion of the centre of mass is no degree of freedom.
fn degrees_of_freedom(world: &mut World) -> Result<f64> {
    Ok(3.0 * count(world)? - 3.0)
}

fn temperature(world: &mut World) -> Result<f64> {
    let degrees_of_freedom = degrees_of_freedom(world)?;
    Ok(if degrees_of_freedom > 0.0 {
        2.0 * kinetic_energy(world)? / degrees_of_freedom
    } else {
        0.0
    })
}

fn pair_energy(world: &mut World) -> Result<f64> {
    per_atom(over_pairs(world, energy)?, world)
}

fn total_energy(world: &mut World) -> Result<f64> {
    per_atom(over_pairs(world, energy)? + kinetic_energy(world)?, world)
}

fn pressure(world: &mut World) -> Result<f64> {
    let volume = world.resource::<Sample>()?.space().sides().element_product();
    Ok((degrees_of_freedom(world)? * temperature(world)? + over_pairs(world, virial)?)
        / (3.0 * volume))
}
