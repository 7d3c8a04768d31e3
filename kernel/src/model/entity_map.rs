//! A number for some entities, in little memory where their slots lie together.
//!
//! Despawning does not look here, so an entry may be a dead entity's. It is never taken for that of the
//! slot's next owner, since it has the generation.

use std::array::from_fn;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::base::Entity;

const PAGE: usize = 64;

#[derive(Clone)]
enum Page {
    /// A full page of one generation, whose values rise by equal steps. Most pages of a loaded scene are so.
    Even {
        generation: u32,
        first: u64,
        step: u32,
    },
    Uneven(Box<Entries>),
}

#[derive(Clone)]
struct Entries {
    /// 0 where there is no entry.
    generations: [u32; PAGE],
    values: [u64; PAGE],
}

/// Clones share their memory until one changes.
#[derive(Clone, Default)]
pub(crate) struct EntityMap<T>(Arc<BTreeMap<u32, Page>>, PhantomData<T>);

fn place(entity: Entity) -> (u32, usize) {
    (entity.index() / PAGE as u32, entity.index() as usize % PAGE)
}

impl Page {
    fn entry(&self, at: usize) -> (u32, u64) {
        match *self {
            Self::Even { generation, first, step } => {
                (generation, first.wrapping_add(at as u64 * u64::from(step)))
            }
            Self::Uneven(ref entries) => (entries.generations[at], entries.values[at]),
        }
    }

    fn set(&mut self, at: usize, (generation, value): (u32, u64)) {
        if let Self::Even { .. } = self {
            let (generations, values) =
                (from_fn(|at| self.entry(at).0), from_fn(|at| self.entry(at).1));
            *self = Self::Uneven(Box::new(Entries { generations, values }));
        }
        let Self::Uneven(entries) = self else { unreachable!("it was just made so") };
        (entries.generations[at], entries.values[at]) = (generation, value);
        // Slots are mostly filled in order.
        if at == PAGE - 1 {
            let [first, second, ..] = entries.values;
            let even = Self::Even { generation, first, step: second.wrapping_sub(first) as u32 };
            if (0..PAGE).all(|at| even.entry(at) == self.entry(at)) {
                *self = even;
            }
        }
    }
}

impl<T: Into<u64> + TryFrom<u64>> EntityMap<T> {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn get(&self, entity: Entity) -> Option<T> {
        let (page, at) = place(entity);
        let (generation, value) = self.0.get(&page)?.entry(at);
        value.try_into().ok().filter(|_| generation != 0 && generation == entity.generation())
    }

    pub(crate) fn set(&mut self, entity: Entity, value: Option<T>) {
        match value {
            Some(value) => self.extend([(entity, value)]),
            None if self.get(entity).is_none() => {}
            None => {
                let ((number, at), pages) = (place(entity), Arc::make_mut(&mut self.0));
                let page = pages.get_mut(&number).expect("it has an entry");
                page.set(at, (0, 0));
                if (0..PAGE).all(|at| page.entry(at).0 == 0) {
                    pages.remove(&number);
                }
            }
        }
    }

    /// Sets many, and looks a page up only once for those that follow one another in it.
    pub(crate) fn extend(&mut self, entries: impl IntoIterator<Item = (Entity, T)>) {
        let mut entries = entries.into_iter().peekable();
        while let Some(number) = entries.peek().map(|it| place(it.0).0) {
            let empty = Page::Even { generation: 0, first: 0, step: 0 };
            let page = Arc::make_mut(&mut self.0).entry(number).or_insert(empty);
            while let Some((entity, value)) = entries.next_if(|it| place(it.0).0 == number) {
                page.set(place(entity).1, (entity.generation(), value.into()));
            }
        }
    }

    /// In the order of slots.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Entity, T)> {
        self.0.iter().flat_map(|(&number, page)| {
            (0..PAGE).filter_map(move |at| {
                let (generation, value) = Some(page.entry(at)).filter(|it| it.0 != 0)?;
                Some((
                    Entity::new(number * PAGE as u32 + at as u32, generation),
                    value.try_into().ok()?,
                ))
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Rng;

    #[test]
    fn it_agrees_with_a_map_as_pages_become_even_and_uneven() {
        let (mut map, mut expected) = (EntityMap::<u64>::default(), BTreeMap::new());
        let rng = &mut Rng::new(0, 0, "runs");
        for _ in 0..200 {
            let (start, generation) = (rng.below(200) as u32, 1 + rng.below(2) as u32);
            let (first, step) = (rng.bits(), [0, 1, 1 << 32, u64::MAX][rng.below(4) as usize]);
            let is_removal = rng.chance(0.3);
            for slot in start..start + rng.below(150) as u32 {
                let (entity, value) = (
                    Entity::new(slot, generation),
                    first.wrapping_add(step.wrapping_mul(slot.into())),
                );
                map.set(entity, Some(value).filter(|_| !is_removal));
                if !is_removal {
                    expected.insert(slot, (entity, value));
                } else if expected.get(&slot).is_some_and(|it| it.0 == entity) {
                    expected.remove(&slot);
                }
            }
            assert!(map.iter().eq(expected.values().copied()));
            assert!(expected.values().all(|&(entity, value)| map.get(entity) == Some(value)));
        }
    }
}
