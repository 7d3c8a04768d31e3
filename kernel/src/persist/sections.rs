//! The parts of a ledger that only some worlds have, each under a name.
//!
//! Invariant: a reader refuses a section that it does not know, so none is ever dropped in silence.

use std::collections::BTreeMap;

use super::rebuild::inconsistent;
use crate::base::fields::{Bytes, Decoder, Encoder, Fields};
use crate::base::{Error, Result, quoted};

/// `docs/checkpoints.md` says what each holds.
const NAMES: &[&str] =
    &["event order", "lost events", "orphans", "parts", "timers", "unsent events"];

#[derive(Clone, Default, Fields)]
pub(super) struct Sections(BTreeMap<String, Bytes>);

impl Sections {
    /// Adds a section, if there is a value for it.
    pub(super) fn put(&mut self, name: &str, value: Option<impl Fields>) -> Result<()> {
        debug_assert!(NAMES.contains(&name));
        if let Some(value) = value {
            let bytes = Encoder::run(|out| value.encode(out));
            self.0.insert(name.into(), Bytes(bytes.map_err(|it| Error::Value(it.within(name)))?));
        }
        Ok(())
    }

    pub(super) fn get<T: Fields>(&self, name: &str) -> Result<Option<T>> {
        let decode = |bytes: &Bytes| Decoder::run(&bytes.0, T::decode);
        self.0.get(name).map(decode).transpose().map_err(|_| inconsistent(name))
    }

    pub(super) fn check_known(&self) -> Result<()> {
        let Some(name) = self.0.keys().find(|name| !NAMES.contains(&name.as_str())) else {
            return Ok(());
        };
        let name = quoted(name);
        Err(Error::Checkpoint(format!(
            "the checkpoint holds {name}, which this program does not know; upgrade Throng"
        )))
    }
}
