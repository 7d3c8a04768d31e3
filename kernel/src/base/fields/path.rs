//! Paths into a type. A vector's value is a list, yet people call its parts `x`, `y` and `z`.

use super::shape::At;
use super::{Field, Form, Record, Shape};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spelling {
    /// As the type has them.
    Names,
    /// As its value has them.
    Positions,
}

impl Shape {
    /// Spells a path of either kind in one way. What leads nowhere stays as it is.
    pub(crate) fn respell(&self, path: &[String], spelling: Spelling) -> Vec<String> {
        let mut respelled = path.to_vec();
        walk(At::root(self), path, &mut |left, record, position| {
            if record.form == Form::Vector {
                let names = spelling == Spelling::Names;
                respelled[path.len() - left] =
                    if names { record.fields[position].name.clone() } else { position.to_string() };
            }
        });
        respelled
    }

    /// Whether a path passes through a field that is run-time only.
    pub(crate) fn is_runtime_at(&self, path: &[String]) -> bool {
        let mut runtime = false;
        walk(At::root(self), path, &mut |_, record, position| {
            runtime |= record.fields[position].runtime
        });
        runtime
    }
}

/// Visits each field on the way, with how many steps are left before it.
fn walk(at: At<'_>, path: &[String], visit: &mut dyn FnMut(usize, &Record, usize)) -> Option<()> {
    let (step, rest) = path.split_first()?;
    let (record, path) = match at.shape {
        Shape::Option(inner) => return walk(at.part(inner), path, visit),
        Shape::List { item, .. } | Shape::Map(_, item) => return walk(at.part(item), rest, visit),
        Shape::Record(record) => (record, path),
        Shape::Enum(choice) => {
            (choice.variants.iter().find(|variant| variant.name == *step)?, rest)
        }
        _ => return None,
    };
    let (position, rest) = match record.form {
        Form::Transparent => (0, path),
        _ => {
            let (step, rest) = path.split_first()?;
            let named = record.fields.iter().position(|Field { name, .. }| name == step);
            (named.or_else(|| step.parse().ok())?, rest)
        }
    };
    let field = record.fields.get(position)?;
    visit(path.len(), record, position);
    walk(at.part(&field.shape), rest, visit)
}
