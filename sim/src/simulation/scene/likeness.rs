//! Notes on how the entities of a file differ from those that the model would have made.

use std::collections::BTreeMap;

use rayon::prelude::*;
use throng::{Entity, Key, LeafReader, Scalar, Schema, World};
use throng_common::numbers::grouped;

use crate::space::Bounds;

/// The sets of components that the model's own entities have.
pub(super) struct Kinds(Vec<Vec<&'static Schema>>);

impl Kinds {
    /// To be called after the set-up.
    pub(super) fn of(world: &World) -> Self {
        Self(world.kinds().into_iter().map(|(components, _)| components).collect())
    }

    /// Tells of data that entities lack although the model's own of their kind have it, or although a
    /// table has a column for it that was `left_empty`. It also tells of data that no entity has.
    pub(super) fn notes(&self, world: &World, left_empty: &[&'static Schema]) -> Vec<String> {
        let is_own = |schema: &Schema| self.0.iter().any(|kind| kind.contains(&schema));
        let own = self.0.iter().flatten().copied().filter(|it| is_data(it));
        let by_name =
            BTreeMap::from_iter(own.chain(left_empty.iter().copied()).map(|it| (it.name(), it)));
        let present: Vec<_> = world.kinds().into_iter().filter(|&(_, count)| count > 0).collect();

        let note = |(name, schema): (&str, &'static Schema)| {
            let is_common = is_own(schema) && self.0.iter().all(|kind| kind.contains(&schema));
            let should_have = |components: &[&'static Schema]| {
                let telling =
                    || components.iter().filter(|&&it| is_own(it) && it != Schema::of::<Key>());
                let mut alike =
                    self.0.iter().filter(|kind| telling().all(|it| kind.contains(it))).peekable();
                match is_own(schema) && alike.peek().is_some() {
                    true => alike.all(|kind| kind.contains(&schema)),
                    false => is_common || left_empty.contains(&schema),
                }
            };
            let lacking = present.iter().filter(|(it, _)| !it.contains(&schema) && should_have(it));
            let lacking = lacking.map(|&(_, count)| count as u64).sum();
            let count = grouped(lacking);
            match lacking {
                0 if present.iter().any(|(it, _)| it.contains(&schema)) || !is_own(schema) => None,
                0 => Some(format!(
                    "some of the model's own entities have `{name}`, but none of these has it"
                )),
                _ if is_common => Some(format!(
                    "all the model's own entities have `{name}`, but {count} of these lack it"
                )),
                _ if left_empty.contains(&schema) => Some(format!(
                    "`{name}` is empty for {count} of these entities, which therefore lack it"
                )),
                _ => Some(format!(
                    "the model's own entities of their kind have `{name}`, but {count} of these lack it"
                )),
            }
        };
        by_name.into_iter().filter_map(note).collect()
    }
}

/// A marker may be common by chance, and an id can stand for a key.
fn is_data(schema: &Schema) -> bool {
    !schema.leaves().is_empty() && !schema.is_hidden() && schema != Schema::of::<Key>()
}

/// How many entities have a position outside a box. A position has that word in its name, and consists
/// of `x`, `y` and perhaps `z`.
pub(super) fn count_outside(world: &World, Bounds { low, high, .. }: Bounds) -> u64 {
    let is_position = |schema: &&Schema| {
        let axes: Vec<_> = schema.leaves().iter().map(|leaf| &*leaf.path).collect();
        schema.name().to_lowercase().contains("position")
            && matches!(axes[..], ["x", "y"] | ["x", "y", "z"])
    };
    let Some(schema) = world.components().into_iter().find(is_position) else { return 0 };
    let is_outside = |reader: &mut LeafReader, &entity: &Entity| {
        let mut position = low;
        let _ = reader.read(world, entity, |axis, value| {
            position[axis] = match value {
                Scalar::F32(real) => real.into(),
                Scalar::F64(real) => real,
                Scalar::Signed(whole) => whole as f64,
                Scalar::Unsigned(whole) => whole as f64,
                _ => low[axis],
            }
        });
        u64::from((position.cmplt(low) | position.cmpgt(high)).any())
    };
    let mut entities = world.entities();
    let waves = std::iter::repeat_with(|| Vec::from_iter(entities.by_ref().take(1 << 16)));
    let count = |wave: Vec<Entity>| {
        wave.par_iter().map_init(|| LeafReader::new(schema), is_outside).sum::<u64>()
    };
    waves.take_while(|wave| !wave.is_empty()).map(count).sum()
}
