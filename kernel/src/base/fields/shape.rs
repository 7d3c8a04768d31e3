//! What a type consists of.
//!
//! A checkpoint stores shapes in their own encoding, so the order of the variants and of the fields
//! that are not caches is part of its format.

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use super::{Encoder, Fault, Fields, Value};

/// Encodes a default.
pub(super) type Preset = fn(&mut Encoder<'_>);

/// Whether a type accepts a value.
type Check = fn(&Value) -> Result<(), Fault>;

/// The type of a component or of one of its fields.
#[derive(Clone, Debug, Fields)]
#[non_exhaustive]
pub enum Shape {
    /// A `bool`.
    Bool,
    /// An integer. `usize` and `isize` count as 64 bits.
    Integer {
        /// Whether it can be negative.
        signed: bool,
        /// Its size.
        bytes: u8,
    },
    /// An `f32`.
    F32,
    /// An `f64`.
    F64,
    /// A string or a `char`.
    Text,
    /// A reference to an entity.
    Entity,
    /// An `Option`.
    Option(Box<Shape>),
    /// A list, a set or an array.
    List {
        /// The type of its items.
        item: Box<Shape>,
        /// An array's length.
        len: Option<usize>,
    },
    /// A map, from the first type to the second.
    Map(Box<Shape>, Box<Shape>),
    /// A struct, a tuple or a vector.
    Record(Record),
    /// An enum.
    Enum(Choice),
    /// In a type that contains itself: the record or enum this many levels out, the nearest being 0.
    Enclosing(u32),
    /// Any [`Value`] that the type accepts, as for a `#[field(serde)]`.
    Any(Foreign),
}

/// A struct, a tuple, a vector, or one variant of an enum.
#[derive(Clone, Debug, Fields)]
#[non_exhaustive]
pub struct Record {
    /// The name of the type or variant.
    pub name: String,
    /// How its value is written.
    pub form: Form,
    /// Its fields, without caches and bindings.
    pub fields: Vec<Field>,
    /// Its doc comment.
    #[field(cache)]
    pub doc: &'static str,
    #[field(cache)]
    pub(super) former_names: &'static [&'static str],
    #[field(cache)]
    pub(super) default: Option<Preset>,
}

/// How a [`Record`]'s value is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Fields)]
#[non_exhaustive]
pub enum Form {
    /// As a map from its fields' names.
    Named,
    /// As a list. The fields are called `0`, `1` and so on.
    Tuple,
    /// As the value of its one field.
    Transparent,
    /// As a list, which must be complete. It is one of glam's types.
    Vector,
}

/// An enum.
#[derive(Clone, Debug, Fields)]
#[non_exhaustive]
pub struct Choice {
    /// Its variants.
    pub variants: Vec<Record>,
    /// Its doc comment.
    #[field(cache)]
    pub doc: &'static str,
    #[field(cache)]
    pub(super) default: Option<Preset>,
}

/// A field of a [`Record`].
#[derive(Clone, Debug, Fields)]
#[non_exhaustive]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its type.
    pub shape: Shape,
    /// Whether it is left out of scenes, and cannot be edited.
    pub runtime: bool,
    /// Its doc comment.
    #[field(cache)]
    pub doc: &'static str,
    /// What scenes and edits may set the numbers in it to.
    #[field(cache)]
    pub range: Option<Range>,
    #[field(cache)]
    pub(super) former_names: &'static [&'static str],
    #[field(cache)]
    pub(super) default: Option<Preset>,
}

/// A type whose inside only it knows.
#[derive(Clone, Debug, Default, Fields)]
pub struct Foreign {
    #[field(cache)]
    pub(super) check: Option<Check>,
    #[field(cache)]
    pub(super) default: Option<Preset>,
}

/// The numbers that a [`Field`] allows. It implements `RangeBounds<f64>`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range(Bound<f64>, Bound<f64>);

impl Range {
    #[doc(hidden)]
    pub fn of<T: Copy + Into<f64>>(range: impl RangeBounds<T>) -> Self {
        Self(range.start_bound().map(|&it| it.into()), range.end_bound().map(|&it| it.into()))
    }

    /// Whether it is `f32::MIN..=f32::MAX`, or the same of `f64`, which only rules out NaN and the infinities.
    #[doc(hidden)]
    pub fn is_all_finite_numbers(self) -> bool {
        [Self::of(f32::MIN..=f32::MAX), Self::of(f64::MIN..=f64::MAX)].contains(&self)
    }

    /// So that an `f32` can be at the bound 0.1.
    pub(super) fn rounded_to_f32(self) -> Self {
        let round = |bound: f64| f64::from(bound as f32);
        Self(self.0.map(round), self.1.map(round))
    }
}

impl RangeBounds<f64> for Range {
    fn start_bound(&self) -> Bound<&f64> {
        self.0.as_ref()
    }

    fn end_bound(&self) -> Bound<&f64> {
        self.1.as_ref()
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_all_finite_numbers() {
            return f.write_str("finite");
        }
        let words = |bound, included, excluded| match bound {
            Bound::Included(bound) => Some(format!("{included} {bound}")),
            Bound::Excluded(bound) => Some(format!("{excluded} {bound}")),
            Bound::Unbounded => None,
        };
        let both = [words(self.0, "at least", "above"), words(self.1, "at most", "below")];
        f.write_str(&both.into_iter().flatten().collect::<Vec<_>>().join(" and "))
    }
}

impl Shape {
    pub(crate) fn of<T: Fields>() -> Self {
        T::shape(&mut Enclosing::default())
    }

    /// Whether the two have the same encoding, with the same meaning.
    pub(crate) fn is_encoded_like(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|shape| Encoder::run(|out| shape.encode(out)).ok());
        ours == theirs
    }
}

/// A shape within the records and enums around it.
#[derive(Clone, Copy)]
pub(super) struct At<'a> {
    pub(super) shape: &'a Shape,
    outer: Option<&'a At<'a>>,
}

impl<'a> At<'a> {
    pub(super) fn root(shape: &'a Shape) -> Self {
        Self { shape, outer: None }
    }

    /// One of its parts. It is `Enclosing` only if there is no such record or enum.
    pub(super) fn part(&'a self, shape: &'a Shape) -> Self {
        let encloses = matches!(self.shape, Shape::Record(_) | Shape::Enum(_));
        let part = Self { shape, outer: if encloses { Some(self) } else { self.outer } };
        let &Shape::Enclosing(levels) = shape else { return part };
        std::iter::successors(part.outer, |at| at.outer).nth(levels as usize).map_or(part, |at| *at)
    }
}

/// What the derive says of a [`Record`].
#[expect(missing_docs, reason = "see `Record`")]
pub struct RecordSpec<'a> {
    pub name: &'static str,
    pub doc: &'static str,
    pub former_names: &'static [&'static str],
    pub form: Form,
    pub fields: &'a [FieldSpec],
}

/// What the derive says of a [`Field`].
#[expect(missing_docs, reason = "see `Field`")]
pub struct FieldSpec {
    pub name: &'static str,
    pub doc: &'static str,
    pub former_names: &'static [&'static str],
    pub runtime: bool,
    pub range: Option<Range>,
    pub default: Option<fn(&mut Encoder<'_>)>,
    pub shape: fn(&mut Enclosing) -> Shape,
}

impl FieldSpec {
    pub(super) fn plain<T: Fields>(name: &'static str) -> Self {
        let (doc, former_names, runtime, range, default) = Default::default();
        Self { name, doc, former_names, runtime, range, default, shape: T::shape }
    }
}

/// The records and enums whose shapes are being made, outermost first.
#[derive(Default)]
pub struct Enclosing(Vec<TypeId>);

impl Enclosing {
    /// The shape of a struct.
    pub fn record(&mut self, id: TypeId, default: Option<Preset>, spec: &RecordSpec<'_>) -> Shape {
        self.enter(id, |enclosing| Shape::Record(Record { default, ..enclosing.build(spec) }))
    }

    /// The shape of an enum.
    pub fn choice(
        &mut self,
        id: TypeId,
        default: Option<Preset>,
        doc: &'static str,
        variants: &[RecordSpec<'_>],
    ) -> Shape {
        self.enter(id, |enclosing| {
            let variants = variants.iter().map(|spec| enclosing.build(spec)).collect();
            Shape::Enum(Choice { variants, doc, default })
        })
    }

    fn enter(&mut self, id: TypeId, make: impl FnOnce(&mut Self) -> Shape) -> Shape {
        if let Some(levels) = self.0.iter().rev().position(|&outer| outer == id) {
            return Shape::Enclosing(levels as u32);
        }
        self.0.push(id);
        let shape = make(self);
        self.0.pop();
        shape
    }

    fn build(&mut self, spec: &RecordSpec<'_>) -> Record {
        let field = |spec: &FieldSpec| {
            let &FieldSpec { name, doc, former_names, runtime, range, default, shape } = spec;
            Field {
                name: name.into(),
                shape: shape(self),
                runtime,
                doc,
                range,
                former_names,
                default,
            }
        };
        let &RecordSpec { name, doc, former_names, form, fields } = spec;
        let fields = fields.iter().map(field).collect();
        Record { name: name.into(), form, fields, doc, former_names, default: None }
    }
}

/// Finds a type's `Default`. Where it has none, the method of [`NoDefault`] applies instead.
pub struct DefaultOf<T>(pub PhantomData<T>);

impl<T: Default> DefaultOf<T> {
    /// Encodes the default.
    pub fn preset(&self) -> Option<Preset>
    where
        T: Fields,
    {
        Some(|out| T::default().encode(out))
    }
}

/// What [`DefaultOf`] comes to for a type without `Default`.
pub trait NoDefault {
    /// Nothing.
    fn preset(&self) -> Option<Preset> {
        None
    }
}

impl<T> NoDefault for DefaultOf<T> {}
