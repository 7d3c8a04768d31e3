//! Which entities a search finds: those that match each of its words, whatever the case.
//!
//! A word is part of a name, a tag or a component's name, or is an id. `name:`, `tag:` or `has:`
//! before it allows only the one.

use throng::{Entity, Schema, World};

use super::name;
use crate::inspect::json::Id;

pub(super) struct Search<'a> {
    world: &'a World,
    terms: Vec<Term>,
}

struct Term {
    /// In lower case.
    word: String,
    place: Option<Place>,
    id: Option<Entity>,
    /// The known components that the word names.
    components: Vec<&'static Schema>,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Name,
    Tag,
    Component,
}

impl<'a> Search<'a> {
    /// `None` if there is no word.
    pub(super) fn new(world: &'a World, text: &str) -> Option<Self> {
        let terms: Vec<_> = text.split_whitespace().map(|word| Term::new(world, word)).collect();
        (!terms.is_empty()).then_some(Self { world, terms })
    }

    pub(super) fn finds(&self, entity: Entity) -> bool {
        self.terms.iter().all(|term| term.matches(self.world, entity))
    }
}

impl Term {
    fn new(world: &World, text: &str) -> Self {
        let text = text.to_lowercase();
        let (place, word) = match text.split_once(':') {
            Some(("name", word)) => (Some(Place::Name), word),
            Some(("tag", word)) => (Some(Place::Tag), word),
            Some(("has", word)) => (Some(Place::Component), word),
            _ => (None, &*text),
        };
        let mut components = world.components();
        // Every named entity has `Name`, which is not what somebody who types "am" is after.
        let is_meant = |it: &Schema| place.is_some() || it.name() != "Name";
        components.retain(|it| {
            !it.is_hidden() && is_meant(it) && it.name().to_lowercase().contains(word)
        });
        Self { word: word.into(), place, id: text.parse().ok().map(|Id(it)| it), components }
    }

    fn matches(&self, world: &World, entity: Entity) -> bool {
        let Ok(view) = world.view(entity) else { return false };
        let is_in = |text: &str| text.to_lowercase().contains(&self.word);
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
