//! Data without a Rust type.

use super::{Decoder, Enclosing, Encoder, Fault, Fields, Foreign, Number, Shape};
use crate::base::quoted;

/// A component, or a part of one, as a scene holds it.
///
/// It parses from YAML or JSON, and displays as JSON. `docs/scenes.md` says how each type is written.
///
/// ```
/// let value: throng::Value = "{size: [2, 3.5], solid: true}".parse()?;
/// assert_eq!(value.get("size.1").and_then(|it| it.as_f64()), Some(3.5));
/// assert_eq!(value.to_string(), r#"{"size": [2, 3.5], "solid": true}"#);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Value {
    /// Nothing.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// Any number.
    Number(Number),
    /// A string.
    Text(String),
    /// Values in order.
    List(Vec<Value>),
    /// Named values, in order.
    Map(Vec<(String, Value)>),
}

impl Value {
    /// The part at a path of names and list positions, such as `wheels.0.radius`. The empty path is the whole.
    pub fn get(&self, path: &str) -> Option<&Self> {
        steps(path).try_fold(self, |value, step| Some(value.part(value.position(step)?)))
    }

    /// As [`get`](Self::get), to change it.
    pub fn get_mut(&mut self, path: &str) -> Option<&mut Self> {
        self.follow(steps(path))
    }

    /// Sets the part at a path. Whatever on the way does not have the next step becomes a map that does.
    pub fn set(&mut self, path: &str, new: impl Into<Self>) {
        *steps(path).fold(self, Self::entry) = new.into();
    }

    /// Takes an entry out of a map.
    pub fn remove(&mut self, name: &str) -> Option<Self> {
        let position = self.position(name)?;
        if let Self::Map(entries) = self { Some(entries.remove(position).1) } else { None }
    }

    /// The nearest `f64`, if it is a number.
    pub fn as_f64(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(number.as_f64()) } else { None }
    }

    /// The string, if it is one.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The position of a map's entry or a list's item.
    pub(crate) fn position(&self, step: &str) -> Option<usize> {
        match self {
            Self::Map(entries) => entries.iter().position(|(name, _)| name == step),
            Self::List(items) => step.parse().ok().filter(|&position| position < items.len()),
            _ => None,
        }
    }

    pub(crate) fn part(&self, position: usize) -> &Self {
        match self {
            Self::Map(entries) => &entries[position].1,
            Self::List(items) => &items[position],
            _ => self,
        }
    }

    pub(super) fn part_mut(&mut self, position: usize) -> &mut Self {
        match self {
            Self::Map(entries) => &mut entries[position].1,
            Self::List(items) => &mut items[position],
            _ => self,
        }
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = &Self> {
        let len = match self {
            Self::Map(entries) => entries.len(),
            Self::List(items) => items.len(),
            _ => 0,
        };
        (0..len).map(|position| self.part(position))
    }

    pub(crate) fn follow<'a>(
        &mut self,
        mut steps: impl Iterator<Item = &'a str>,
    ) -> Option<&mut Self> {
        steps.try_fold(self, |value, step| value.position(step).map(|at| value.part_mut(at)))
    }

    fn entry(&mut self, step: &str) -> &mut Self {
        let position = self.position(step).unwrap_or_else(|| {
            let mut entries =
                if let Self::Map(entries) = std::mem::take(self) { entries } else { Vec::new() };
            entries.push((step.into(), Self::Null));
            let last = entries.len() - 1;
            *self = Self::Map(entries);
            last
        });
        self.part_mut(position)
    }

    /// A map of one entry.
    pub(crate) fn single(name: &str, value: Self) -> Self {
        Self::Map(vec![(name.into(), value)])
    }

    pub(crate) fn as_single(&self) -> Option<(&str, &Self)> {
        let Self::Map(entries) = self else { return None };
        if let [(name, value)] = &entries[..] { Some((name, value)) } else { None }
    }

    /// A scalar's text.
    pub(crate) fn spelling(&self) -> Option<&str> {
        match self {
            Self::Bool(value) => Some(if *value { "true" } else { "false" }),
            Self::Number(number) => Some(number.as_str()),
            _ => self.as_str(),
        }
    }

    /// A number, also if it is in quotes.
    pub(crate) fn number(&self) -> Option<Number> {
        match self {
            Self::Number(number) => Some(number.clone()),
            _ => Number::from_text(self.as_str()?),
        }
    }

    pub(crate) fn truth(&self) -> Option<bool> {
        match &*self.spelling()?.trim().to_ascii_lowercase() {
            "true" | "yes" | "on" | "1" => Some(true),
            "false" | "no" | "off" | "0" => Some(false),
            _ => None,
        }
    }

    /// For the end of "expected ..., found".
    pub(crate) fn summary(&self) -> String {
        match self {
            Self::Null => "nothing".into(),
            Self::Text(text) => quoted(text),
            Self::List(items) => format!("a list of {}", items.len()),
            Self::Map(_) => "a map".into(),
            scalar => scalar.spelling().unwrap_or_default().chars().take(60).collect(),
        }
    }

    /// About how much memory it takes, in units of one value.
    pub(crate) fn weight(&self) -> usize {
        let names = match self {
            Self::Map(entries) => entries.iter().map(|(name, _)| name.len()).sum(),
            _ => self.spelling().map_or(0, str::len),
        };
        1 + names / size_of::<Self>() + self.parts().map(Self::weight).sum::<usize>()
    }

    /// How many lists and maps lie within one another.
    pub(crate) fn depth(&self) -> usize {
        usize::from(matches!(self, Self::List(_) | Self::Map(_)))
            + self.parts().map(Self::depth).max().unwrap_or(0)
    }
}

fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.split('.').filter(move |_| !path.is_empty())
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(T::into).collect())
    }
}

impl Fields for Value {
    fn shape(_: &mut Enclosing) -> Shape {
        Shape::Any(Foreign::default())
    }

    fn encode(&self, out: &mut Encoder<'_>) {
        match self {
            Self::Null => out.count(0),
            Self::Bool(value) => (1u8, *value).encode(out),
            Self::Number(_) | Self::Text(_) => {
                out.count(if matches!(self, Self::Number(_)) { 2 } else { 3 });
                out.counted(self.spelling().unwrap_or_default().as_bytes());
            }
            Self::List(items) => {
                out.count(4);
                items.encode(out);
            }
            Self::Map(entries) => {
                out.count(5);
                entries.encode(out);
            }
        }
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, Fault> {
        match input.count()? {
            0 => Ok(Self::Null),
            1 => Fields::decode(input).map(Self::Bool),
            2 => Number::parse(input.text()?).map(Self::Number).ok_or_else(Fault::malformed),
            3 => Fields::decode(input).map(Self::Text),
            4 => Fields::decode(input).map(Self::List),
            5 => Fields::decode(input).map(Self::Map),
            _ => Err(Fault::malformed()),
        }
    }
}
