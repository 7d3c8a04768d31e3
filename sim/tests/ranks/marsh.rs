//! Fields, occupants and claims give the same on any number of ranks, also while the cuts move.

use throng::Ranks;
use throng::glam::{DVec3, UVec2, Vec3Swizzles};
use throng::prelude::*;
use throng_sim::space::{Claims, Deposit, Field, Grid, Nearest, Occupants, Space};
use throng_sim::{Bounds, Division, Metric, Model, Options, Result, Setup, Simulation};
use throng_sim::{on_ranks, parameters};

const SIZE: DVec3 = DVec3::new(12.0, 60.0, 60.0);
const STEPS: u64 = 10;

parameters! {
    #[derive(Resource, Clone)]
    struct Marsh {
        /// Otherwise it is divided by key.
        by_space: bool = true,
        /// Otherwise the marsh is flat, and has occupants.
        is_deep: bool = false,
        /// Otherwise it has walls.
        is_periodic: bool = true,
        /// What a frog does out of reach: `read`, `visit` or `claim`.
        mistake: String = String::new(),
    }
}

#[derive(Component, Clone)]
struct Frog {
    at: DVec3,
    /// It depends on all that the frog has seen.
    mood: f64,
}

#[derive(Resource, Clone)]
struct Mist(Field);

/// A field that is not alone in its resource stays whole on every rank.
#[derive(Resource, Clone)]
struct Bed(Field, u8);

#[derive(Resource, Clone)]
struct Pond {
    space: Space<DVec3>,
    frogs: Occupants<f64>,
    chorus: Nearest<DVec3, f64>,
    leaves: Claims,
    crowns: Claims,
}

fn cell_of(at: DVec3) -> UVec2 {
    (at.xy() * 2.0).as_uvec2().min(UVec2::new(23, 119))
}

/// All drift to one side, so the cuts have to follow.
fn hop(frog: &mut Frog, pond: Res<Pond>, mut rng: Rng) {
    let way = (DVec3::new(5.0, 1.0, 1.0) - frog.at) * 0.2 + rng.uniform() - 0.8;
    frog.at = pond.space.wrap(frog.at + way.clamp(-DVec3::ONE, DVec3::ONE) * 2.0).max(DVec3::ZERO);
}

fn settle(
    frogs: Query<(Key, &Frog)>,
    mut pond: ResMut<Pond>,
    marsh: Res<Marsh>,
    rng: Rng,
    step: Step,
) -> Result<()> {
    let read = |(key, frog): (Key, &Frog)| (key, cell_of(frog.at), frog.mood);
    match step.0 % 2 {
        0 => pond.frogs.rebuild(&frogs, step, read)?,
        _ => pond.frogs.rebuild_with_halo(&frogs, step, read)?,
    }
    pond.chorus.rebuild(&frogs, step, |(key, frog)| (key, frog.at, frog.mood))?;
    pond.crowns.settle(&frogs, &rng, |(key, _)| Some((key, key.0 % 7)));
    pond.leaves.settle_at(&frogs, &rng, |(key, frog)| {
        let leaf = if marsh.mistake == "claim" { DVec3::ZERO } else { frog.at.round() };
        Some((key, leaf.dot(DVec3::new(1.0, 100.0, 1e4)) as u64, leaf))
    })
}

fn croak(
    (me, frog): (Key, &mut Frog),
    (pond, marsh): (Res<Pond>, Res<Marsh>),
    mut mist: Deposit<Mist>,
) {
    let far = |mistake| if marsh.mistake == mistake { DVec3::ZERO } else { frog.at };
    let (near, opposite) = (far("read"), SIZE - frog.at);
    let (sample, slope, here) = match marsh.is_deep {
        true => (mist.sample(near), mist.gradient(near).z, mist.at(near)),
        false => (mist.sample(near.xy()), mist.gradient(near.xy()).y, mist.at(near.xy())),
    };
    let company: f64 = pond.frogs.of(cell_of(far("visit"))).map(|(_, mood)| 0.1 * mood).sum();
    let echo = (me.0 % 50 == 0).then(|| pond.chorus.nearest(2, Some(me), opposite)[1].data);
    let company = company + echo.unwrap_or(0.0);
    let leaf = frog.at.round().dot(DVec3::new(1.0, 100.0, 1e4)) as u64;
    let won = [pond.leaves.winner(leaf), pond.crowns.winner(me.0 % 7)].map(|it| it == Some(me));
    frog.mood =
        (sample + slope + here + company + f64::from(won[0]) / 3.0 + f64::from(won[1]) / 7.0)
            .fract();
    for at in [frog.at, opposite] {
        if marsh.is_deep { mist.add(at, frog.mood) } else { mist.add(at.xy(), frog.mood) }
    }
}

fn drift(mut mist: ResMut<Mist>, marsh: Res<Marsh>) -> Result<()> {
    mist.0.values_mut().iter_mut().for_each(|value| *value *= 0.99);
    if !marsh.is_deep {
        let blown = std::mem::take(mist.0.at_mut(Vec2::new(3.0, 0.1)));
        *mist.0.at_mut(Vec2::new(3.0, 40.0)) += blown;
    }
    // In a flat marsh, that takes more sweeps than a margin has slabs.
    mist.0.diffuse(if marsh.is_deep { 0.3 } else { 0.9 }, 0.01)
}

impl Model for Marsh {
    const NAME: &str = "marsh";
    const ABOUT: &str = "Frogs that croak into the mist";
    const METRICS: &[Metric] = &[Metric::real("mist", |it| Ok(it.resource::<Mist>()?.0.total()))];

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        let (space, rng) =
            (Space::new(DVec3::ZERO, SIZE, &[self.is_periodic; 3])?, world.rng("frogs"));
        world.spawn_batch(world.ranks().own_keys(600).map(|key| {
            let mut rng = rng.fork(key.0);
            let at = SIZE * DVec3::from([(); 3].map(|()| rng.uniform().powi(2)));
            (key, Frog { at, mood: rng.uniform() })
        }))?;
        let flat = Space::new(DVec3::ZERO.xy(), SIZE.xy(), &[self.is_periodic; 2])?;
        // The deep field is made whole, and cut afterwards.
        let mut mist = if self.is_deep {
            Field::new(space, &[4, 15, 70])?
        } else {
            setup.field(flat, &[45, 130])?
        };
        match self.is_deep {
            true => mist.fill(|at: DVec3| at.element_sum()),
            false => mist.fill(|at: Vec2| f64::from(at.x * at.y)),
        }
        world.insert_resource(Mist(mist));
        let mut bed = Field::new(flat, &[5, 7])?;
        bed.fill(|at: Vec2| at.y.into());
        world.insert_resource(Bed(bed, 1));
        let frogs = Occupants::new(Grid::new(UVec2::new(24, 120), [self.is_periodic; 2])?);
        world.insert_resource(Pond {
            space,
            frogs,
            chorus: Nearest::new(space, 1.0)?,
            leaves: Claims::default(),
            crowns: Claims::default(),
        });
        world.insert_resource(self.clone());
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        Schedule::new().each(hop).system(settle).each(croak).system(drift)
    }

    fn bounds(&self, world: &World) -> Option<Bounds> {
        Some(world.resource::<Pond>().ok()?.space.into())
    }

    fn division(&self) -> Option<Division> {
        let by_space = Division::by_space(2.5, |frog: &Frog| frog.at);
        Some(if self.by_space { by_space } else { Division::by_key() })
    }
}

/// The state hash and the mist's total after each step up to `last`.
fn course(simulation: &mut Simulation<Marsh>, last: u64) -> Result<Vec<(u64, f64)>> {
    let steps = simulation.world.steps()..last;
    let step = |_| {
        simulation.step()?;
        Ok((simulation.world.state_hash(), simulation.metric("mist")?))
    };
    steps.map(step).collect()
}

fn start(marsh: &Marsh, ranks: Ranks) -> Result<Simulation<Marsh>> {
    Simulation::new(marsh.clone(), &Options::new().ranks(ranks))
}

#[test]
fn every_step_has_the_state_of_one_process() {
    for (by_space, is_deep, is_periodic) in [
        (true, false, true),
        (true, false, false),
        (true, true, true),
        (true, true, false),
        (false, false, true),
    ] {
        let marsh = Marsh { by_space, is_deep, is_periodic, ..Marsh::default() };
        let run = |ranks| {
            let mut simulation = start(&marsh, ranks)?;
            let held =
                |it: &Simulation<_>| it.world.resource::<Mist>().map(|it| it.0.values().len());
            let (first, states) = (held(&simulation)?, course(&mut simulation, STEPS)?);
            Ok((states, [first, held(&simulation)?]))
        };
        let (expected, [whole, _]) = on_ranks(1, run).unwrap().remove(0);
        for count in [2, 5] {
            let all = on_ranks(count, run).unwrap();
            assert_eq!(all[0].0, expected, "{by_space}, {is_deep}, {is_periodic}, {count} ranks");
            assert_eq!(all.iter().all(|(_, held)| held[0] < whole), by_space);
            assert_eq!(all.iter().any(|(_, held)| held[0] != held[1]), by_space, "the cuts move");
        }
    }
}

#[test]
fn a_field_goes_on_at_another_number_of_ranks() {
    let folder = tempfile::tempdir().unwrap();
    let (path, marsh) = (folder.path().join("c"), Marsh::default());
    let expected = course(&mut start(&marsh, Ranks::default()).unwrap(), 6).unwrap();
    for (before, after) in [(1, 3), (3, 1), (2, 5), (5, 2), (3, 3)] {
        let save = |ranks| {
            let mut simulation = start(&marsh, ranks)?;
            course(&mut simulation, 4)?;
            simulation.save_checkpoint(&path)
        };
        on_ranks(before, save).unwrap();
        let resume = |ranks| course(&mut Simulation::resume_on(&ranks, &path)?, 6);
        assert_eq!(on_ranks(after, resume).unwrap()[0], expected[4..], "{before} to {after} ranks");
    }
    let shards = std::fs::read_dir(folder.path().join("c.ranks")).unwrap();
    let alone = Simulation::<Marsh>::resume(shards.last().unwrap().unwrap().path()).err().unwrap();
    assert!(alone.to_string().ends_with("holds only a part of the field `Mist`"), "{alone}");
}

#[test]
fn a_snapshot_from_before_the_cuts_moved_goes_on_alike() {
    let run = |ranks| {
        let mut simulation = start(&Marsh::default(), ranks)?;
        let (snapshot, states) = (simulation.world.snapshot()?, course(&mut simulation, STEPS)?);
        simulation.world.restore(&snapshot)?;
        Ok(course(&mut simulation, 3)? == states[..3])
    };
    assert_eq!(on_ranks(3, run).unwrap(), [true; 3]);
}

#[test]
fn a_change_of_different_cells_and_occupants_that_cannot_travel_are_named() {
    let error = |act: fn(&mut World) -> Result<()>| {
        let run = |ranks| {
            let mut simulation = start(&Marsh::default(), ranks)?;
            act(&mut simulation.world).and_then(|()| simulation.step())
        };
        on_ranks(2, run).unwrap_err().to_string()
    };
    let said = error(|world| {
        let point = Vec2::splat(world.ranks().number() as f32);
        *world.resource_mut::<Mist>()?.0.at_mut(point) = 1.0;
        Ok(())
    });
    assert!(said.contains("rank 0 came to `at_mut` of a field's cell 0, and rank 1"), "{said}");
    let said = error(|world| {
        let mut new = Occupants::new(Grid::new(UVec2::ONE, [false; 2])?);
        new.rebuild(&world.query::<Key>()?, Step(0), |key| (key, UVec2::ZERO, ()))
    });
    assert!(said.contains("need `rebuild_with_halo`"), "{said}");
    let said = error(|world| {
        let mut ids = Occupants::new(Grid::new(UVec2::ONE, [false; 2])?);
        let all = world.query::<(Key, Entity)>()?;
        ids.rebuild_with_halo(&all, Step(0), |(key, id)| (key, UVec2::ZERO, id))
    });
    assert!(said.contains("cannot hold an `Entity`"), "{said}");
}

#[test]
fn what_lies_out_of_reach_is_named() {
    for (mistake, words) in [
        ("read", "a field is read beyond this rank's part"),
        ("visit", "the cell [0, 0] is beyond this rank's part"),
        ("claim", "a prize is claimed"),
    ] {
        let marsh = Marsh { mistake: mistake.into(), is_periodic: false, ..Marsh::default() };
        let run = |ranks| start(&marsh, ranks)?.step();
        assert!(on_ranks(1, run).is_ok());
        let error = on_ranks(3, run).unwrap_err().to_string();
        assert!(error.contains(words) && error.contains("a longer range"), "{error}");
    }
}
