//! What the program knows of its components, resources and events, by name.

mod catalogue;

mod unknown;

use std::any::TypeId;
use std::borrow::Cow;
use std::fmt;
use std::sync::{LazyLock, Mutex, PoisonError};

pub(crate) use catalogue::{find, find_exactly, names};
use rustc_hash::FxHashMap;
pub use unknown::Unknown;
pub(crate) use unknown::{Kept, Unknowns};

use crate::base::fields::{
    Decoder, Encoder, Fault, FromValue, Leaf, Shape, Spelling, ToValue, Value, Values,
};
use crate::base::{Error, Result, nearest, quoted, suggestion};
use crate::storage::{Component, Declaration, TypeKind};

/// A component type: its name, fields and default.
///
/// `#[derive(Component)]` in any crate of the program is all it takes to be found here. Only a generic
/// type has to list its [`instances!`](crate::instances!).
///
/// ```
/// # use throng::{Schema, prelude::*};
/// /// Keeps its bearer dry.
/// #[derive(Component, Clone)]
/// struct Umbrella { #[field(default = 0.5)] radius: f32, open: bool }
///
/// let schema = Schema::named("Umbrella")?;
/// assert_eq!(schema.doc(), "Keeps its bearer dry.");
/// assert_eq!(schema.default_value()?.to_string(), r#"{"radius": 0.5, "open": false}"#);
/// # Ok::<(), throng::Error>(())
/// ```
pub struct Schema {
    pub(crate) declaration: &'static Declaration,
    name: String,
    shape: Shape,
    leaves: Vec<Leaf>,
}

impl Schema {
    /// That of the component `C`.
    pub fn of<C: Component>() -> &'static Self {
        const { &Declaration::component::<C>() }.schema()
    }

    /// That of the component that has this name, or once had it. It is an error if two have.
    pub fn named(name: &str) -> Result<&'static Self> {
        find(TypeKind::Component, name)?.ok_or_else(|| {
            let hint = suggestion(nearest(name, names(TypeKind::Component)));
            Error::Value(format!("there is no component {}{hint}", quoted(name)))
        })
    }

    /// Those of all the program's components, by name. It is an error if two have one name.
    pub fn all() -> Result<Vec<&'static Self>> {
        names(TypeKind::Component).map(Self::named).collect()
    }

    /// The name that files use: the type's own without its modules, or the one given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type's doc comment.
    pub fn doc(&self) -> &'static str {
        match &self.shape {
            Shape::Record(record) => record.doc,
            Shape::Enum(choice) => choice.doc,
            _ => "",
        }
    }

    /// Whether it has asked, with `#[component(hidden)]`, not to be shown in editors.
    pub fn is_hidden(&self) -> bool {
        self.declaration.naming.hidden
    }

    /// Its fields or variants, with their types.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The columns that it has in a flat table. A [`LeafReader`](crate::LeafReader) gives their values.
    pub fn leaves(&self) -> &[Leaf] {
        &self.leaves
    }

    /// The components that it requires directly.
    pub fn requires(&self) -> impl Iterator<Item = &'static Self> {
        self.declaration.ops().requires.iter().map(|required| required.declaration().schema())
    }

    /// What it is where a file gives none of its fields. Only an enum without `Default` has none.
    pub fn default_value(&self) -> Result<Value> {
        let values = self.read(&mut FromValue::from_scene(&|_| None), &Value::Null);
        values.and_then(|it| self.show(&*it, ToValue::WHOLE)).map_err(|fault| self.error(&fault))
    }

    pub(crate) fn version(&self) -> u32 {
        self.declaration.naming.version
    }

    /// Brings a value from an older version to this one.
    pub(crate) fn migrate<'a>(
        &self,
        mut value: Cow<'a, Value>,
        from: u32,
    ) -> Result<Cow<'a, Value>, Fault> {
        let version = self.version();
        if from > version {
            return Err(Fault::new(format_args!(
                "it is of version {from}, and this program knows only up to {version}"
            )));
        }
        for from in from..version {
            let migrate = self.declaration.naming.migrate.expect("the derive asks for it");
            migrate(value.to_mut(), from).map_err(|cause| {
                Fault::new(format_args!("cannot migrate from version {from}: {cause}"))
            })?;
        }
        Ok(value)
    }

    /// Makes a value of the type, and appends it to `values`.
    pub(crate) fn read_into<'a>(
        &self,
        reader: &mut FromValue<'a>,
        value: &'a Value,
        values: &mut dyn Values,
    ) -> Result<(), Fault> {
        Decoder::run(&reader.encode(&self.shape, value)?, |input| values.decode(input, 1))
    }

    pub(crate) fn read<'a>(
        &self,
        reader: &mut FromValue<'a>,
        value: &'a Value,
    ) -> Result<Box<dyn Values>, Fault> {
        let mut values = (self.declaration.values)();
        self.read_into(reader, value, &mut *values).map(|()| values)
    }

    /// The inverse of `read`.
    pub(crate) fn show(&self, values: &dyn Values, writer: ToValue<'_>) -> Result<Value, Fault> {
        let bytes = Encoder::run(|out| values.encode(out))?;
        writer.value(&self.shape, &mut Decoder::new(&bytes))
    }

    pub(crate) fn error(&self, fault: &Fault) -> Error {
        Error::Value(self.explain(fault))
    }

    /// As in "`Position.x`: expected a number".
    pub(crate) fn explain(&self, fault: &Fault) -> String {
        Fault::at(self.shape.respell(fault.path(), Spelling::Names), fault.cause())
            .within(&self.name)
    }
}

/// A type's name with its version, as scenes write it.
pub(crate) fn versioned(name: &str, version: u32) -> String {
    if version == 1 { name.into() } else { format!("{name}@{version}") }
}

/// The inverse of [`versioned`].
pub(crate) fn unversioned(key: &str) -> (&str, u32) {
    let split =
        key.rsplit_once('@').and_then(|(name, version)| Some((name, version.parse().ok()?)));
    split.filter(|&(_, version)| version != 0).unwrap_or((key, 1))
}

impl Declaration {
    /// It is made once, and lives as long as the program.
    pub(crate) fn schema(&'static self) -> &'static Schema {
        static MADE: LazyLock<Mutex<FxHashMap<(TypeId, TypeKind), &Schema>>> =
            LazyLock::new(Mutex::default);
        let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
        made.entry((self.id, self.role.kind())).or_insert_with(|| {
            let shape = (self.shape)();
            Box::leak(Box::new(Schema {
                declaration: self,
                name: self.name(),
                leaves: shape.leaves(),
                shape,
            }))
        })
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.declaration.id == other.declaration.id
    }
}

impl Eq for Schema {}
