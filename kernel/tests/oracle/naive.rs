//! The kernel's rules, written in the plainest way: maps, sets and loops on one thread.

use std::collections::{BTreeMap, BTreeSet};

use throng::prelude::*;

use crate::agents::{MOOD, Survey};
use crate::operations::{A, Address, B, C, Call, Mood, Operation, Ping, first_mood};
use crate::systems::{Entry, System, Total};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Record {
    pub(crate) values: [Option<u64>; 4],
    pub(crate) key: Option<Key>,
    pub(crate) disabled: bool,
    pub(crate) component_disabled: [bool; 4],
    pub(crate) muted: bool,
}

impl Record {
    /// A component as systems see it.
    pub(crate) fn active(&self, component: usize) -> Option<u64> {
        self.values[component].filter(|_| !self.disabled && !self.component_disabled[component])
    }

    pub(crate) fn declares(&self) -> bool {
        self.values[1].or(self.values[2]).is_some()
    }

    pub(crate) fn listens(&self) -> bool {
        !self.muted && self.active(1).or(self.active(2)).is_some()
    }
}

/// All that has happened since one system last ran.
#[derive(Default)]
pub(crate) struct View {
    pub(crate) added: BTreeSet<(usize, Entity)>,
    pub(crate) changed: BTreeSet<(usize, Entity)>,
    pub(crate) written: BTreeSet<(usize, Entity)>,
    pub(crate) removed_a: Vec<Entity>,
    pub(crate) events: Vec<(Address, u64)>,
    /// Each with whether it was a timer.
    pub(crate) calls: Vec<(Address, u64, bool)>,
}

#[derive(Default)]
pub(crate) struct Naive {
    pub(crate) seed: u64,
    pub(crate) step: u64,
    pub(crate) entities: BTreeMap<Entity, Record>,
    generations: Vec<u64>,
    free: BTreeSet<usize>,
    pub(crate) previous_a: BTreeMap<Entity, u64>,
    pub(crate) total: f64,
    pub(crate) survey: [(u64, f64); 3],
    /// In the order of setting: each one's step, the key that cancels it, its address and its value.
    timers: Vec<(u64, Key, Address, u64)>,
    /// By system, for those that watch anything.
    pub(crate) views: BTreeMap<u64, View>,
    pub(crate) commands: Vec<(Entity, Operation)>,
    skipped: u64,
    pub(crate) log: Vec<Entry>,
}

impl Naive {
    pub(crate) fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    pub(crate) fn slots(&self) -> u64 {
        self.generations.len() as u64
    }

    pub(crate) fn key(&self, entity: Entity) -> Key {
        self.entities[&entity].key.unwrap_or(Key(entity.to_bits()))
    }

    pub(crate) fn find(&self, key: Key) -> Option<Entity> {
        let by_id = Entity::from_bits(key.0)
            .filter(|id| self.entities.get(id).is_some_and(|it| it.key.is_none()));
        by_id
            .or_else(|| self.entities.iter().find(|(_, it)| it.key == Some(key)).map(|(&id, _)| id))
    }

    fn key_of_address(&self, address: Address) -> Key {
        match address {
            Address::Entity(entity) if self.entities.contains_key(&entity) => self.key(entity),
            Address::Entity(entity) => Key(entity.to_bits()),
            Address::Key(key) => key,
            Address::Everyone => unreachable!(),
        }
    }

    /// The values of the events for each of the `entities`.
    pub(crate) fn inboxes(
        &self,
        events: Vec<(Address, u64)>,
        entities: &[Entity],
    ) -> BTreeMap<Entity, Vec<u64>> {
        let mut inboxes = BTreeMap::<Entity, Vec<u64>>::new();
        for (address, value) in events {
            let recipients = match address {
                Address::Entity(entity) => vec![entity],
                Address::Key(key) => self.find(key).into_iter().collect(),
                Address::Everyone => entities.to_vec(),
            };
            for entity in recipients.into_iter().filter(|it| self.entities.contains_key(it)) {
                inboxes.entry(entity).or_default().push(value);
            }
        }
        inboxes
    }

    pub(crate) fn prepare(&mut self, systems: &[System]) {
        let existing = self.entities.iter().flat_map(|(&entity, record)| {
            (0..3)
                .filter(|&it| record.values[it].is_some())
                .map(move |component| (component, entity))
        });
        let existing: BTreeSet<_> = existing.collect();
        for system in systems.iter().filter(|system| system.watches()) {
            let view =
                View { added: existing.clone(), changed: existing.clone(), ..View::default() };
            self.views.insert(system.number, view);
        }
    }

    pub(crate) fn write(&mut self, entity: Entity, component: usize, value: u64) {
        let added =
            self.entities.get_mut(&entity).unwrap().values[component].replace(value).is_none();
        for view in self.views.values_mut() {
            view.changed.insert((component, entity));
            view.written.extend((!added).then_some((component, entity)));
            view.added.extend(added.then_some((component, entity)));
        }
        if added && component == 0 {
            self.previous_a.insert(entity, value);
        }
    }

    fn replace(&mut self, entity: Entity, old: u64, new: u64, value: u64) {
        for component in 0..4 {
            let record = self.entities.get_mut(&entity).unwrap();
            if new >> component & 1 == 1 {
                self.write(entity, component, value);
            } else if old >> component & 1 == 1 && record.values[component].take().is_some() {
                record.component_disabled[component] = false;
                for view in self.views.values_mut() {
                    view.added.remove(&(component, entity));
                    view.changed.remove(&(component, entity));
                    view.written.remove(&(component, entity));
                    view.removed_a.extend((component == 0).then_some(entity));
                }
            }
        }
        let record = self.entities.get_mut(&entity).unwrap();
        record.muted &= record.declares();
    }

    fn spawn(&mut self, shape: u64, value: u64) {
        let slot = self.free.pop_first().unwrap_or_else(|| {
            self.generations.push(0);
            self.generations.len() - 1
        });
        self.generations[slot] += 1;
        let entity = Entity::from_bits(self.generations[slot] << 32 | slot as u64).unwrap();
        self.entities.insert(entity, Record::default());
        self.replace(entity, 0, shape, value);
    }

    /// Returns whether it is allowed.
    pub(crate) fn apply(&mut self, operation: Operation) -> bool {
        self.try_apply(operation).is_some()
    }

    fn try_apply(&mut self, operation: Operation) -> Option<()> {
        match operation {
            Operation::Spawn { count, shape, value } => {
                (0..count).for_each(|_| self.spawn(shape, value))
            }
            Operation::Despawn(entity) => {
                self.entities.get(&entity)?;
                self.replace(entity, 15, 0, 0);
                self.entities.remove(&entity);
                self.free.insert(entity.index() as usize);
            }
            Operation::Replace { entity, old, new, value } => {
                self.entities.get(&entity)?;
                self.replace(entity, old, new, value);
            }
            Operation::SetKey(entity, key) => {
                let owner = key.and_then(|key| self.find(key)).unwrap_or(entity);
                self.entities.get_mut(&entity).filter(|_| owner == entity)?.key = key;
            }
            Operation::Write { entity, component, value } => {
                self.entities.get(&entity)?.values[component]?;
                self.write(entity, component, value);
            }
            Operation::Enable(entity, on) => self.entities.get_mut(&entity)?.disabled = !on,
            Operation::EnableComponent(entity, component, on) => {
                let record =
                    self.entities.get_mut(&entity).filter(|it| it.values[component].is_some())?;
                record.component_disabled[component] = !on;
            }
            Operation::Mute(entity, muted) => {
                self.entities.get_mut(&entity).filter(|it| it.declares())?.muted = muted;
            }
            Operation::Send(address, value) => {
                self.views.values_mut().for_each(|view| view.events.push((address, value)));
            }
            Operation::SetMood(entity, value) => {
                self.entities.get(&entity)?;
                self.replace(
                    entity,
                    1 << MOOD,
                    u64::from(value.is_some()) << MOOD,
                    value.unwrap_or(0),
                );
            }
            Operation::GiveMoods(seed) => {
                for entity in Vec::from_iter(self.entities.keys().copied()) {
                    first_mood(seed, entity)
                        .into_iter()
                        .for_each(|it| self.write(entity, MOOD, it));
                }
            }
            Operation::Call(to, 0, value) => {
                self.views.values_mut().for_each(|view| view.calls.push((to, value, false)));
            }
            Operation::Call(to, steps, value) => {
                self.timers.push((self.step + steps, self.key_of_address(to), to, value));
            }
            Operation::Cancel(to) => {
                let (key, mut views) = (self.key_of_address(to), std::mem::take(&mut self.views));
                self.timers.retain(|timer| timer.1 != key);
                for view in views.values_mut() {
                    view.calls
                        .retain(|&(to, _, is_timer)| !is_timer || self.key_of_address(to) != key);
                }
                self.views = views;
            }
            Operation::SortRows => {}
        }
        Some(())
    }

    pub(crate) fn step(&mut self, systems: &[System]) {
        self.step += 1;
        self.survey = Default::default();
        for (_, _, to, value) in self.timers.extract_if(.., |timer| timer.0 == self.step) {
            self.views.values_mut().for_each(|view| view.calls.push((to, value, true)));
        }
        self.previous_a =
            self.entities.iter().filter_map(|(&id, it)| Some((id, it.values[0]?))).collect();
        for system in systems {
            if system.starts_stage || system.is_alone() {
                self.apply_commands();
            }
            if self.step.is_multiple_of(system.every) {
                system.run_naively(self);
            }
        }
        self.apply_commands();
    }

    pub(crate) fn apply_commands(&mut self) {
        for (issuer, operation) in std::mem::take(&mut self.commands) {
            match self.entities.contains_key(&issuer) {
                true => _ = self.apply(operation),
                false => self.skipped += 1,
            }
        }
    }

    pub(crate) fn compare(&mut self, world: &World, mut log: Vec<Entry>) -> Result<(), String> {
        // Only the order of one system's entries about one entity is defined.
        let mut expected_log = std::mem::take(&mut self.log);
        for log in [&mut log, &mut expected_log] {
            log.sort_by_key(|&(system, entity, _)| (system, entity));
        }
        log.iter()
            .zip(&expected_log)
            .try_for_each(|(real, expected)| same("a system saw", real, expected))?;
        same("log entries", log.len(), expected_log.len())?;
        same("entities", world.len(), self.entities.len())?;
        same("skipped commands", world.skipped_commands(), self.skipped)?;
        same("the sum", world.resource::<Total>().unwrap().0, self.total)?;
        let Survey(bins) = world.resource().unwrap();
        same("the tally", [0, 1, 2].map(|bin| (bins.count(bin), bins.sum(bin))), self.survey)?;
        self.compare_states(world)?;
        self.entities.iter().try_for_each(|(&entity, expected)| {
            let values = [
                world.get::<A>(entity).map(|a| a.0),
                world.get::<B>(entity).map(|b| b.0),
                world.get::<C>(entity).map(|c| *c.0),
                world.get::<Mood>(entity).map(Mood::value),
            ];
            let enabled = [
                world.is_component_enabled::<A>(entity),
                world.is_component_enabled::<B>(entity),
                world.is_component_enabled::<C>(entity),
                world.is_component_enabled::<Mood>(entity),
            ];
            let real = Record {
                values,
                key: world.get::<Key>(entity).copied(),
                disabled: !world.is_enabled(entity),
                component_disabled: [0, 1, 2, 3].map(|it| values[it].is_some() && !enabled[it]),
                muted: expected.muted,
            };
            let listening = world.is_listening::<Ping>(entity);
            same("an entity", (entity, &real, listening), (entity, expected, expected.listens()))
        })
    }

    /// This also holds between steps.
    pub(crate) fn compare_states(&self, world: &World) -> Result<(), String> {
        let mut counts = vec![("Idle", 0), ("Alert", 0), ("Busy", 0)];
        for (&entity, record) in &self.entities {
            let state = record.active(MOOD).map(|value| (value % 3) as usize);
            state.into_iter().for_each(|state| counts[state].1 += 1);
            same(
                "hearing calls",
                (entity, world.is_listening::<Call>(entity)),
                (entity, state > Some(0)),
            )?;
        }
        same("all in a mood", world.count::<Mood>(), counts.iter().map(|it| it.1).sum())?;
        same("the states", world.count_states::<Mood>(), counts)
    }

    pub(crate) fn delay_timers(&mut self) {
        self.timers.iter_mut().for_each(|timer| timer.0 += 1);
    }

    pub(crate) fn forget_changes(&mut self) {
        self.views.values_mut().for_each(|view| _ = view.changed.pop_first());
    }

    pub(crate) fn reverse_waiting_events(&mut self) {
        self.views.values_mut().for_each(|view| view.events.reverse());
    }
}

fn same<T: PartialEq + std::fmt::Debug>(what: &str, real: T, expected: T) -> Result<(), String> {
    if real == expected { Ok(()) } else { Err(format!("{what}: {real:?}, not {expected:?}")) }
}
