//! Edges change alike on any number of ranks, while their ends are born, die and move.

use throng::Ranks;
use throng::glam::DVec2;
use throng::prelude::*;
use throng_sim::space::Space;
use throng_sim::{Bounds, Division, Metric, Model, Options, Result, Setup, Simulation};
use throng_sim::{Edges, LinkCommands, Links, Network, layer, on_ranks, parameters};

/// So few that two often change the same edge in one step.
const GUESTS: u64 = 40;
const STEPS: u64 = 12;

parameters! {
    struct Ball {
        /// Otherwise it is divided by key.
        by_space: bool = false,
    }
}

layer! {
    struct Partners(Edges<u64>);
}
layer! {
    struct Admires(Edges), Admirers;
}

#[derive(Component, Clone)]
struct Guest(DVec2);

fn mingle(
    (me, key, guest): (Entity, Key, &mut Guest),
    partners: Option<&Partners>,
    mut rng: Rng,
    mut commands: Commands,
) {
    guest.0 = DVec2::new(rng.uniform(), rng.uniform()) * 20.0;
    let (anybody, partner) = (Key(rng.below(GUESTS + 3)), partners.and_then(|it| it.any(&mut rng)));
    match (rng.below(24), partner) {
        (0, _) => commands.despawn(me),
        (1, _) => commands.dispose(me),
        (2, _) => commands.remove::<Partners>(me),
        (3 | 4, _) => {
            let child = commands.spawn(guest.clone());
            commands.link::<Partners>(child, key, 1);
            commands.link::<Admires>(child, anybody, ());
        }
        (5..9, Some(partner)) => commands.unlink::<Partners>(me, partner),
        (9..17, Some(partner)) => commands.link::<Partners>(me, partner, rng.bits()),
        (17..20, _) => commands.link::<Admires>(me, anybody, ()),
        _ => commands.link::<Partners>(me, anybody, rng.bits()),
    }
}

fn fall_out(me: Entity, partners: &Partners, mut rng: Rng, mut commands: Commands) {
    if let Some(partner) = partners.any(&mut rng).filter(|_| rng.chance(0.2)) {
        commands.unlink::<Partners>(me, partner);
    }
}

fn introduce(world: &mut World) -> throng::Result<()> {
    let step = world.steps();
    world.find(Key(step)).map_or(Ok(()), |it| world.link::<Partners>(it, Key(step + 1), step))
}

/// It sees the edges between two stages.
fn remember(guest: &mut Guest, partners: &Partners) {
    guest.0.x = (guest.0.x + partners.count() as f64) % 20.0;
}

impl Model for Ball {
    const NAME: &str = "ball";
    const ABOUT: &str = "Guests who change partners";
    const METRICS: &[Metric] = &[];

    fn set_up(&self, world: &mut World, _: &mut Setup) -> Result<()> {
        let ring =
            Network::watts_strogatz(world.ranks(), GUESTS as u32, 4, 0.2, world.rng("ring"))?;
        let (partners, keys) =
            (ring.layer_with::<Partners>(|_, _| 0)?, world.ranks().own_keys(GUESTS));
        let guest =
            |key: Key| (key, Guest(DVec2::splat(key.0 as f64 / 2.0)), partners(key.0 as u32));
        for guest in world.spawn_batch(keys.map(guest))?.to_vec() {
            world.link::<Admires>(guest, Key(7), ())?;
        }
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        let first = Schedule::new().each(mingle).each(fall_out);
        first.stage("later").each(remember).exclusive(introduce)
    }

    fn bounds(&self, _: &World) -> Option<Bounds> {
        Space::periodic(DVec2::ZERO, DVec2::splat(20.0)).ok().map(Bounds::from)
    }

    fn division(&self) -> Option<Division> {
        let by_space = Division::by_space(1.0, |guest: &Guest| guest.0);
        Some(if self.by_space { by_space } else { Division::by_key() })
    }
}

fn start(by_space: bool, ranks: Ranks) -> Result<Simulation<Ball>> {
    Simulation::new(Ball { by_space }, &Options::new().ranks(ranks))
}

fn course(ball: &mut Simulation<Ball>, last: u64) -> Result<Vec<u64>> {
    (ball.world.steps()..last).map(|_| ball.step().map(|()| ball.world.state_hash())).collect()
}

#[test]
fn every_step_has_the_edges_of_one_process() {
    for by_space in [false, true] {
        let expected = course(&mut start(by_space, Ranks::default()).unwrap(), STEPS).unwrap();
        for count in [2, 3, 7] {
            let states = on_ranks(count, |it| course(&mut start(by_space, it)?, STEPS)).unwrap();
            assert_eq!(states[0], expected, "by space: {by_space}, {count} ranks");
        }
    }
}

#[test]
fn edges_go_on_changing_after_a_checkpoint_and_a_snapshot() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("c");
    for by_space in [false, true] {
        let expected = course(&mut start(by_space, Ranks::default()).unwrap(), STEPS).unwrap();
        let save = |ranks| {
            let mut ball = start(by_space, ranks)?;
            course(&mut ball, 2)?;
            let snapshot = ball.world.snapshot()?;
            course(&mut ball, 4)?;
            ball.world.restore(&snapshot)?;
            course(&mut ball, 5)?;
            ball.save_checkpoint(&path)
        };
        on_ranks(3, save).unwrap();
        let resume = |ranks| course(&mut Simulation::resume_on(&ranks, &path)?, STEPS);
        assert_eq!(on_ranks(2, resume).unwrap()[0], expected[5..], "by space: {by_space}");
    }
}

#[test]
fn a_change_between_two_steps_is_named() {
    let run = |ranks| {
        let mut ball = start(false, ranks)?;
        ball.world.find(Key(3)).map_or(Ok(()), |guest| ball.world.despawn(guest))?;
        ball.step()
    };
    let error = on_ranks(2, run).unwrap_err().to_string();
    assert!(error.contains("edges change only in the set-up and in systems"), "{error}");
}

#[test]
fn each_rank_keeps_its_own_nodes_of_a_generated_network() {
    let rng = || Rng::new(1, 0, "network");
    let networks = |ranks: &Ranks| {
        Ok([
            Network::erdos_renyi(ranks, 200, 5.0, rng())?,
            Network::watts_strogatz(ranks, 200, 4, 0.3, rng())?,
            Network::barabasi_albert(ranks, 200, 3, rng())?,
            Network::from_edges(ranks, 2, [[0, 1], [1, 0], [1, 1]])?,
        ])
    };
    let whole: Result<_> = networks(&Ranks::default());
    let whole = whole.unwrap();
    for (own, rank) in on_ranks(3, |ranks| networks(&ranks)).unwrap().iter().zip(0..) {
        for (own, whole) in own.iter().zip(&whole) {
            assert_eq!(own.edge_count(), whole.edge_count());
            for node in (rank..whole.node_count()).step_by(3) {
                assert_eq!(own.neighbours(node), whole.neighbours(node));
                assert_eq!(own.id(node), whole.id(node));
            }
        }
        let other = std::panic::AssertUnwindSafe(|| own[0].neighbours(rank + 1).len());
        assert!(std::panic::catch_unwind(other).is_err(), "it lacks the nodes of the others");
    }
}
