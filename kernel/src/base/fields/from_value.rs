//! From a [`Value`] to the encoding of a type as it is today.
//!
//! This is where defaults, former names and ranges apply, and where unknown fields are set aside.

use std::fmt::Display;
use std::ops::RangeBounds;

use super::shape::At;
use super::to_value::default_of;
use super::{Choice, Encoder, Fault, Field, Fields, Foreign, Form, Range, Record, Shape, Value};
use crate::base::{Entity, listed, quoted};

/// A field that the type does not take from a file.
pub(crate) struct UnknownField<'a> {
    /// To the map that holds it, in today's names.
    pub(crate) path: Vec<String>,
    pub(crate) name: &'a str,
    pub(crate) value: &'a Value,
    /// The fields that the type does have there.
    pub(crate) known: Vec<String>,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Position(usize),
    Name(&'a str),
}

/// How values enter the world.
pub(crate) struct FromValue<'a> {
    /// In a scene null stands for the default even of an option, and run-time fields are not read.
    from_scene: bool,
    /// The path below which ranges hold, if they do anywhere.
    pub(crate) check_ranges_under: Option<&'a [String]>,
    entity_of: &'a dyn Fn(u64) -> Option<Entity>,
    pub(crate) unknown_fields: Vec<UnknownField<'a>>,
    /// The paths of the run-time-only fields that were given, in today's names.
    pub(crate) given_runtime: Vec<Vec<String>>,
    out: Encoder<'static>,
    /// Each step as it was written, with today's name if that is another.
    path: Vec<(Step<'a>, Option<String>)>,
    range: Option<Range>,
}

impl<'a> FromValue<'a> {
    /// The inverse of `ToValue::WHOLE`.
    pub(crate) fn whole() -> Self {
        Self { from_scene: false, check_ranges_under: None, ..Self::from_scene(&Entity::from_bits) }
    }

    pub(crate) fn from_scene(entity_of: &'a dyn Fn(u64) -> Option<Entity>) -> Self {
        let (unknown_fields, given_runtime, out, path, range) = Default::default();
        Self {
            from_scene: true,
            check_ranges_under: Some(&[]),
            entity_of,
            unknown_fields,
            given_runtime,
            out,
            path,
            range,
        }
    }

    pub(crate) fn encode(&mut self, shape: &Shape, value: &'a Value) -> Result<Vec<u8>, Fault> {
        self.any(At::root(shape), value)?;
        self.out.check()?;
        Ok(std::mem::take(&mut self.out.bytes))
    }

    fn path_today(&self) -> Vec<String> {
        let name = |(step, today): &(Step<'_>, Option<String>)| {
            today.clone().unwrap_or_else(|| step.to_string())
        };
        self.path.iter().map(name).collect()
    }

    fn refuse(&self, cause: impl Display) -> Fault {
        Fault::at(self.path.iter().map(|(step, _)| step.to_string()).collect(), cause)
    }

    fn expected(&self, what: impl Display, found: &Value) -> Fault {
        self.refuse(format_args!("expected {what}, found {}", found.summary()))
    }

    fn within(
        &mut self,
        (step, today): (Step<'a>, Option<String>),
        read: impl FnOnce(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.path.push((step, today));
        read(self)?;
        self.path.pop();
        Ok(())
    }

    /// Null gives the type's default.
    fn any(&mut self, at: At<'_>, value: &'a Value) -> Result<(), Fault> {
        match (at.shape, value) {
            (Shape::Bool, Value::Null) => false.encode(&mut self.out),
            (Shape::Bool, _) => value
                .truth()
                .ok_or_else(|| self.expected("true or false", value))?
                .encode(&mut self.out),
            (&Shape::Integer { signed, bytes }, _) => self.integer(signed, bytes, value)?,
            (Shape::F32 | Shape::F64, _) => self.real(matches!(at.shape, Shape::F32), value)?,
            (Shape::Text, Value::Null) => self.out.count(0),
            (Shape::Text, _) => {
                let text = value.spelling().ok_or_else(|| self.expected("text", value))?;
                self.out.counted(text.as_bytes());
            }
            (Shape::Entity, _) => self.entity(value)?.encode(&mut self.out),
            (Shape::Option(_), _) if is_none(value) => false.encode(&mut self.out),
            (Shape::Option(inner), _) => {
                true.encode(&mut self.out);
                let wrapped = value.as_single().filter(|&(name, _)| name == "Some");
                self.any(at.part(inner), wrapped.map_or(value, |(_, value)| value))?;
            }
            (&Shape::List { ref item, len }, _) => self.list(at.part(item), len, value)?,
            (Shape::Map(key, item), _) => self.map(at.part(key), at.part(item), value)?,
            (Shape::Record(record), _) => self.record(&at, record, value)?,
            (Shape::Enum(choice), _) => self.choice(&at, choice, value)?,
            (Shape::Any(foreign), _) => self.foreign(foreign, value)?,
            (Shape::Enclosing(_), _) => unreachable!("a derived shape encloses what it refers to"),
        }
        Ok(())
    }

    fn integer(&mut self, signed: bool, bytes: u8, value: &Value) -> Result<(), Fault> {
        let unused = 128 - 8 * u32::from(bytes);
        let (least, most) = match signed {
            true => (i128::MIN >> unused, (i128::MAX >> unused) as u128),
            false => (0, u128::MAX >> unused),
        };
        let mut bits = 0;
        if *value != Value::Null {
            let wrong =
                || self.expected(format_args!("a whole number from {least} to {most}"), value);
            let number = value.number().ok_or_else(wrong)?;
            let negative = || number.as_integer::<i128>().filter(|it| (least..0).contains(it));
            let positive = number.as_integer::<u128>().filter(|&it| it <= most);
            bits = positive.or_else(|| negative().map(|it| it as u128)).ok_or_else(wrong)?;
            self.check_range(number.as_f64(), self.range, value)?;
        }
        self.out.raw(&bits.to_le_bytes()[..bytes.into()]);
        Ok(())
    }

    fn real(&mut self, is_f32: bool, value: &Value) -> Result<(), Fault> {
        let mut real = 0.0;
        if *value != Value::Null {
            let number = value.number().ok_or_else(|| self.expected("a number", value))?;
            real = if is_f32 { number.as_f32().into() } else { number.as_f64() };
            if number.is_finite() && real.is_infinite() {
                return Err(
                    self.refuse(format_args!("{} is too large for its type", value.summary()))
                );
            }
            self.check_range(
                real,
                self.range.map(|it| if is_f32 { it.rounded_to_f32() } else { it }),
                value,
            )?;
        }
        if is_f32 {
            (real as f32).encode(&mut self.out)
        } else {
            real.encode(&mut self.out)
        }
        Ok(())
    }

    fn check_range(&self, number: f64, range: Option<Range>, value: &Value) -> Result<(), Fault> {
        let leads_here = |start: &[String]| {
            start.len() <= self.path.len()
                && start.iter().zip(&self.path).all(|(name, (step, _))| *name == step.to_string())
        };
        let is_broken = range.is_some_and(|it| !it.contains(&number))
            && self.check_ranges_under.is_some_and(leads_here);
        match self.range.filter(|_| is_broken) {
            Some(declared) => {
                Err(self.expected(format_args!("a number that is {declared}"), value))
            }
            None => Ok(()),
        }
    }

    fn entity(&self, value: &Value) -> Result<Entity, Fault> {
        if *value == Value::Null {
            return Ok(Entity::NOBODY);
        }
        let id = value.number().and_then(|number| number.as_integer());
        let id = id.ok_or_else(|| self.expected("an entity's id", value))?;
        let entity = (self.entity_of)(id).or((id == 0).then_some(Entity::NOBODY));
        entity.ok_or_else(|| self.refuse(format_args!("there is no entity {id}")))
    }

    fn items<I>(
        &mut self,
        items: impl ExactSizeIterator<Item = (Step<'a>, I)>,
        mut read: impl FnMut(&mut Self, I) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.out.count(items.len());
        for (step, item) in items {
            let start = self.out.bytes.len();
            self.within((step, None), |reader| read(reader, item))?;
            self.out.end_item(start);
        }
        Ok(())
    }

    fn list(&mut self, item: At<'_>, len: Option<usize>, value: &'a Value) -> Result<(), Fault> {
        let len = match (value, len) {
            (Value::Null, _) => len.unwrap_or(0),
            (Value::List(items), _) if len.is_none_or(|len| len == items.len()) => items.len(),
            (_, Some(len)) => return Err(self.expected(format_args!("a list of {len}"), value)),
            (_, None) => return Err(self.expected("a list", value)),
        };
        let items = (0..len).map(|at| (Step::Position(at), value.part(at)));
        self.items(items, |reader, value| reader.any(item, value))
    }

    fn map(&mut self, key: At<'_>, item: At<'_>, value: &'a Value) -> Result<(), Fault> {
        match value {
            Value::Null => self.out.count(0),
            Value::Map(entries) => {
                let entries = entries.iter().map(|(name, value)| (Step::Name(name), (name, value)));
                self.items(entries, |reader, (name, value)| {
                    let name = name.as_str().into();
                    let mut keys = FromValue {
                        from_scene: reader.from_scene,
                        ..FromValue::from_scene(reader.entity_of)
                    };
                    keys.any(key, &name).map_err(|fault| reader.refuse(fault))?;
                    reader.out.raw(&keys.out.bytes);
                    reader.any(item, value)
                })?;
            }
            Value::List(pairs) => {
                let pairs = pairs.iter().enumerate().map(|(at, pair)| (Step::Position(at), pair));
                self.items(pairs, |reader, pair| match pair {
                    Value::List(pair) if pair.len() == 2 => {
                        reader.within((Step::Position(0), None), |it| it.any(key, &pair[0]))?;
                        reader.within((Step::Position(1), None), |it| it.any(item, &pair[1]))
                    }
                    _ => Err(reader.expected("a key and a value", pair)),
                })?;
            }
            _ => return Err(self.expected("a map", value)),
        }
        Ok(())
    }

    fn record(&mut self, at: &At<'_>, record: &Record, value: &'a Value) -> Result<(), Fault> {
        let len = record.fields.len();
        let fits = |given| given == len || (given < len && record.form == Form::Tuple);
        match (record.form, value) {
            (Form::Transparent, _) => self.field(at, record, 0, Some(value)),
            (_, Value::Null) => (0..len).try_for_each(|field| self.field(at, record, field, None)),
            (_, Value::Map(entries)) => self.named_fields(at, record, entries),
            (Form::Tuple | Form::Vector, Value::List(items)) if fits(items.len()) => (0..len)
                .try_for_each(|field| {
                    self.within((Step::Position(field), None), |it| {
                        it.field(at, record, field, items.get(field))
                    })
                }),
            (Form::Named, _) if len == 0 => Err(self.expected("{}", value)),
            (Form::Named, _) => {
                let names = listed(record.fields.iter().map(|field| &*field.name));
                Err(self.expected(format_args!("a map with {names}"), value))
            }
            _ => Err(self.expected(format_args!("a list of {len}"), value)),
        }
    }

    fn named_fields(
        &mut self,
        at: &At<'_>,
        record: &Record,
        entries: &'a [(String, Value)],
    ) -> Result<(), Fault> {
        let mut taken = Vec::with_capacity(record.fields.len());
        for (position, field @ Field { name, former_names, .. }) in record.fields.iter().enumerate()
        {
            let mut names = [name.as_str()].into_iter().chain(former_names.iter().copied());
            let found = names.find_map(|name| entries.iter().position(|(given, _)| given == name));
            taken.extend(found.filter(|_| !(field.runtime && self.from_scene)));
            match found.map(|found| &entries[found]) {
                Some((given, value)) => {
                    let today = if record.form == Form::Named {
                        (given != name).then(|| name.clone())
                    } else {
                        Some(position.to_string())
                    };
                    self.within((Step::Name(given), today), |it| {
                        it.field(at, record, position, Some(value))
                    })?;
                }
                None => self.field(at, record, position, None).map_err(|fault| {
                    self.refuse(format_args!("`{name}` is missing, and {}", fault.cause()))
                })?,
            }
        }
        for (_, (name, value)) in entries.iter().enumerate().filter(|(at, _)| !taken.contains(at)) {
            let known: Vec<_> = record.fields.iter().map(|field| field.name.clone()).collect();
            if record.form != Form::Named {
                let known = listed(known.iter().map(String::as_str));
                return Err(
                    self.refuse(format_args!("there is no field {}, only {known}", quoted(name)))
                );
            }
            self.unknown_fields.push(UnknownField { path: self.path_today(), name, value, known });
        }
        Ok(())
    }

    fn field(
        &mut self,
        at: &At<'_>,
        record: &Record,
        position: usize,
        value: Option<&'a Value>,
    ) -> Result<(), Fault> {
        let field = &record.fields[position];
        let part = at.part(&field.shape);
        let value =
            value.filter(|&value| *value != Value::Null || (!self.from_scene && takes_null(part)));
        if field.runtime {
            let is_given = value.is_some() && !self.from_scene;
            is_given.encode(&mut self.out);
            if !is_given {
                return Ok(());
            }
            self.given_runtime.push(self.path_today());
        } else if value.is_none()
            && let Some(default) = default_of(at, record, position)?
        {
            self.out.raw(&default);
            return Ok(());
        }
        let outer = self.range;
        self.range = field.range.or(outer);
        self.any(part, value.unwrap_or(&Value::Null))?;
        self.range = outer;
        Ok(())
    }

    fn choice(&mut self, at: &At<'_>, choice: &Choice, value: &'a Value) -> Result<(), Fault> {
        let names = || listed(choice.variants.iter().map(|variant| &*variant.name));
        if *value == Value::Null {
            let default = choice.default.ok_or_else(|| {
                self.refuse(format_args!("it has no default; give one of {}", names()))
            })?;
            default(&mut self.out);
            return Ok(());
        }
        let wrong = || self.expected(format_args!("one of {}", names()), value);
        let unit = || Some((value.as_str()?, &Value::Null));
        let (given, fields) = value.as_single().or_else(unit).ok_or_else(wrong)?;
        let find = |is_it: &dyn Fn(&Record) -> bool| choice.variants.iter().position(is_it);
        let position = find(&|it| it.name == given)
            .or_else(|| find(&|it| it.former_names.contains(&given)))
            .or_else(|| find(&|it| it.name.eq_ignore_ascii_case(given.trim())))
            .ok_or_else(|| self.expected(format_args!("one of {}", names()), &given.into()))?;
        let variant = &choice.variants[position];
        self.out.count(position);
        self.within((Step::Name(given), Some(variant.name.clone())), |it| {
            it.record(at, variant, fields)
        })
    }

    fn foreign(&mut self, foreign: &Foreign, value: &Value) -> Result<(), Fault> {
        let given = if self.from_scene && is_none(value) { &Value::Null } else { value };
        match (foreign.check.map_or(Ok(()), |check| check(given)), foreign.default) {
            (Ok(()), _) => given.encode(&mut self.out),
            (Err(_), Some(default)) if *value == Value::Null => default(&mut self.out),
            (Err(fault), _) => return Err(self.refuse(fault)),
        }
        Ok(())
    }
}

impl Display for Step<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Position(position) => position.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

fn is_none(value: &Value) -> bool {
    matches!(value, Value::Null) || matches!(value.as_single(), Some(("None", Value::Null)))
}

/// Whether null is one of the type's own values.
fn takes_null(at: At<'_>) -> bool {
    match at.shape {
        Shape::Record(Record { form: Form::Transparent, fields, .. }) => {
            takes_null(at.part(&fields[0].shape))
        }
        shape => matches!(shape, Shape::Option(_) | Shape::Any(_)),
    }
}
