//! A world's state in a file. `docs/checkpoints.md` specifies the format.
//!
//! Rows pass through one small buffer, a few thousand of a column at a time, in either direction.

mod frames;
mod read;
mod types;
mod unpack;
mod wanted;

use std::io::Write;

use frames::FrameWriter;
pub use read::Checkpoint;
pub(crate) use types::SavedResource;
use types::{SavedType, Types};
pub use unpack::Unpacking;
pub(crate) use unpack::indivisible;
pub use wanted::Wanted;

use super::State;
use super::ledger::Ledger;
use crate::base::fields::{Encoder, Fault, Fields};
use crate::base::{Error, Result};

/// The rows of a group, whose columns are one frame each.
const GROUP_ROWS: usize = 16_384;

impl State {
    /// Writes all that decides its future, between steps.
    pub(crate) fn write_checkpoint(&self, out: &mut dyn Write, metadata: &str) -> Result<()> {
        let (ledger, registry) = (Ledger::of(self)?, &self.core.storage.registry);
        let components = registry.ids().map(|id| SavedType::of(registry.component(id).declaration));
        let types = Types {
            components: components.collect::<Result<_>>()?,
            events: registry
                .events()
                .map(|(_, event)| SavedType::of(event))
                .collect::<Result<_>>()?,
            resources: self
                .core
                .all_resources()
                .map(|it| SavedType::of(it.declaration))
                .collect::<Result<_>>()?,
        };

        let (mut frames, mut buffer) = (FrameWriter::begin(out)?, Encoder::default());
        let mut frame = |name: &str, encode: &dyn Fn(&mut Encoder<'_>)| -> Result<()> {
            buffer.bytes.clear();
            encode(&mut buffer);
            buffer.check().map_err(|fault: Fault| Error::Value(fault.within(name)))?;
            Ok(frames.write(&buffer.bytes)?)
        };
        frame("metadata", &|out| out.bytes.extend(metadata.as_bytes()))?;
        frame("types", &|out| types.encode(out))?;
        frame("ledger", &|out| ledger.encode(out))?;
        self.core
            .all_resources()
            .try_for_each(|resource| frame(resource.name, &|out| resource.value.encode(out)))?;
        for table in &self.core.storage.tables {
            for (number, entities) in table.entities().chunks(GROUP_ROWS).enumerate() {
                let rows = number * GROUP_ROWS..number * GROUP_ROWS + entities.len();
                frame("ids", &|out| entities.iter().for_each(|entity| entity.encode(out)))?;
                for component in table.components() {
                    frame(&registry.component(component).name, &|out| {
                        self.core.encode(table.id, component, rows.clone(), out)
                    })?;
                }
            }
        }
        Ok(frames.end()?)
    }
}
