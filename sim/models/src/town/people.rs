//! A town's people and the places where they meet, and a made-up population for a run without a table.

use std::hash::Hash;

use throng::prelude::*;
use throng_sim::{Result, Setup};

use super::{Stage, Town};

/// The share of households with one member, with two, and so on.
const HOUSEHOLD_SIZES: [f64; 6] = [0.29, 0.34, 0.15, 0.14, 0.05, 0.03];
/// How many of all people there are for each school and each workplace.
const PEOPLE_PER_PLACE: [u64; 2] = [2500, 40];
/// The kinds of people, in the order of their keys.
const PUPIL: usize = 0;
const WORKER: usize = 1;
const OTHER: usize = 2;

#[derive(Component, Clone)]
#[component(name = "TownPerson", requires(Stage))]
pub(super) struct Person {
    #[field(range = 0.0..=150.0)]
    pub(super) age: f32,
}

/// People with the same value of such a component meet.
pub(super) trait Place: Component + Ord + Hash {
    fn weight(town: &Town) -> f64;
}

macro_rules! places {
    ($($Place:ident $name:literal: $weight:ident),+) => {$(
        #[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[component(name = $name)]
        pub(super) struct $Place(u64);

        impl Place for $Place {
            fn weight(town: &Town) -> f64 {
                town.$weight
            }
        }
    )+};
}

places!(Household "TownHousehold": home, School "TownSchool": school, Workplace "TownWorkplace": work);

/// A household's first two members are adults, and the others their children. Those from 5 to 17 go to any school,
/// and those from 18 to 64 to any workplace.
pub(super) fn generate(world: &mut World, setup: &Setup) -> Result<()> {
    let (rng, size) = (world.rng("people"), setup.entities());
    let people = (0..).flat_map(|home| {
        let mut rng = rng.fork(home);
        let members = 1 + rng.weighted(&HOUSEHOLD_SIZES);
        let head = rng.between(23.0, if members > 2 { 55.0 } else { 90.0 });
        (0..members).map(move |nth| {
            let age = if nth < 2 { head + rng.between(-5.0, 5.0) } else { rng.between(0.0, 18.0) };
            (Person { age }, Household(home), rng.bits())
        })
    });
    let people = people.take(size as usize);
    let kind = |person: &Person| match person.age {
        5.0..18.0 => PUPIL,
        18.0..65.0 => WORKER,
        _ => OTHER,
    };
    // Each kind has a run of keys. A rank must know where those begin, to tell which people are its own.
    let (ranks, mut next_keys) = (world.ranks().clone(), [0; 3]);
    if ranks.are_several() {
        let kinds = people.clone().map(|(person, ..)| kind(&person));
        kinds.for_each(|kind| next_keys[kind + 1..].iter_mut().for_each(|key| *key += 1));
    }

    let [schools, workplaces] = PEOPLE_PER_PLACE.map(|people| size.div_ceil(people));
    let (mut pupils, mut workers, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for (person, home, draw) in people {
        let kind = kind(&person);
        match kind {
            _ if !ranks.owns(Key(next_keys[kind])) => {}
            PUPIL => pupils.push((person, home, School(draw % schools))),
            WORKER => workers.push((person, home, Workplace(draw % workplaces))),
            _ => others.push((person, home)),
        }
        next_keys[kind] += 1;
    }
    let mut keys = ranks.own_keys(size);
    setup.populate(world, pupils.into_iter().zip(&mut keys))?;
    setup.populate(world, workers.into_iter().zip(&mut keys))?;
    setup.populate(world, others.into_iter().zip(keys))
}
