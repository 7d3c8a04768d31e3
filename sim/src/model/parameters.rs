//! A model's parameters: declared once, then set by name, checked and listed.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use throng::{Resource, World};
use throng_common::digits::parse_count;

use crate::io::words::{quoted, unknown};
use crate::io::{Error, Result};
use crate::space::Rebuild;

/// Declares a struct of parameters, each with its description, range and default, and implements
/// [`Default`] and [`Parameters`] for it. A field may have any type that implements [`ParameterValue`].
/// A range's bounds are reals, or whole numbers of up to 32 bits, whatever the field's type.
/// `#[changeable]`, after the range, marks a parameter that [may change during a run](crate::Model::branch).
///
/// ```
/// use throng_sim::{Parameters, parameters};
///
/// parameters! {
///     pub struct Forest {
///         /// The chance that lightning strikes a tree in one step.
///         #[range(0.0..=1.0)]
///         pub lightning: f64 = 0.001,
///         /// Whether fire crosses the edge of the map.
///         #[changeable]
///         pub periodic: bool = true,
///     }
/// }
///
/// let mut forest = Forest::default();
/// forest.set("lightning", "0.5")?;
/// assert_eq!(forest.lightning, 0.5);
///
/// let error = forest.set("lightning", "2").unwrap_err();
/// assert_eq!(error.to_string(), r#"`lightning` must be a number from 0 to 1, not "2""#);
/// # Ok::<(), throng_sim::Error>(())
/// ```
#[macro_export]
macro_rules! parameters {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $model:ident {$(
            $(#[doc = $doc:literal])+
            $(#[range($range:expr)])?
            // A part of a pattern can only be repeated in the output if it binds something.
            $(#[changeable $($nothing:lifetime)?])?
            $field_visibility:vis $field:ident: $type:ty = $default:expr
        ),* $(,)?}
    ) => {
        $(#[$attribute])*
        $visibility struct $model {
            $($(#[doc = $doc])+ $field_visibility $field: $type,)*
        }

        impl ::std::default::Default for $model {
            fn default() -> Self {
                Self { $($field: $default),* }
            }
        }

        impl $crate::Parameters for $model {
            fn parameters(&mut self) -> ::std::vec::Vec<$crate::__private::Parameter<'_>> {
                ::std::vec![$(
                    $crate::__private::Parameter::new(stringify!($field), concat!($($doc),+), &mut self.$field)
                        $(.within($range))?
                        $(.changeable($($nothing)?))?
                ),*]
            }

            fn in_world(world: &mut $crate::__private::World) -> ::std::option::Option<&mut Self> {
                #[allow(unused_imports)]
                use $crate::__private::NoResource as _;
                $crate::__private::Finder::<Self>::default().find(world)
            }
        }
    };
    ($($other:tt)*) => {
        ::std::compile_error!(
            "`parameters!` takes one struct, each of whose fields has a doc comment, then perhaps \
             `#[range(LOW..=HIGH)]`, then perhaps `#[changeable]`, then `name: Type = DEFAULT`"
        );
    };
}

/// A struct whose fields can be set by name. Implement it with [`parameters!`](crate::parameters!).
pub trait Parameters: Default {
    /// Every parameter, in the order declared.
    #[doc(hidden)]
    fn parameters(&mut self) -> Vec<Parameter<'_>>;

    /// The world's own copy of them, if they are one of its resources.
    #[doc(hidden)]
    fn in_world(_: &mut World) -> Option<&mut Self> {
        None
    }

    /// Sets a parameter from text, as `--set NAME=VALUE` does. After an error it is unchanged.
    fn set(&mut self, name: &str, text: &str) -> Result<()> {
        set(&mut self.parameters(), name, text)
    }
}

fn set(parameters: &mut [Parameter], name: &str, text: &str) -> Result<()> {
    let names: Vec<_> = parameters.iter().map(|parameter| parameter.name).collect();
    match parameters.iter_mut().find(|parameter| parameter.name == name.replace('-', "_")) {
        Some(parameter) => parameter.set(text),
        None => Err(Error::Usage(unknown("parameter", name, &names))),
    }
}

/// Looks for a `T` among a world's resources. Its own `find` hides the trait's, but only if `T` is a resource.
#[derive(Default)]
pub struct Finder<T>(PhantomData<T>);

impl<T: Resource> Finder<T> {
    /// The resource, if the world has it.
    pub fn find(self, world: &mut World) -> Option<&mut T> {
        world.resource_mut().ok()
    }
}

/// What a [`Finder`] does for any other type.
pub trait NoResource<T>: Sized {
    /// Finds nothing.
    fn find(self, _: &mut World) -> Option<&mut T> {
        None
    }
}

impl<T> NoResource<T> for Finder<T> {}

/// One field of a struct of [`Parameters`].
pub struct Parameter<'a> {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    pub(crate) is_changeable: bool,
    pub(crate) range: Range,
    field: &'a mut dyn Field,
}

type Range = (Bound<f64>, Bound<f64>);

impl<'a> Parameter<'a> {
    /// A parameter that takes any value of its field's type.
    pub fn new(
        name: &'static str,
        about: &'static str,
        field: &'a mut impl ParameterValue,
    ) -> Self {
        let range = (Bound::Unbounded, Bound::Unbounded);
        Self { name, about: about.trim(), is_changeable: false, range, field }
    }

    /// Lets it change during a run.
    #[must_use]
    pub fn changeable(self) -> Self {
        Self { is_changeable: true, ..self }
    }

    /// The [`KIND`](ParameterValue::KIND) of its type.
    pub(crate) fn kind(&self) -> &'static str {
        self.field.kind()
    }

    /// Refuses numbers outside `range`.
    #[must_use]
    pub fn within<N: Copy + Into<f64>>(self, range: impl RangeBounds<N>) -> Self {
        let widen = |bound: Bound<&N>| bound.map(|&number| number.into());
        Self { range: (widen(range.start_bound()), widen(range.end_bound())), ..self }
    }

    /// The present value, as it would be typed.
    pub(crate) fn value(&self) -> String {
        self.field.show()
    }

    /// What may be typed: "a number from 0 to 1".
    pub(crate) fn allowed(&self) -> String {
        use Bound::{Excluded, Included, Unbounded};
        let kind = self.kind();
        match self.range {
            (Unbounded, Unbounded) => kind.into(),
            (Included(low), Included(high)) => format!("{kind} from {low} to {high}"),
            (Included(low), Excluded(high)) => format!("{kind} from {low} to below {high}"),
            (Included(low), Unbounded) => format!("{kind} of at least {low}"),
            (Excluded(low), Included(high)) => format!("{kind} above {low}, up to {high}"),
            (Excluded(low), Excluded(high)) => format!("{kind} above {low} and below {high}"),
            (Excluded(low), Unbounded) => format!("{kind} above {low}"),
            (Unbounded, Included(high)) => format!("{kind} of at most {high}"),
            (Unbounded, Excluded(high)) => format!("{kind} below {high}"),
        }
    }

    /// Checks a value that code has put in the field.
    pub(crate) fn check(&self) -> Result<()> {
        let value = self.value();
        if is_within(&value, self.range) { Ok(()) } else { Err(self.refusal(&value)) }
    }

    fn set(&mut self, text: &str) -> Result<()> {
        if self.field.try_set(text.trim(), self.range) { Ok(()) } else { Err(self.refusal(text)) }
    }

    fn refusal(&self, text: &str) -> Error {
        Error::Usage(format!("`{}` must be {}, not {}", self.name, self.allowed(), quoted(text)))
    }
}

/// Compares the value as it is shown, so that an `f32` of 0.1 lies within `0.0..=0.1`.
fn is_within(shown: &str, range: Range) -> bool {
    shown.parse::<f64>().ok().is_none_or(|number| range.contains(&number))
}

/// A [`ParameterValue`] with its type erased.
trait Field {
    fn kind(&self) -> &'static str;
    fn show(&self) -> String;
    fn try_set(&mut self, text: &str, range: Range) -> bool;
}

impl<T: ParameterValue> Field for T {
    fn kind(&self) -> &'static str {
        T::KIND
    }

    fn show(&self) -> String {
        self.to_text()
    }

    fn try_set(&mut self, text: &str, range: Range) -> bool {
        let value = T::from_text(text).filter(|value| is_within(&value.to_text(), range));
        value.map(|value| *self = value).is_some()
    }
}

/// A type that a parameter can have: numbers, `bool`, `String`, an `Option` of those, or your own.
#[diagnostic::on_unimplemented(
    message = "a parameter cannot be a `{Self}`",
    note = "use a number, `bool`, `String` or an `Option` of those, or implement `throng_sim::ParameterValue` for it"
)]
pub trait ParameterValue: Sized {
    /// What may be typed, to follow "must be": "a whole number", "red or green".
    const KIND: &'static str;

    /// Reads a value, if `text` is one.
    fn from_text(text: &str) -> Option<Self>;

    /// The value as [`from_text`](ParameterValue::from_text) reads it.
    fn to_text(&self) -> String;
}

macro_rules! values {
    ($($($type:ty),+: $kind:literal, $from_text:expr;)+) => {$($(
        impl ParameterValue for $type {
            const KIND: &'static str = $kind;

            fn from_text(text: &str) -> Option<Self> {
                $from_text(text)
            }

            fn to_text(&self) -> String {
                self.to_string()
            }
        }
    )+)+};
}

values! {
    u8, u16, u32, u64, usize, i32, i64: "a whole number", parse_integer;
    f32, f64: "a number", |text: &str| text.parse::<Self>().ok().filter(|real| real.is_finite());
    bool: "true or false", parse_switch;
    String: "text", |text: &str| Some(text.to_owned());
}

fn parse_integer<T: TryFrom<i128>>(text: &str) -> Option<T> {
    let (sign, count) = text.strip_prefix('-').map_or((1, text), |count| (-1, count));
    (sign * i128::from(parse_count(count)?)).try_into().ok()
}

fn parse_switch(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

/// `None` is typed as nothing at all: `--set first=`.
impl<T: ParameterValue> ParameterValue for Option<T> {
    const KIND: &'static str = T::KIND;

    fn from_text(text: &str) -> Option<Self> {
        if text.is_empty() { Some(None) } else { T::from_text(text).map(Some) }
    }

    fn to_text(&self) -> String {
        self.as_ref().map(T::to_text).unwrap_or_default()
    }
}

impl ParameterValue for Rebuild {
    const KIND: &'static str = "`needed` or a number of steps";

    fn from_text(text: &str) -> Option<Self> {
        match text.to_lowercase().as_str() {
            "needed" | "auto" | "0" => Some(Self::WhenNeeded),
            _ => u64::from_text(text).filter(|&steps| steps > 0).map(Self::Every),
        }
    }

    fn to_text(&self) -> String {
        match self {
            Self::WhenNeeded => "needed".into(),
            Self::Every(steps) => steps.to_string(),
        }
    }
}
