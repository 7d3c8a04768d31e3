//! How the kernel looks inside a user's data.
//!
//! The derive gives a type three things: its [`Shape`], and a way to and from a compact encoding that
//! the shape describes. Hashes and checkpoints use the encoding as it is. Everything that goes by name
//! (scenes, edits, old files) translates between it and a [`Value`], led by the shape, in code that is
//! the same for all types.

mod cells;
mod codec;
mod flat;
mod from_value;
mod glam_types;
mod leaves;
mod naming;
mod number;
mod path;
mod runtime;
#[cfg(feature = "serde")]
mod serde_types;
mod shape;
mod std_types;
pub(crate) mod text;
mod to_value;
mod trail;
mod value;
mod values;

pub use cells::Cell;
pub(crate) use cells::Layout;
pub(crate) use codec::{Bytes, MOST_DEPTH, Renaming};
pub use codec::{Decoder, Encoder, Fault};
pub(crate) use flat::{Breach, with_known_size};
pub use flat::{Flat, Slot};
pub(crate) use from_value::{FromValue, UnknownField};
pub use leaves::{Leaf, Scalar};
pub use naming::Naming;
pub use number::Number;
pub(crate) use path::Spelling;
#[cfg(feature = "serde")]
pub use serde_types::ViaSerde;
pub use shape::{
    Choice, DefaultOf, Enclosing, Field, FieldSpec, Foreign, Form, NoDefault, Range, Record,
    RecordSpec, Shape,
};
pub use throng_derive::Fields;
pub(crate) use to_value::ToValue;
pub use trail::Trail;
pub use value::Value;
pub(crate) use values::{Values, retain_flagged};

/// Data that the kernel can hash, copy, save, load and edit by name. Derive it.
///
/// Deriving [`Component`](trait@crate::Component), [`Event`](trait@crate::Event) or
/// [`Resource`](trait@crate::Resource) derives this too. Derive it alone for the types of their
/// fields, and for [`Local`](crate::Local)s. Numbers, strings, the standard collections, glam's types,
/// [`Entity`](crate::Entity) and [`Key`](crate::Key) have it.
///
/// | on a field | meaning |
/// | --- | --- |
/// | `#[field(default = EXPR)]` | its value where a file has none; it also gives a struct `Default` |
/// | `#[field(range = 0.0..=1.0)]` | scenes and edits may set its numbers only within this range |
/// | `#[field(was = "name")]` | old files call it so; this also works on an enum's variant |
/// | `#[field(serde)]` | its type has serde's `Serialize` and `Deserialize` instead of `Fields`; it needs the feature `serde`, which `throng-sim` turns on |
/// | `#[field(runtime = EXPR)]` | scenes leave it out, and loading one sets it to this |
/// | `#[field(cache = EXPR)]` | it follows exactly from other fields, so nothing saves or hashes it, and loading sets it to this |
///
/// The expressions of `runtime` and `cache` read the saved fields as `self.name`.
/// Without an expression, such a field starts as its default.
///
/// ```standalone_crate
/// # use throng::prelude::*;
/// #[derive(Component, Clone)]
/// struct Health {
///     /// What is left. At 0 the entity dies.
///     #[field(default = 100.0, range = 0.0.., was = "hp")]
///     points: f32,
///     #[field(runtime = self.points)]
///     max_points: f32,
/// }
///
/// let mut world = World::new();
/// let scene = "Entities: [{Entity: 1, Health: {hp: 30}}]".parse()?;
/// let knight = world.load_scene(&scene)?.entities[0];
/// assert_eq!(world.get::<Health>(knight).unwrap().max_points, 30.0);
/// # Ok::<(), throng::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "Throng cannot save a `{Self}`",
    note = "add `#[derive(Fields)]` to it; or mark the field `#[field(serde)]` if serde can save it, \
            or `#[field(cache)]` if it can be rebuilt exactly; a `Binding` or `BindingList` needs `#[bind]` instead"
)]
pub trait Fields: Sized + 'static {
    #[doc(hidden)]
    const NAMING: Naming = Naming::PLAIN;

    #[doc(hidden)]
    fn shape(enclosing: &mut Enclosing) -> Shape;

    #[doc(hidden)]
    fn encode(&self, out: &mut Encoder<'_>);

    #[doc(hidden)]
    fn decode(input: &mut Decoder<'_>) -> Result<Self, Fault>;

    /// Leads the trail past each of its numbers, in the order of their encoding, unless it encodes anything else.
    #[doc(hidden)]
    #[inline]
    fn follow_numbers(&self, _: Trail) -> Option<Trail> {
        None
    }

    /// The name of a part that must be built before it is read, and has not been.
    #[doc(hidden)]
    #[inline(always)]
    fn unbuilt_part(&self) -> Option<&'static str> {
        None
    }

    /// Starts loading what it keeps elsewhere in memory, and a system is likely to read.
    #[doc(hidden)]
    #[inline(always)]
    fn prefetch_contents(&self) {}
}
