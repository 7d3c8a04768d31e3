//! What a sweep can vary, by name: a model's parameters, `entities` and `steps`.

use crate::cli::arguments::count;
use crate::io::words::{quoted, unknown};
use crate::io::{Error, Result};
use crate::model::{AnyModel, ModelType, Options, ParameterValue};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Whole,
    Real,
    Switch,
    Other,
}

pub(super) fn names(model_type: &ModelType) -> Vec<&'static str> {
    let own = Vec::from_iter(model_type.default_model().parameters().iter().map(|it| it.name));
    let options = ["entities", "steps"].into_iter().filter(|option| !own.contains(option));
    own.iter().copied().chain(options).collect()
}

/// Whether `name` is that of a parameter, and not of an option.
pub(super) fn is_parameter(model_type: &ModelType, name: &str) -> bool {
    model_type.default_model().parameters().iter().any(|it| it.name == name)
}

pub(super) fn kind(model_type: &ModelType, name: &str) -> Kind {
    let mut model = model_type.default_model();
    match model.parameters().iter().find(|it| it.name == name).map(|it| it.kind()) {
        None | Some(u64::KIND) => Kind::Whole,
        Some(f64::KIND) => Kind::Real,
        Some(bool::KIND) => Kind::Switch,
        Some(_) => Kind::Other,
    }
}

/// One spelling for each value, so that `0.50` finds the row of `0.5`.
pub(super) fn canonical(model_type: &ModelType, name: &str, value: &str) -> Result<String> {
    assign(&mut *model_type.default_model(), &mut Options::default(), name, value)
}

/// Sets a parameter or an option, and returns its value as it is shown.
pub(super) fn assign(
    model: &mut dyn AnyModel,
    options: &mut Options,
    name: &str,
    text: &str,
) -> Result<String> {
    let index = model.parameters().iter().position(|parameter| parameter.name == name);
    let option = match (index, name) {
        (Some(index), _) => {
            return model.set(name, text).map(|()| model.parameters()[index].value());
        }
        (None, "entities") => &mut options.entities,
        (None, "steps") => &mut options.steps,
        (None, _) => return Err(Error::Usage(not_known(&model.model_type(), name))),
    };
    let number =
        count(text).map_err(|cause| Error::Usage(format!("{cause}, not {}", quoted(text))));
    Ok(option.insert(number?).to_string())
}

/// Why `name` cannot be varied.
pub(super) fn not_known(model_type: &ModelType, name: &str) -> String {
    match name {
        "seed" => "--replicates varies the seed".into(),
        _ => unknown("parameter", name, &names(model_type)),
    }
}
