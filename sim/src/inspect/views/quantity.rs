//! One number for each entity, to colour it by or to count: a field, what follows from a vector, or its kind.

use indexmap::IndexSet;
use throng::{Entity, Schema, World};

use super::field_reader::{Cell, FieldReader, PairReader};
use super::{descriptive_components, each_component};
use crate::inspect::protocol::Refusal;

/// The words after these many all count as one more.
const MOST_WORDS: usize = 40;

pub(super) struct Quantity {
    source: Source,
    words: Words,
}

enum Source {
    Components(Vec<&'static Schema>, String),
    Field(FieldReader),
    /// Of a vector's first two axes, in degrees.
    Direction(Box<PairReader>),
    Length(Vec<FieldReader>),
}

impl Quantity {
    /// Without a field, it says which components an entity has.
    pub(super) fn new(world: &World, field: Option<&str>) -> Result<Self, Refusal> {
        let axis = |stem: &str, axis: &str| FieldReader::new(world, &format!("{stem}.{axis}"));
        let source = match field.map(|it| (it, it.rsplit_once(':'))) {
            None => Source::Components(descriptive_components(world), String::new()),
            Some((_, Some((stem, "direction")))) => {
                Source::Direction(Box::new(PairReader([axis(stem, "x")?, axis(stem, "y")?])))
            }
            Some((_, Some((stem, "length")))) => {
                let depth = FieldReader::known(world, &format!("{stem}.z"));
                Source::Length(
                    [axis(stem, "x")?, axis(stem, "y")?].into_iter().chain(depth).collect(),
                )
            }
            Some((field, _)) => Source::Field(FieldReader::new(world, field)?),
        };
        let words = if let Source::Field(reader) = &source { reader.words() } else { Vec::new() };
        Ok(Self { source, words: Words(words.into_iter().map(String::from).collect()) })
    }

    /// Those that it has met, or that its type has.
    pub(super) fn into_words(self) -> Vec<String> {
        self.words.0.into_iter().collect()
    }

    /// A number, or the position of a word.
    pub(super) fn read(&mut self, world: &World, entity: Entity) -> Option<f64> {
        match &mut self.source {
            Source::Components(schemas, names) => {
                names.clear();
                each_component(world, entity, schemas, |name| names.extend([name, " + "]));
                Some(self.words.position(names.trim_end_matches(" + ")))
            }
            Source::Field(reader) => {
                let mut found = None;
                reader.read(world, entity, |cell| match cell {
                    Cell::Number(number) => found = Some(number),
                    Cell::Word(word) => found = Some(self.words.position(word)),
                });
                found
            }
            Source::Direction(pair) => {
                pair.read(world, entity).map(|[x, y]| y.atan2(x).to_degrees().round())
            }
            Source::Length(axes) => {
                let squares = axes.iter_mut().map(|it| Some(it.number(world, entity)?.powi(2)));
                squares.sum::<Option<f64>>().map(f64::sqrt)
            }
        }
    }
}

struct Words(IndexSet<String>);

impl Words {
    fn position(&mut self, word: &str) -> f64 {
        let position = self.0.get_index_of(word).unwrap_or_else(|| {
            self.0.insert_full(if self.0.len() < MOST_WORDS { word } else { "others" }.into()).0
        });
        position as f64
    }
}
