//! What the names in a header mean.
//!
//! Case, spaces, underscores, dots and a unit in brackets make no difference. A name may leave out
//! words at its start, as `position x` for `AtomPosition.x`, if that fits only one field of the model.

use std::collections::BTreeMap;

use throng::{Key, Leaf, Schema, Shape};

use crate::io::sheet::Row;
use crate::io::text::Remark;
use crate::io::words::quoted;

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

    fn meaning(&self, name: &str) -> Result<Meaning, String> {
        let bare =
            name.split_once(['(', '[']).filter(|(_, unit)| !unit.starts_with(char::is_numeric));
        let folded = words(bare.map_or(name, |(bare, _)| bare)).concat();
        // People write x for the position's, and vx for the velocity's.
        let usual = match &*folded {
            "x" | "y" | "z" => format!("position{folded}"),
            "vx" | "vy" | "vz" => format!("velocity{}", &folded[1..]),
            _ => folded.clone(),
        };
        let fitting = [&usual, &folded]
            .into_iter()
            .flat_map(|it| self.tiers[..2].iter().map(move |tier| tier.get(it)));
        let fitting = fitting.flatten().next().or_else(|| self.tiers[2].get(&folded));
        let exact = fitting.into_iter().flatten().find(|(whole, _)| whole == name);
        Ok(match (&*folded, exact, fitting.map(Vec::as_slice)) {
            (_, Some((_, meaning)), _) => meaning.clone(),
            ("" | "unnamed0", ..) => Meaning::Ignored,
            ("step", ..) if name == "step" => Meaning::Ignored,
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
