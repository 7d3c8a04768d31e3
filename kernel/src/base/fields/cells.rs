//! From the cells of a table's row straight to a type's encoding, with no [`Value`] in between.
//!
//! Invariant: a [`Layout`] writes the bytes that `FromValue` makes of the same cells, or declines. So
//! whatever is rare or wrong is left to that, which alone has the messages.

use std::borrow::Cow;
use std::ops::RangeBounds;

use super::shape::At;
use super::to_value::default_of;
use super::{Choice, Encoder, Fields, Form, FromValue, Number, Range, Record, Shape, Value};

/// What a table has for one leaf of one entity.
#[derive(Debug)]
pub enum Cell<'a> {
    /// Nothing.
    Empty,
    /// True or false.
    Truth(bool),
    /// What should be a number, with a decimal point and no groups of digits.
    Number(Cow<'a, str>),
    /// Text, or a variant's name.
    Text(&'a str),
    /// Anything else.
    Other(Value),
}

impl Cell<'_> {
    /// Whether it is [`Cell::Empty`].
    #[inline]
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Empty)
    }

    /// As a scene would have it. What is no number stays text, to be taken as `NaN` or refused.
    pub fn to_value(&self) -> Value {
        match self {
            Self::Empty => Value::Null,
            Self::Truth(truth) => Value::Bool(*truth),
            Self::Number(text) => {
                Number::parse(text).map_or_else(|| (**text).into(), Value::Number)
            }
            Self::Text(text) => (*text).into(),
            Self::Other(value) => value.clone(),
        }
    }
}

/// Where each part of a type's encoding comes from.
pub(crate) struct Layout(Vec<Part>);

enum Part {
    /// Whether an option or a run-time field has a value.
    Flag(bool),
    Leaf {
        column: usize,
        shape: Shape,
        range: Option<Range>,
    },
    /// It is its `default` if all its `columns` are empty.
    Field {
        columns: Vec<usize>,
        default: Option<Vec<u8>>,
        given: Layout,
    },
}

impl Layout {
    /// `column_of` finds the column of a leaf's path.
    pub(crate) fn new(shape: &Shape, column_of: &dyn Fn(&str) -> Option<usize>) -> Self {
        Self::of(shape, At::root(shape), "", None, column_of)
    }

    /// `shape` is as it was declared, and `at` what it stands for.
    fn of(
        shape: &Shape,
        at: At<'_>,
        path: &str,
        range: Option<Range>,
        column_of: &dyn Fn(&str) -> Option<usize>,
    ) -> Self {
        let field = |record: &Record, position: usize| {
            let field = &record.fields[position];
            if field.runtime {
                return Part::Flag(false);
            }
            let (path, part) = (record.path_to(field, path), at.part(&field.shape));
            let given = Self::of(&field.shape, part, &path, field.range.or(range), column_of);
            let of_type = || FromValue::from_scene(&|_| None).encode(part.shape, &Value::Null).ok();
            let default = default_of(&at, record, position).ok().and_then(|it| it.or_else(of_type));
            Part::Field { columns: given.columns(), default, given }
        };
        Self(match shape {
            Shape::Option(inner) => {
                let inner = Self::of(inner, at.part(inner), path, range, column_of);
                [Part::Flag(true)].into_iter().chain(inner.0).collect()
            }
            Shape::Record(record) => (0..record.fields.len()).map(|it| field(record, it)).collect(),
            _ => {
                let range = range
                    .map(|it| if matches!(shape, Shape::F32) { it.rounded_to_f32() } else { it });
                Vec::from_iter(column_of(path).map(|column| Part::Leaf {
                    column,
                    shape: shape.clone(),
                    range,
                }))
            }
        })
    }

    fn columns(&self) -> Vec<usize> {
        let of = |part: &Part| match part {
            Part::Flag(_) => Vec::new(),
            Part::Leaf { column, .. } => vec![*column],
            Part::Field { columns, .. } => columns.clone(),
        };
        self.0.iter().flat_map(of).collect()
    }

    /// Appends the value of a row in which some cell of the type is not empty, unless it declines.
    pub(crate) fn encode(&self, cells: &[Cell<'_>], out: &mut Encoder<'_>) -> Option<()> {
        for part in &self.0 {
            match part {
                Part::Flag(flag) => flag.encode(out),
                Part::Leaf { column, shape, range } => leaf(&cells[*column], shape, *range, out)?,
                Part::Field { columns, default, given } => {
                    match columns.iter().all(|&column| cells[column].is_empty()) {
                        true => out.raw(default.as_ref()?),
                        false => given.encode(cells, out)?,
                    }
                }
            }
        }
        Some(())
    }
}

impl Record {
    /// The path of a leaf in `field`, if `outer` is the record's own.
    pub(super) fn path_to(&self, field: &super::Field, outer: &str) -> String {
        match self.form {
            Form::Transparent => outer.into(),
            _ if outer.is_empty() => field.name.clone(),
            _ => format!("{outer}.{}", field.name),
        }
    }
}

fn leaf(cell: &Cell<'_>, shape: &Shape, range: Option<Range>, out: &mut Encoder<'_>) -> Option<()> {
    let is_allowed =
        |number: f64| number.is_finite() && range.is_none_or(|it| it.contains(&number));
    match (shape, cell) {
        (Shape::Bool, Cell::Truth(truth)) => truth.encode(out),
        (&Shape::Integer { signed, bytes: bytes @ ..=8 }, Cell::Number(text)) => {
            // pandas writes whole numbers so if the column has a gap.
            let short = text.strip_suffix(".0").filter(|digits| digits.len() < 16);
            let whole: i128 = short.unwrap_or(text).parse().ok()?;
            let bits = 8 * u32::from(bytes) - u32::from(signed);
            let fits = whole >> bits == 0 || (signed && whole >> bits == -1);
            (fits && (range.is_none() || is_allowed(whole as f64))).then_some(())?;
            out.raw(&whole.to_le_bytes()[..bytes.into()]);
        }
        (Shape::F32, Cell::Number(text)) => {
            text.parse::<f32>().ok().filter(|&it| is_allowed(it.into()))?.encode(out)
        }
        (Shape::F64, Cell::Number(text)) => {
            text.parse::<f64>().ok().filter(|&it| is_allowed(it))?.encode(out)
        }
        (Shape::Text, Cell::Text(text)) => out.counted(text.as_bytes()),
        (Shape::Enum(choice), Cell::Text(name)) => out.count(unit_variant(choice, name)?),
        _ => return None,
    }
    Some(())
}

fn unit_variant(choice: &Choice, name: &str) -> Option<usize> {
    let find = |is_it: &dyn Fn(&Record) -> bool| choice.variants.iter().position(is_it);
    find(&|it| it.name == name)
        .or_else(|| find(&|it| it.former_names.contains(&name)))
        .or_else(|| find(&|it| it.name.eq_ignore_ascii_case(name)))
        .filter(|&position| choice.variants[position].fields.is_empty())
}
