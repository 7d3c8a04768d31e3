//! The resources of a world as one row of a table.

use throng::__private::RowType;
use throng::{Scalar, Shape, World};

use super::batch::Batch;
use super::columns::{Column, Kind};
use super::table::{Layout, column, filler};
use crate::io::{Error, Result};

pub(super) fn leading() -> Vec<Column> {
    vec![column("step", Kind::Signed, false)]
}

/// Those whose size is fixed. A list may be as long as the population, so it is recorded only by name.
pub(super) fn usual(all: Vec<RowType>, notes: &mut Vec<String>) -> Result<Vec<RowType>> {
    let is_plain = |shape: &Shape| match shape {
        Shape::Bool
        | Shape::Integer { .. }
        | Shape::F32
        | Shape::F64
        | Shape::Text
        | Shape::Entity => true,
        Shape::Enum(choice) => choice.variants.iter().all(|variant| variant.fields.is_empty()),
        _ => false,
    };
    let (plain, others): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|it| it.leaves().iter().all(|leaf| is_plain(&leaf.shape)));
    let others = others.iter().map(|it| &*it.name).collect::<Vec<_>>().join(", ");
    let rule = format!(
        "a resource with a list or the like is recorded only if --resources names it: {others}"
    );
    match (plain.is_empty(), others.is_empty()) {
        (true, true) => return Err(Error::Usage("this model has no resources".into())),
        (true, false) => return Err(Error::Usage(rule)),
        (false, false) => notes.push(rule),
        (false, true) => {}
    }
    Ok(plain)
}

/// The cells of a resource that the world lacks are empty.
pub(super) fn read(layout: &Layout, world: &World) -> Result<Batch> {
    let mut batch = Batch::empty(&layout.columns, 1);
    filler(&mut batch, 0, 0, world)(Scalar::Unsigned(world.steps().into()));
    for (row_type, first) in &layout.types {
        world.read_resource(row_type, &mut filler(&mut batch, 0, *first, world))?;
    }
    Ok(batch)
}
