//! Reading one component of many entities as flat rows.

use crate::base::Result;
use crate::base::fields::{Decoder, Encoder, Scalar};
use crate::persist::{EntityView, Schema};

/// Reads the [leaves](Schema::leaves) of one component type. It allocates nothing for numbers and text.
///
/// ```standalone_crate
/// # use throng::{LeafReader, Scalar, Schema, prelude::*};
/// #[derive(Component, Clone)]
/// struct Position(Vec2);
///
/// let mut world = World::new();
/// let entity = world.spawn(Position(Vec2::new(3.0, 4.0)))?;
/// let schema = Schema::named("Position")?;
/// let mut row = Vec::new();
/// LeafReader::new(schema).read(&world, entity, |leaf, value| {
///     row.push(format!("{} = {value:?}", schema.leaves()[leaf].path));
/// })?;
/// assert_eq!(row, ["x = F32(3.0)", "y = F32(4.0)"]);
/// # Ok::<(), throng::Error>(())
/// ```
pub struct LeafReader {
    schema: &'static Schema,
    buffer: Encoder<'static>,
}

impl LeafReader {
    /// A reader of this component.
    pub fn new(schema: &'static Schema) -> Self {
        Self { schema, buffer: Encoder::default() }
    }

    /// Visits each of an entity's leaves. Returns whether it has the component.
    pub(crate) fn read_leaves(
        &mut self,
        view: EntityView<'_>,
        mut visit: impl FnMut(usize, Scalar<'_>),
    ) -> Result<bool> {
        let Self { schema, buffer } = self;
        buffer.bytes.clear();
        if view.encode(schema, buffer).is_none() {
            return Ok(false);
        }
        let mut positions = 0..;
        let mut visit = |value: Scalar<'_>| visit(positions.next().unwrap_or_default(), value);
        let read = buffer.check().and_then(|()| {
            schema.shape().read_leaves(&mut Decoder::new(&buffer.bytes), &mut visit)
        });
        read.map(|()| true).map_err(|fault| schema.error(&fault))
    }
}
