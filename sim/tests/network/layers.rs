//! Both ends list each edge, whatever happens to the network.

use std::collections::BTreeMap;
use std::io::Cursor;

use throng::Checkpoint;
use throng::prelude::*;
use throng_sim::{Edges, Layer, LinkCommands, Links, Network, layer};

layer! {
    struct Friends(Edges<u32>);
}
layer! {
    struct Follows(Edges<u32>), Followers;
}
layer! {
    struct Kin(Edges);
}

type Arcs = BTreeMap<(Key, Key), u32>;

fn arcs<L: Layer<Data = u32>>(world: &mut World) -> Arcs {
    let all = world.query::<(Key, &L)>().unwrap();
    assert!(all.iter().all(|(_, edges)| edges.keys().is_sorted_by(|a, b| a < b)));
    all.iter()
        .flat_map(|(from, edges)| edges.iter().map(move |(to, data)| ((from, to), data)))
        .collect()
}

fn small_world() -> World {
    let mut world = World::new();
    let network = Network::watts_strogatz(world.ranks(), 60, 4, 0.2, world.rng("ring")).unwrap();
    let friends = network.layer_with::<Friends>(|a, b| 100 * a + b).unwrap();
    let follows = network.layer_with::<Follows>(|a, b| 100 * a + b).unwrap();
    let kin = network.layer::<Kin>().unwrap();
    world
        .spawn_batch((0..60).map(|it| (Key(it.into()), friends(it), follows(it), kin(it))))
        .unwrap();
    world
}

fn by_way_of_a_checkpoint(world: &World) -> World {
    let mut file = Vec::new();
    world.write_checkpoint(&mut file, "").unwrap();
    Checkpoint::open(Cursor::new(file)).unwrap().restore().unwrap().0
}

#[test]
fn layers_agree_with_a_map_through_links_births_deaths_and_checkpoints() {
    let (mut world, rng) = (small_world(), &mut Rng::new(0, 0, "changes"));
    let (mut friends, mut follows) = (arcs::<Friends>(&mut world), arcs::<Follows>(&mut world));
    assert!(follows.iter().all(|(&(a, b), &data)| u64::from(data) == 100 * a.0 + b.0));
    let (snapshot, hash) = (world.snapshot().unwrap(), world.state_hash());
    for turn in 0..600 {
        let entities = Vec::from_iter(world.entities());
        let [from, other] = [(); 2].map(|()| *rng.choose(&entities).unwrap());
        let [a, b] = [from, other].map(|it| world.key(it).unwrap());
        match rng.below(12) {
            0 => {
                world.despawn(from).unwrap();
                for arcs in [&mut friends, &mut follows] {
                    arcs.retain(|&(x, y), _| x != a && y != a);
                }
            }
            // Its key is its id, which does not fit 32 bits.
            1 => drop(world.spawn(Name::from("new")).unwrap()),
            2..5 => {
                world.link::<Friends>(from, b, turn).unwrap();
                friends
                    .extend([(a, b), (b, a)].map(|arc| (arc, turn)).into_iter().filter(|_| a != b));
            }
            5..8 => {
                world.link::<Follows>(from, b, turn).unwrap();
                follows.extend((a != b).then_some(((a, b), turn)));
            }
            8..11 => {
                let b = world.get::<Friends>(from).and_then(|it| it.any(rng)).unwrap_or(b);
                world
                    .unlink::<Friends>(from, b)
                    .and_then(|()| world.unlink::<Follows>(from, b))
                    .unwrap();
                _ = [friends.remove(&(a, b)), friends.remove(&(b, a)), follows.remove(&(a, b))];
            }
            _ if turn % 5 == 0 => world = by_way_of_a_checkpoint(&world),
            _ => world.link::<Friends>(from, Key(404), 0).unwrap(),
        }
        assert_eq!(
            (arcs::<Friends>(&mut world), arcs::<Follows>(&mut world)),
            (friends.clone(), follows.clone())
        );
        assert_eq!(
            arcs::<Followers>(&mut world),
            follows.iter().map(|(&(a, b), &it)| ((b, a), it)).collect()
        );
    }
    world.restore(&snapshot).unwrap();
    assert_eq!(
        world.state_hash(),
        hash,
        "a snapshot shares the arrays, and must not see the changes"
    );
}

#[test]
fn commands_rewire_a_network_the_same_on_any_threads_and_a_scene_carries_it() {
    fn mingle(me: Entity, key: Key, friends: &Friends, mut rng: Rng, mut commands: Commands) {
        match (rng.below(10), friends.any(&mut rng)) {
            (0, _) => commands.despawn(me),
            (1, _) => {
                let child = commands.spawn(Friends::default());
                commands.link::<Friends>(child, key, 1);
            }
            (2, Some(friend)) => commands.unlink::<Friends>(me, friend),
            _ => commands.link::<Friends>(me, Key(rng.below(60)), 2),
        }
    }
    let [mut world, other] = [1, 3].map(|threads| {
        let (mut world, mut schedule) = (small_world(), Schedule::new().each(mingle));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| (0..8).try_for_each(|_| schedule.step(&mut world))).unwrap();
        world
    });
    assert_eq!(world.first_difference(&other), None);
    let friends = arcs::<Friends>(&mut world);
    assert!(
        friends.len() > 100 && friends.iter().all(|(&(a, b), it)| friends.get(&(b, a)) == Some(it))
    );

    let mut loaded = World::new();
    loaded.load_scene(&world.save_scene(None).unwrap().to_yaml().parse().unwrap()).unwrap();
    assert_eq!(loaded.state_hash(), world.state_hash());
}

#[test]
fn a_neighbour_is_drawn_evenly_or_by_weight() {
    let (mut world, rng) = (World::new(), &mut Rng::new(0, 0, "draws"));
    let scene = "Entities: [{Entity: 1, Friends: [[7, 3], [5, 0], [6, 1]], Kin: []}]";
    let me = world.load_scene(&scene.parse().unwrap()).unwrap().entities[0];
    let (friends, mut counts) = (world.get::<Friends>(me).unwrap(), [[0; 3]; 2]);
    for _ in 0..6000 {
        counts[0][friends.any(rng).unwrap().0 as usize - 5] += 1;
        counts[1][friends.any_by(rng, f64::from).unwrap().0 as usize - 5] += 1;
    }
    assert_eq!(counts.map(|it| it.map(|count| (count + 125) / 250)), [[8, 8, 8], [0, 6, 18]]);
    assert_eq!((friends.to(Key(7)), friends.to(Key(8)), counts[1][0]), (Some(3), None, 0));
    let kin = world.get::<Kin>(me).unwrap();
    assert_eq!((kin.any(rng), kin.any_by(rng, |()| 1.0), kin.count()), (None, None, 0));
}
