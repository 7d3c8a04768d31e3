//! Which entities a search finds: those that match each of its [terms](super::terms), whatever the case.
//!
//! A word is part of a name, a tag or a component's name, or is a variant or an id. In a network, a word that is
//! the whole name of a node finds only that. All entities are tested, on all threads, so a count is exact.

use rayon::prelude::*;
use throng::{Entity, Schema, World};

use super::comparison::Comparison;
use super::name;
use super::network::layers;
use super::terms::{Place, Term, terms};
use crate::inspect::json::Id;

const ENTITIES_PER_TASK: usize = 1 << 14;

struct Word {
    /// In lower case.
    text: String,
    place: Option<Place>,
    id: Option<Entity>,
    /// The known components that it names.
    components: Vec<&'static Schema>,
    variants: Vec<Comparison>,
}

/// In the order of their slots.
pub(super) fn find(world: &World, text: &str) -> Result<Vec<Entity>, String> {
    let (mut words, mut comparisons) = (Vec::new(), Vec::new());
    for term in terms(text)? {
        match term {
            Term::Word(place, text) => words.push(Word::new(world, place, text)),
            Term::Comparison { field, accepted, value } => {
                comparisons.push(Comparison::new(world, field, accepted, value)?)
            }
        }
    }
    let mut found = Vec::from_iter(world.entities());
    if !words.is_empty() && !layers(world).is_empty() {
        let is_node = |word: &Word| {
            let named = Comparison::with_name(&word.text);
            !passing(&found, || named.tester(world)).is_empty()
        };
        let nodes =
            words.extract_if(.., |it| it.place.is_none() && it.variants.is_empty() && is_node(it));
        comparisons.extend(nodes.map(|it| Comparison::with_name(&it.text)));
    }
    for comparison in &comparisons {
        found = passing(&found, || comparison.tester(world));
    }
    for word in &words {
        found = passing(&found, || word.tester(world));
    }
    found.par_sort_unstable_by_key(|it| it.index());
    Ok(found)
}

fn passing<T: FnMut(Entity) -> bool>(
    entities: &[Entity],
    tester: impl Fn() -> T + Sync,
) -> Vec<Entity> {
    let task = |part: &[Entity]| {
        let mut passes = tester();
        Vec::from_iter(part.iter().copied().filter(|&it| passes(it)))
    };
    entities.par_chunks(ENTITIES_PER_TASK).map(task).collect::<Vec<_>>().concat()
}

impl Word {
    fn new(world: &World, place: Option<Place>, text: &str) -> Self {
        let text = text.to_lowercase();
        let mut components = world.components();
        // Every named entity has `Name`, which is not what somebody who types "am" is after.
        let is_meant = |it: &Schema| place.is_some() || it.name() != "Name";
        components.retain(|it| {
            !it.is_hidden() && is_meant(it) && it.name().to_lowercase().contains(&text)
        });
        let id = text.parse().ok().filter(|_| place.is_none()).map(|Id(it)| it);
        let variants =
            if place.is_none() { Comparison::with_variant(world, &text) } else { Vec::new() };
        Self { text, place, id, components, variants }
    }

    fn tester<'a>(&'a self, world: &'a World) -> impl FnMut(Entity) -> bool + 'a {
        let mut variants = Vec::from_iter(self.variants.iter().map(|it| it.tester(world)));
        move |entity| variants.iter_mut().any(|passes| passes(entity)) || self.is_in(world, entity)
    }

    fn is_in(&self, world: &World, entity: Entity) -> bool {
        let Ok(view) = world.view(entity) else { return false };
        let is_in = |text: &str| text.to_lowercase().contains(&self.text);
        let allows = |place| self.place.is_none_or(|only| only == place);
        let has_component = || {
            self.components.iter().any(|it| view.has(it))
                || view.kept().iter().any(|(name, _)| !name.contains('.') && is_in(name))
        };
        self.id == Some(entity)
            || (allows(Place::Component) && has_component())
            || (allows(Place::Name) && name(world, entity).is_some_and(is_in))
            || (allows(Place::Tag) && world.hierarchy().tags(entity).any(is_in))
    }
}
