//! A small value for some entities, in little memory where their slots lie together.
//!
//! Despawning does not look here, so an entry may be a dead entity's. It is never taken for that of the
//! slot's next owner, since it has the generation.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::Entity;

const PAGE: usize = 64;

#[derive(Clone)]
struct Page<T> {
    /// 0 where there is no entry.
    generations: [u32; PAGE],
    values: [T; PAGE],
}

/// Clones share their memory until one changes.
#[derive(Clone, Default)]
pub(crate) struct EntityMap<T>(Arc<BTreeMap<u32, Box<Page<T>>>>);

fn place(entity: Entity) -> (u32, usize) {
    (entity.index() / PAGE as u32, entity.index() as usize % PAGE)
}

impl<T: Copy + Default> EntityMap<T> {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn get(&self, entity: Entity) -> Option<T> {
        let (page, at) = place(entity);
        let page = self.0.get(&page)?;
        let generation = page.generations[at];
        (generation != 0 && generation == entity.generation()).then(|| page.values[at])
    }

    pub(crate) fn set(&mut self, entity: Entity, value: Option<T>) {
        let (number, at) = place(entity);
        if let Some(value) = value {
            self.extend([(entity, value)]);
        } else if self.get(entity).is_some() {
            let pages = Arc::make_mut(&mut self.0);
            let page = pages.get_mut(&number).expect("it has an entry");
            page.generations[at] = 0;
            if page.generations == [0; PAGE] {
                pages.remove(&number);
            }
        }
    }

    /// Sets many, and looks a page up only once for those that follow one another in it.
    pub(crate) fn extend(&mut self, entries: impl IntoIterator<Item = (Entity, T)>) {
        let mut entries = entries.into_iter().peekable();
        while let Some(number) = entries.peek().map(|it| place(it.0).0) {
            let empty = || Box::new(Page { generations: [0; PAGE], values: [T::default(); PAGE] });
            let page = Arc::make_mut(&mut self.0).entry(number).or_insert_with(empty);
            while let Some((entity, value)) = entries.next_if(|it| place(it.0).0 == number) {
                let (_, at) = place(entity);
                (page.generations[at], page.values[at]) = (entity.generation(), value);
            }
        }
    }

    /// In the order of slots.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Entity, T)> {
        self.0.iter().flat_map(|(&number, page)| {
            (0..PAGE).filter(|&at| page.generations[at] != 0).map(move |at| {
                let slot = number * PAGE as u32 + at as u32;
                (Entity::new(slot, page.generations[at]), page.values[at])
            })
        })
    }
}
