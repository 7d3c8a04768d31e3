//! What `throng models` says about a model.

use console::style;
use throng_common::numbers::grouped;

use crate::model::ModelType;

pub(super) fn describe(model_type: &ModelType) -> String {
    let steps = model_type.steps.map_or("until it is finished".into(), grouped);
    let mut rows =
        vec![("--entities".into(), grouped(model_type.entities)), ("--steps".into(), steps)];
    rows.extend(model_type.input.map(|input| ("--input".into(), input.into())));
    for parameter in model_type.default_model().parameters() {
        rows.push((
            format!("--set {}={}", parameter.name, parameter.value()),
            parameter.about.into(),
        ));
        let timing = if parameter.is_changeable { "; it can change during a run" } else { "" };
        let allowed = format!("({}{timing})", parameter.allowed());
        rows.push((String::new(), style(allowed).dim().to_string()));
    }
    rows.push(("metrics".into(), model_type.metric_names().join(", ")));

    let width = rows.iter().map(|(left, _)| left.len()).max().unwrap_or(0);
    let table: String =
        rows.iter().map(|(left, right)| format!("  {left:width$}  {right}\n")).collect();
    format!("{}: {}\n{table}", style(model_type.name).bold(), model_type.about)
}
