//! What a file holds and the program does not know: it is kept, and reported once.

use std::fmt;

use rustc_hash::FxHashSet;

use super::names;
use crate::base::fields::{Fields, UnknownField, Value};
use crate::base::{nearest, quoted, suggestion};
use crate::storage::TypeKind;

/// A component or a field in a file that the program does not know. It displays as a note for people.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unknown {
    /// The name of the component; in a checkpoint, also that of a resource or an event.
    pub component: String,
    /// The path to the field, if it is only the field that is unknown.
    pub field: Option<String>,
    /// The known name that is most like it, if any is.
    pub nearest: Option<String>,
    /// Where a scene first has it.
    pub line: Option<usize>,
    /// Whether it will be written back. Only a run-time-only field in a scene, and the events that
    /// waited in a checkpoint, are not.
    pub kept: bool,
    kind: TypeKind,
}

impl Unknown {
    /// Another program's component, which only has its name in common with a known one.
    pub(crate) fn namesake(name: &str, line: u32) -> Self {
        let (nearest, line) = (Some(name.into()), (line != 0).then_some(line as usize));
        Self {
            component: name.into(),
            field: None,
            nearest,
            line,
            kept: true,
            kind: TypeKind::Component,
        }
    }
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { component, field, kind, .. } = self;
        let fate = if self.kept { "kept as it is" } else { "left out" };
        match field {
            Some(field) if !self.kept && *kind == TypeKind::Component => {
                write!(f, "the field `{field}` of `{component}` is run-time only, and is {fate}")
            }
            Some(field) => {
                write!(f, "the field {} of `{component}` is unknown, and is {fate}", quoted(field))
            }
            None if self.nearest.as_ref() == Some(component) => {
                let name = quoted(component);
                return write!(
                    f,
                    "the {kind} {name} has fields, unlike this program's, and is {fate}"
                );
            }
            None => write!(f, "the {kind} {} is unknown, and is {fate}", quoted(component)),
        }?;
        f.write_str(&suggestion(self.nearest.as_deref()))
    }
}

/// An unknown component, or an unknown field of a known one.
#[derive(Clone, Debug, PartialEq, Fields)]
pub(crate) struct Kept {
    /// An unknown one's name ends with its version, as in a scene.
    pub(crate) component: String,
    /// Empty for a whole component.
    pub(crate) path: Vec<String>,
    pub(crate) value: Value,
    /// Then its references are this world's, and a later program can take it up again.
    pub(crate) from_checkpoint: bool,
}

impl Kept {
    /// Puts the kept fields of a component back into its value, wherever their map is still there.
    pub(crate) fn merge<'a>(
        all: impl IntoIterator<Item = &'a Self>,
        component: &str,
        whole: &mut Value,
    ) {
        for Self { path, value, .. } in all.into_iter().filter(|kept| kept.component == component) {
            if let Some((name, way)) = path.split_last()
                && let Some(Value::Map(entries)) = whole.follow(way.iter().map(String::as_str))
            {
                entries.push((name.clone(), value.clone()));
            }
        }
    }
}

/// How many unknown names get the line of a field, which takes a search through its map.
const MOST_LOCATED: usize = 1000;

/// Gathers each unknown name once.
#[derive(Default)]
pub(crate) struct Unknowns {
    pub(crate) found: Vec<Unknown>,
    seen: FxHashSet<(TypeKind, String, Option<String>)>,
}

impl Unknowns {
    pub(crate) fn note_type(&mut self, kind: TypeKind, name: &str, line: Option<usize>) {
        if self.seen.insert((kind, name.into(), None)) {
            let nearest = nearest(name, names(kind)).map(String::from);
            self.found.push(Unknown {
                component: name.into(),
                field: None,
                nearest,
                line,
                kept: kind != TypeKind::Event,
                kind,
            });
        }
    }

    /// Returns the field, if it is to be kept. `line` finds a path in the file.
    pub(crate) fn note_field(
        &mut self,
        (kind, name): (TypeKind, &str),
        field: UnknownField<'_>,
        line: impl FnOnce(&[String]) -> Option<usize>,
    ) -> Option<Kept> {
        let UnknownField { mut path, name: last, value, known } = field;
        // The same field in every item of a list is one finding.
        let general =
            path.iter().map(|step| if step.parse::<usize>().is_ok() { "*" } else { step });
        let field = general.chain([last]).collect::<Vec<_>>().join(".");
        let is_runtime = known.iter().any(|known| known == last);
        let kept = !is_runtime && kind != TypeKind::Event;
        path.push(last.into());
        if self.seen.insert((kind, name.into(), Some(field.clone()))) {
            let nearest = nearest(last, known.iter().map(String::as_str))
                .filter(|_| !is_runtime)
                .map(String::from);
            self.found.push(Unknown {
                component: name.into(),
                field: Some(field),
                nearest,
                line: (self.found.len() < MOST_LOCATED).then(|| line(&path)).flatten(),
                kept,
                kind,
            });
        }
        kept.then(|| Kept {
            component: name.into(),
            path,
            value: value.clone(),
            from_checkpoint: false,
        })
    }
}
