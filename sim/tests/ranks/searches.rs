//! A search finds the same neighbours in the same order, whichever ranks hold them.

use throng::glam::Vec3;
use throng::prelude::*;
use throng_sim::space::{Anchor, Listed, Neighbours, Rebuild, Space, VerletLists};
use throng_sim::{Bounds, Division, Metric, Model, Options, Result, Setup, Simulation};
use throng_sim::{on_ranks, parameters};

parameters! {
    #[derive(Resource, Clone)]
    struct Dust {
        /// The longest move along an axis.
        leap: f64 = 0.0,
        /// As in `Division::with_slack`.
        slack: f64 = 0.0,
    }
}

#[derive(Component, Clone)]
#[component(requires(Anchor))]
struct Mote {
    at: Vec3,
    charge: f32,
    /// It depends on the order of the neighbours.
    met: u64,
}

#[derive(Resource, Clone)]
struct Air(Neighbours<Vec3, f32>, VerletLists<Vec3, f32>);

fn blow(entity: Entity, mote: &mut Mote, dust: Res<Dust>, mut rng: Rng, mut commands: Commands) {
    mote.at += Vec3::from([(); 3].map(|()| (dust.leap * (2.0 * rng.uniform() - 1.0)) as f32));
    if rng.chance(0.0003) {
        commands.despawn(entity);
    }
}

fn look(mut motes: Query<Listed<&Mote>>, mut air: ResMut<Air>, step: Step) -> Result<()> {
    air.0.rebuild(&motes, step, |(_, key, _, mote)| (key, mote.at, mote.charge))?;
    air.1.update(&mut motes, step, |mote| (mote.at, mote.charge))
}

fn meet(entity: Entity, key: Key, mote: &mut Mote, air: Res<Air>) {
    for other in air.0.others(key, mote.at) {
        mote.met =
            mote.met.wrapping_mul(31).wrapping_add(other.key.0 + other.data.to_bits() as u64);
    }
    mote.charge = (1.0 + air.1.sum(entity, |pair| [pair.data * pair.distance_squared])[0]).fract();
}

impl Model for Dust {
    const NAME: &str = "dust";
    const ABOUT: &str = "Motes that note whom they meet";
    const STEPS: Option<u64> = Some(12);
    const METRICS: &[Metric] =
        &[Metric::real("alone", |it| Ok(it.query::<&Mote>()?.sum(|it| f64::from(it.met == 0))))];

    fn set_up(&self, world: &mut World, _: &mut Setup) -> Result<()> {
        let (low, rng) = (Vec3::new(-4.0, 100.0, 0.0), world.rng("motes"));
        let space = Space::new(low, low + 8.0, &[true, true, false])?;
        // On a lattice, many lie on a cut and many are exactly the radius apart.
        let motes = world.ranks().own_keys(500).map(|key| {
            let mut rng = rng.fork(key.0);
            let at = low + Vec3::from([(); 3].map(|()| rng.below(20) as f32 / 2.0 - 1.0));
            (key, Mote { at, charge: 1.0, met: 0 })
        });
        world.spawn_batch(motes)?;
        let lists = VerletLists::new(space, 1.5, 0.5, Rebuild::WhenNeeded)?;
        world.insert_resource(Air(Neighbours::new(space, 1.5)?, lists));
        world.insert_resource(self.clone());
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        Schedule::new().each(blow).system(look).each(meet)
    }

    fn bounds(&self, world: &World) -> Option<Bounds> {
        Some(world.resource::<Air>().ok()?.0.space().into())
    }

    fn division(&self) -> Option<Division> {
        Some(Division::by_space(2.0, |mote: &Mote| mote.at).with_slack(self.slack))
    }
}

#[test]
fn neighbours_are_the_same_however_far_entities_stray() {
    for (leap, slack) in [(0.0, 0.0), (0.06, 0.0), (0.06, 0.15), (1.0, 1e9), (20.0, 0.0)] {
        let run = |ranks| {
            let options = Options::new().ranks(ranks);
            let mut simulation = Simulation::new(Dust { leap, slack }, &options)?;
            simulation.run()?;
            Ok((simulation.world.state_hash(), simulation.metric("alone")?))
        };
        let expected = on_ranks(1, run).unwrap()[0];
        assert!(expected.1 < 250.0, "most have met another");
        for count in [2, 3, 8] {
            assert_eq!(
                on_ranks(count, run).unwrap()[0],
                expected,
                "{leap}, {slack}, {count} ranks"
            );
        }
    }
}
