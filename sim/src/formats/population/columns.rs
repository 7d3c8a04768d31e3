//! What the names in a header mean, and so the cells below them.
//!
//! Case, spaces, underscores, dots and a unit in brackets make no difference. A name may leave out
//! words at its start, as `position x` for `AtomPosition.x`, if that fits only one field of the model.

use std::collections::BTreeMap;

use throng::__private::Cell;
use throng::{Key, Leaf, Number, Schema, Shape, Value};

use crate::io::numerals::Numerals;
use crate::io::sheet::{self, Row};
use crate::io::text::Remark;
use crate::io::words::quoted;

/// How R, SQL and spreadsheets write a missing number.
const MISSING: [&str; 6] = ["na", "n/a", "#n/a", "<na>", "null", "none"];

#[derive(Clone)]
pub(super) enum Meaning {
    Key,
    /// A component without fields, which a row has if its cell is true.
    Marker(String),
    /// The path to a field, starting with its component.
    Field(String, Shape),
    /// `Parent`, `Enabled`, or something unknown, which the scene keeps and reports.
    Other(String),
    /// A row number, a recording's `step`, or a field that is run-time only.
    Ignored,
}

impl Meaning {
    pub(super) fn is_number(&self) -> bool {
        matches!(
            self,
            Self::Field(_, Shape::Integer { .. } | Shape::F32 | Shape::F64 | Shape::Entity)
        )
    }

    /// What its cells set in a scene's item.
    pub(super) fn path(&self) -> Option<&str> {
        match self {
            Self::Marker(path) | Self::Field(path, _) | Self::Other(path) => Some(path),
            Self::Key | Self::Ignored => None,
        }
    }

    #[inline]
    pub(super) fn read<'a>(&self, cell: &'a str, numerals: Numerals) -> Result<Cell<'a>, String> {
        let is_digit = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_digit);
        let ends_in_digit = is_digit(cell.as_bytes().last());
        let trimmed =
            if ends_in_digit && is_digit(cell.as_bytes().first()) { cell } else { cell.trim() };
        let is_missing =
            !ends_in_digit && MISSING.iter().any(|word| trimmed.eq_ignore_ascii_case(word));
        Ok(match self {
            Self::Key | Self::Ignored => Cell::Empty,
            _ if trimmed.is_empty() => Cell::Empty,
            Self::Marker(_) if is_missing || !truth(trimmed)? => Cell::Empty,
            Self::Marker(_) => Cell::Other(Value::Map(Vec::new())),
            Self::Other(_) | Self::Field(_, Shape::Text) => Cell::Text(sheet::unguarded(cell)),
            Self::Field(_, Shape::Enum(choice))
                if is_missing
                    && choice.variants.iter().any(|it| it.name.eq_ignore_ascii_case(trimmed)) =>
            {
                Cell::Text(trimmed)
            }
            Self::Field(..) if is_missing => Cell::Empty,
            Self::Field(_, Shape::Bool) => Cell::Truth(truth(trimmed)?),
            Self::Field(_, Shape::F32 | Shape::F64) => Cell::Number(numerals.read(trimmed, false)?),
            // That is numpy's and MATLAB's missing number.
            _ if self.is_number() && trimmed.eq_ignore_ascii_case("nan") => Cell::Empty,
            _ if self.is_number() => Cell::Number(numerals.read(trimmed, true)?),
            _ if trimmed.starts_with(['[', '{']) => {
                Cell::Other(trimmed.parse::<Value>().map_err(|error| error.to_string())?)
            }
            Self::Field(_, Shape::Any(_)) if Number::parse(trimmed).is_some() => {
                Cell::Number(trimmed.into())
            }
            Self::Field(..) => Cell::Text(sheet::unguarded(trimmed)),
        })
    }

    /// Whether a cell below the header can be a unit, such as `m/s`, and whether it can be nothing else.
    pub(super) fn takes_as_unit(&self, cell: &str) -> (bool, bool) {
        let cell = cell.trim();
        let is_blank = cell.is_empty() || ["-", "–"].contains(&cell);
        let is_word = |number: &str| {
            number.parse::<f64>().is_err()
                && Number::parse(number).is_none()
                && (number.contains('/')
                    || !number.starts_with(|it: char| it.is_ascii_digit() || it == '-'))
        };
        match self.read(cell, Numerals::default()) {
            Ok(Cell::Number(number)) => (is_blank || is_word(&number), true),
            _ if matches!(self, Self::Key) => (is_blank || is_word(cell), false),
            _ if matches!(self, Self::Other(_) | Self::Ignored) => (true, false),
            Err(_) if !self.is_number() => (true, false),
            _ => (is_blank || cell.starts_with(['(', '[']), false),
        }
    }
}

/// Spreadsheets write these in their user's language.
fn truth(cell: &str) -> Result<bool, String> {
    let is_among = |words: &[&str]| words.iter().any(|word| cell.eq_ignore_ascii_case(word));
    if is_among(&["true", "t", "yes", "y", "x", "1", "1.0", "wahr", "vrai", "verdadero"]) {
        Ok(true)
    } else if is_among(&["false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"]) {
        Ok(false)
    } else {
        Err(format!("expected true or false, found {}", quoted(cell)))
    }
}

pub(super) struct KnownColumns {
    /// From the closest match to the loosest. Each maps a folded name to the columns that it fits.
    tiers: [BTreeMap<String, Vec<(String, Meaning)>>; 3],
}

impl KnownColumns {
    /// Hidden components and those of `others` are found only by their whole names, and last.
    pub(super) fn new(own: Vec<&'static Schema>, others: &[&'static Schema]) -> Self {
        let mut tiers: [BTreeMap<_, Vec<_>>; 3] = Default::default();
        for (name, meaning) in own.into_iter().filter(|it| !it.is_hidden()).flat_map(columns) {
            let words = words(&name);
            for start in 0..words.len() {
                let fitting = tiers[start.min(1)].entry(words[start..].concat()).or_default();
                fitting.push((name.clone(), meaning.clone()));
            }
        }
        for (name, meaning) in others.iter().copied().flat_map(columns) {
            tiers[2].entry(words(&name).concat()).or_default().push((name, meaning));
        }
        Self { tiers }
    }

    pub(super) fn knows(&self, name: &str) -> bool {
        !matches!(self.meaning(name), Ok(Meaning::Other(_) | Meaning::Ignored))
    }

    /// Whether the column counts a recording's steps.
    pub(super) fn is_step(&self, name: &str) -> bool {
        name == "step" || (folded(name) == "step" && self.fitting(name).is_empty())
    }

    /// What a name means if it is the first of the fields that it fits.
    pub(super) fn likely_meaning(&self, name: &str) -> Meaning {
        self.meaning(name).unwrap_or_else(|_| self.fitting(name)[0].1.clone())
    }

    pub(super) fn may_be_number(&self, name: &str) -> bool {
        let fitting = self.tiers.iter().flat_map(|tier| {
            let folded = folded(name);
            usual(&folded).into_iter().chain([folded]).filter_map(|it| tier.get(&it)).flatten()
        });
        fitting.into_iter().any(|(_, meaning)| meaning.is_number())
            || self.likely_meaning(name).is_number()
    }

    /// Says which columns were taken for a field whose name they do not spell out, or for another model's.
    pub(super) fn note_on_matches(&self, header: &Row, meanings: &[Meaning]) -> Option<Remark> {
        let is_loose = |name: &str, path: &str| {
            let (name, whole) = (folded(name), words(path).concat());
            let is_usual = usual(&name).is_some_and(|usual| whole.ends_with(&usual));
            let is_foreign =
                !self.tiers[0].contains_key(&whole) && self.tiers[2].contains_key(&whole);
            (name != whole && !is_usual) || (is_foreign && path != "Name")
        };
        let columns = header.cells.iter().map(str::trim).zip(meanings);
        let matches = columns.filter_map(|(name, meaning)| match meaning {
            Meaning::Marker(path) | Meaning::Field(path, _) if is_loose(name, path) => {
                Some(format!("{} as `{path}`", quoted(name)))
            }
            _ => None,
        });
        let matches = matches.collect::<Vec<_>>().join(", ");
        let note =
            format!("the columns were read so: {matches}; rename any that is something else");
        (!matches.is_empty()).then(|| Remark::on_line(header.line, note))
    }

    pub(super) fn interpret(&self, header: &Row) -> Result<Vec<Meaning>, Remark> {
        let refuse = |cause| Remark::on_line(header.line, cause);
        let mut seen = BTreeMap::new();
        let interpret = |name: &str| {
            let meaning = self.meaning(name).map_err(refuse)?;
            let target = match &meaning {
                Meaning::Key => "Key",
                Meaning::Marker(path) | Meaning::Field(path, _) | Meaning::Other(path) => path,
                Meaning::Ignored => return Ok(meaning),
            };
            match seen.insert(target.to_owned(), quoted(name)) {
                Some(first) => {
                    Err(refuse(format!("the columns {first} and {} are the same", quoted(name))))
                }
                None => Ok(meaning),
            }
        };
        header.cells.iter().map(str::trim).map(interpret).collect()
    }

    /// The columns of the closest tier that has any for the name.
    fn fitting(&self, name: &str) -> &[(String, Meaning)] {
        let folded = folded(name);
        let names = usual(&folded).into_iter().chain([folded.clone()]);
        let mut own =
            names.flat_map(|it| self.tiers[..2].iter().filter_map(move |tier| tier.get(&it)));
        own.next().or_else(|| self.tiers[2].get(&folded)).map_or(&[], Vec::as_slice)
    }

    fn meaning(&self, name: &str) -> Result<Meaning, String> {
        let fitting = Some(self.fitting(name)).filter(|it| !it.is_empty());
        let exact = fitting.into_iter().flatten().find(|(whole, _)| whole == name);
        Ok(match (&*folded(name), exact, fitting) {
            (_, Some((_, meaning)), _) => meaning.clone(),
            ("" | "unnamed0" | "indexlevel0", ..) => Meaning::Ignored,
            ("step", ..) if self.is_step(name) => Meaning::Ignored,
            ("entity" | "key", ..) | ("id", _, None) => Meaning::Key,
            (_, _, Some([(_, meaning)])) => meaning.clone(),
            (_, _, Some(several)) => {
                let names: Vec<_> = several.iter().map(|(whole, _)| &**whole).collect();
                return Err(format!(
                    "the column {} could be {}; name it so",
                    quoted(name),
                    names.join(" or ")
                ));
            }
            ("parent", ..) => Meaning::Field("Parent".into(), Shape::Entity),
            ("enabled", ..) => Meaning::Field("Enabled".into(), Shape::Bool),
            _ => match name.split_once('.') {
                // The scene knows former names, and says what is wrong with an unknown field.
                Some((component, _)) if Schema::named(component).is_ok() => {
                    Meaning::Field(name.into(), Shape::Text)
                }
                _ => Meaning::Other(name.into()),
            },
        })
    }
}

/// What a recording calls a field's column: `Position.x`, or `Age` for a component that is one value.
pub(crate) fn column_name(schema: &Schema, leaf: &Leaf) -> String {
    if leaf.path.is_empty() { schema.name().into() } else { [schema.name(), &leaf.path].join(".") }
}

/// A component's columns, named as in a recording.
fn columns(schema: &'static Schema) -> Vec<(String, Meaning)> {
    match schema.leaves() {
        _ if schema == Schema::of::<Key>() => Vec::new(),
        [] => vec![(schema.name().into(), Meaning::Marker(schema.name().into()))],
        leaves => (leaves.iter().map(|leaf| (column_name(schema, leaf), leaf)))
            .map(|(name, leaf)| match leaf.runtime {
                true => (name, Meaning::Ignored),
                false => (name.clone(), Meaning::Field(name, leaf.shape.clone())),
            })
            .collect(),
    }
}

/// A name in lower case, without its unit and without what is neither letter nor digit.
fn folded(name: &str) -> String {
    let bare = name.split_once(['(', '[']).filter(|(_, unit)| !unit.starts_with(char::is_numeric));
    words(bare.map_or(name, |(bare, _)| bare)).concat()
}

/// People write x for the position's, and vx for the velocity's.
fn usual(folded: &str) -> Option<String> {
    match folded {
        "x" | "y" | "z" => Some(format!("position{folded}")),
        "vx" | "vy" | "vz" => Some(format!("velocity{}", &folded[1..])),
        _ => None,
    }
}

/// `AtomPosition.x` is `atom`, `position` and `x`.
fn words(name: &str) -> Vec<String> {
    let (mut words, mut before) = (Vec::<String>::new(), ' ');
    for letter in name.chars() {
        if letter.is_alphanumeric() {
            let is_start =
                !before.is_alphanumeric() || (letter.is_uppercase() && before.is_lowercase());
            match words.last_mut().filter(|_| !is_start) {
                Some(word) => word.extend(letter.to_lowercase()),
                None => words.push(letter.to_lowercase().collect()),
            }
        }
        before = letter;
    }
    words
}
