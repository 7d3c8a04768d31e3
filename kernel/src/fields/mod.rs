//! The field visitor: how the kernel looks inside a user's data.

mod impls;

use crate::Entity;

/// A value that can show its contents to a [`Visitor`].
///
/// Deriving [`Component`](trait@crate::Component), [`Event`](trait@crate::Event) or
/// [`Resource`](trait@crate::Resource) derives this too. Derive it alone for the types of their
/// fields, and for [`Local`](crate::Local)s.
///
/// | attribute | meaning |
/// | --- | --- |
/// | `#[field(default = EXPR)]` | implements `Default` for the struct, with this value for the field |
/// | `#[field(cache)]` | the field can be rebuilt exactly from others, so no visitor sees it |
#[diagnostic::on_unimplemented(
    message = "Throng cannot see the fields of `{Self}`",
    note = "add `#[derive(Fields)]` to it; or, if the field can be rebuilt exactly, mark it `#[field(cache)]`"
)]
pub trait Fields {
    /// Shows the value to `visitor`, in an order that depends on the value alone.
    fn visit(&self, visitor: &mut dyn Visitor);
}

/// What looks at [`Fields`]. It descends into a part by calling that part's `visit`.
pub trait Visitor {
    /// The value is a scalar.
    fn scalar(&mut self, value: Scalar<'_>);
    /// The value is this variant of an enum or option. The variant's fields follow.
    fn variant(&mut self, name: &'static str);
    /// A field of a struct, variant or tuple. Unnamed fields are called `0`, `1` and so on.
    fn field(&mut self, name: &'static str, value: &dyn Fields);
    /// The value is a list or set of this length. Its items follow.
    fn list(&mut self, len: usize);
    /// An item of a list or set.
    fn item(&mut self, value: &dyn Fields);
    /// The value is a map of this length. Its entries follow, in the order of their keys.
    fn map(&mut self, len: usize);
    /// An entry of a map.
    fn entry(&mut self, key: &dyn Fields, value: &dyn Fields);
}

/// A value without parts.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Scalar<'a> {
    /// A `bool`.
    Bool(bool),
    /// Any signed integer.
    Signed(i128),
    /// Any unsigned integer.
    Unsigned(u128),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A string or a `char`.
    Text(&'a str),
    /// A reference to an entity.
    Entity(Entity),
}
