//! What files call a type, and how its old versions are read.

use super::Value;

/// What the options of `#[component(..)]`, `#[resource(..)]` and `#[event(..)]` say of files.
#[expect(missing_docs, reason = "see `Component`")]
pub struct Naming {
    pub name: Option<&'static str>,
    pub former_names: &'static [&'static str],
    pub version: u32,
    pub migrate: Option<Migrate>,
    pub hidden: bool,
}

type Migrate = fn(&mut Value, u32) -> Result<(), String>;

impl Naming {
    pub(crate) const PLAIN: Self =
        Self { name: None, former_names: &[], version: 1, migrate: None, hidden: false };
}
