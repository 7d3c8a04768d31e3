//! The epidemic in bevy_ecs: once with a message for each exposure, and once as fast as we could.
//!
//! In both, an agent is an entity that a key finds through a vector. Its state is a value, since a
//! marker would move its row, and the infectious are kept in a list.

use std::mem::take;
use std::sync::Mutex;

use bevy_ecs::prelude::*;
use bevy_tasks::ComputeTaskPool;
use throng_rivals::bevy::Executor;
use throng_track::{Form, Job};

use super::town::{News, State, Town};
use super::{Outbreak, time};

pub(crate) fn forms(job: Job) -> Vec<Form> {
    let Job::Epidemic { agents, with_setup } = job else { return Vec::new() };
    let name = "counted exposures, parallel contiguous scan";
    let mut forms = vec![Form::new(name, move |c| time::<Bevy<false>>(agents, with_setup, c))];
    if !with_setup {
        forms.push(Form::new("messages", move |clock| time::<Bevy<true>>(agents, false, clock)));
    }
    forms
}

#[derive(Component)]
struct Key(u32);

#[derive(Resource)]
struct ByKey(Vec<Entity>);

#[derive(Message)]
struct Exposure(u32);

struct Bevy<const MESSAGES: bool> {
    world: World,
    schedule: Schedule,
}

impl<const MESSAGES: bool> Outbreak for Bevy<MESSAGES> {
    fn new(agents: usize) -> Self {
        let mut world = World::new();
        let rows = (0..agents as u32).map(|key| (Key(key), State::Susceptible));
        let by_key: Vec<_> = world.spawn_batch(rows).collect();
        let town = Town::new(agents);
        for &key in &town.cases {
            world.entity_mut(by_key[key as usize]).insert(State::Infectious);
        }
        world.insert_resource(town);
        world.insert_resource(ByKey(by_key));
        world.init_resource::<Messages<Exposure>>();

        let mut schedule = Executor::Single.schedule();
        if MESSAGES {
            schedule.add_systems((write_exposures, read_exposures).chain());
        } else {
            schedule.add_systems(count_and_scan);
        }
        Self { world, schedule }
    }

    fn counts(&mut self) -> [u64; 3] {
        self.world.resource::<Town>().counts()
    }

    fn step(&mut self) {
        self.schedule.run(&mut self.world);
    }
}

type Agents<'w, 's> = Query<'w, 's, (&'static Key, &'static mut State)>;

impl ByKey {
    fn state<'a>(&self, key: u32, agents: &'a mut Agents) -> Mut<'a, State> {
        agents.get_mut(self.0[key as usize]).expect("it is alive").1
    }
}

fn count_and_scan(mut town: ResMut<Town>, by_key: Res<ByKey>, mut agents: Agents) {
    if !town.is_crowded(100) {
        return town.visit(|news, key, exposures, draws| {
            let mut state = by_key.state(key, &mut agents);
            news.advance(key, state.bypass_change_detection(), exposures, draws);
        });
    }
    ComputeTaskPool::get()
        .scope(|tasks| town.expose().for_each(|task| tasks.spawn(async { task() })));
    let news = Mutex::new(Vec::new());
    agents.contiguous_par_iter_mut().expect("tables are dense").for_each(|(keys, mut states)| {
        let found = town.scan(states.bypass_change_detection(), |row| keys[row].0);
        news.lock().expect("no task panics").push(found);
    });
    let news = news.into_inner().expect("no task panics");
    town.end_scan(news.into_iter().reduce(News::merge).unwrap_or_default());
}

fn write_exposures(town: Res<Town>, mut messages: ResMut<Messages<Exposure>>) {
    messages.write_batch(town.cases.iter().flat_map(|&key| town.draws.contacts(key)).map(Exposure));
}

fn read_exposures(
    mut town: ResMut<Town>,
    mut messages: ResMut<Messages<Exposure>>,
    by_key: Res<ByKey>,
    mut agents: Agents,
) {
    let Town { cases, exposures: [earlier, ..], draws, .. } = &mut *town;
    let mut news = News { cases: take(cases), recovered: 0 };
    for key in news.cases.extract_if(.., |&mut key| draws.recovers(key)) {
        *by_key.state(key, &mut agents) = State::Recovered;
        news.recovered += 1;
    }
    for &Exposure(key) in messages.iter_current_update_messages() {
        let (mut state, earlier) = (by_key.state(key, &mut agents), &mut earlier[key as usize]);
        if *state == State::Susceptible && draws.infects(key, *earlier) {
            *state = State::Infectious;
            news.cases.push(key);
        }
        *earlier = earlier.saturating_add(1);
    }
    messages.drain().for_each(|Exposure(key)| earlier[key as usize] = 0);
    town.end_step(news);
}
