//! Entities whose ids are known before their rows are: those of a scene, a copy or a saved world.

use super::LAST_GENERATION;
use crate::base::Entity;
use crate::storage::{Entities, Location, Slot};

/// A slot without an entity: its number, its generation, and whether it will be given out again.
pub(crate) type Vacancy = (u32, u32, bool);

impl Entities {
    /// The ids that the next entities will get, in order.
    pub(crate) fn upcoming(&self) -> impl Iterator<Item = Entity> {
        let reused =
            self.free.iter().map(|index| Entity::new(index as u32, self.slots[index].generation));
        reused.chain((self.slots.len() as u32..u32::MAX).map(|index| Entity::new(index, 1)))
    }

    /// Takes the first `count` upcoming ids, for which room is reserved. Each is yet to be placed.
    pub(crate) fn take_upcoming(&mut self, count: usize) {
        for _ in 0..count {
            if self.free.take_lowest().is_none() {
                self.slots.push(Slot::UNPLACED);
            }
        }
    }

    /// Gives an id that was taken its row.
    #[inline]
    pub(crate) fn place(&mut self, entity: Entity, location: Location) {
        self.relocate(entity, location);
        self.living += 1;
    }

    /// In order.
    pub(crate) fn vacancies(&self) -> Vec<Vacancy> {
        let free = self.free.iter().map(|index| (index as u32, self.slots[index].generation, true));
        let mut vacancies: Vec<Vacancy> = free.collect();
        if self.living + vacancies.len() != self.slots.len() {
            let is_spent = |&index: &u32| self.slots[index as usize].location == Location::NOWHERE;
            let spent = (0..self.slots.len() as u32).filter(is_spent);
            let spent: Vec<_> = spent
                .filter(|index| vacancies.binary_search_by_key(index, |it| it.0).is_err())
                .collect();
            vacancies.extend(spent.into_iter().map(|index| (index, LAST_GENERATION, false)));
            vacancies.sort_unstable();
        }
        vacancies
    }

    /// The slots of a saved world, whose `living` entities are yet to be taken. `None` if there is no
    /// memory for them, or the vacancies cannot be.
    pub(crate) fn with_vacancies(living: usize, vacancies: &[Vacancy]) -> Option<Self> {
        let (mut entities, slots) = (Self::default(), living.checked_add(vacancies.len())?);
        entities.reserve(slots).ok()?;
        entities.slots.resize(slots, Slot::VACANT);
        for &(index, generation, is_free) in vacancies {
            entities.take(index, generation)?;
            if is_free {
                entities.free.insert(index as usize);
            }
        }
        Some(entities)
    }

    /// Takes one id of a saved world. `None` if its slot is taken, or it cannot be one.
    #[inline]
    pub(crate) fn take_saved(&mut self, entity: Entity) -> Option<()> {
        self.take(entity.index(), entity.generation())
    }

    #[inline]
    fn take(&mut self, index: u32, generation: u32) -> Option<()> {
        let slot = self.slots.get_mut(index as usize).filter(|slot| slot.generation == 0)?;
        (1..=LAST_GENERATION).contains(&generation).then(|| slot.generation = generation)
    }
}
