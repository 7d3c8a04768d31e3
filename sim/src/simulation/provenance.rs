//! What an output says of the run or the sweep that made it.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};
use throng::EventOrder;

use super::Origin;

/// Facts by name, which are the same in every format that has room for them.
#[derive(Clone, Serialize)]
pub(crate) struct Provenance(IndexMap<&'static str, Value>);

impl Provenance {
    pub(crate) fn new(origin: &Origin, seed: u64, event_order: EventOrder) -> Self {
        let mut options = origin.options.clone();
        if event_order == EventOrder::Random {
            options.insert("--event-order".into(), "random".into());
        }
        let all = Self(IndexMap::from([
            ("model", json!(origin.model)),
            ("parameters", json!(origin.parameters)),
            ("options", json!(options)),
            ("seed", json!(seed)),
            ("version", json!(env!("CARGO_PKG_VERSION"))),
        ]));
        if origin.changes.is_empty() { all } else { all.with("changes", json!(origin.changes)) }
    }

    pub(crate) fn with(mut self, name: &'static str, fact: Value) -> Self {
        self.0.insert(name, fact);
        self
    }

    /// Text as it is, and anything else as JSON.
    #[cfg(feature = "parquet")]
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&'static str, String)> {
        let text = |fact: &Value| fact.as_str().map_or_else(|| fact.to_string(), String::from);
        self.0.iter().map(move |(&name, fact)| (name, text(fact)))
    }
}

impl<M> super::Simulation<M> {
    pub(crate) fn provenance(&self) -> Provenance {
        Provenance::new(&self.origin, self.world.seed(), self.world.event_order())
    }
}
