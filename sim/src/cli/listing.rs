//! What `throng models` says about a model.

use console::style;

use crate::io::numbers::grouped;
use crate::model::Model;

pub(super) fn describe<M: Model>() -> String {
    let steps = M::STEPS.map_or("until it is finished".into(), grouped);
    let mut rows = vec![("--entities".into(), grouped(M::ENTITIES)), ("--steps".into(), steps)];
    rows.extend(M::INPUT.map(|input| ("--input".into(), input.into())));
    for parameter in M::default().parameters() {
        rows.push((
            format!("--set {}={}", parameter.name, parameter.value()),
            parameter.about.into(),
        ));
        rows.push((String::new(), style(format!("({})", parameter.allowed())).dim().to_string()));
    }
    let metrics: Vec<_> = M::METRICS.iter().map(|metric| metric.name).collect();
    rows.push(("metrics".into(), metrics.join(", ")));

    let width = rows.iter().map(|(left, _)| left.len()).max().unwrap_or(0);
    let table: String =
        rows.iter().map(|(left, right)| format!("  {left:width$}  {right}\n")).collect();
    format!("{}: {}\n{table}", style(M::NAME).bold(), M::ABOUT)
}
