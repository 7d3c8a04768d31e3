//! What a comparison measures, how long it may take, and what fails it.

use std::time::Duration;

use super::report::name;
use crate::arguments::Gate;
use crate::suite::{DifferentWork, Limits, Measure, Settings, Threshold};

/// The chance that any interval of a call's verdicts misses the truth.
const RISK: f64 = 0.01;

#[derive(Clone)]
pub(super) struct Rules {
    pub(super) measure: Measure,
    pub(super) budget: Duration,
    /// In percent.
    pub(super) threshold: f64,
    pub(super) limits: Limits,
    /// Those of them that the head or the call asks for. A mistake in another is the base's.
    pub(super) own_limits: Vec<String>,
    pub(super) must_do_same_work: bool,
    /// The chance that this comparison's interval misses the truth.
    pub(super) risk: f64,
}

impl Rules {
    /// The `comparisons` of one call share the risk, after Bonferroni.
    pub(super) fn new(settings: &Settings, comparisons: usize) -> Self {
        let measure = settings.measure.unwrap_or_default();
        Self {
            measure,
            budget: settings.budget.unwrap_or_default().0,
            threshold: settings.threshold.unwrap_or(measure.usual_threshold()).0,
            limits: settings.limits.clone(),
            own_limits: settings.limits.keys().cloned().collect(),
            must_do_same_work: settings.different_work == Some(DifferentWork::Fail),
            risk: RISK / comparisons as f64,
        }
    }

    /// The rules for a workload that both revisions have, and a sentence on each of the head's edits that does
    /// not count yet. A change may make its own check stricter, but not laxer.
    pub(super) fn agreed(
        call: &Gate,
        [base, head]: [&Settings; 2],
        comparisons: usize,
    ) -> (Self, Vec<String>) {
        let [base, mut rules] =
            [base, head].map(|it| Self::new(&call.settings().or(it), comparisons));
        let mut edits = Vec::new();
        if rules.measure != base.measure {
            (rules.measure, rules.threshold) = (base.measure, base.threshold);
            edits.push("has another `measure`".into());
        }
        if rules.threshold > base.threshold {
            edits
                .push(format!("raises `threshold` from {} to {}", base.threshold, rules.threshold));
            rules.threshold = base.threshold;
        }
        if rules.budget < base.budget {
            let [from, to] = [base.budget, rules.budget].map(|it| it.as_secs_f64());
            edits.push(format!("lowers `budget` from {from} to {to}"));
            rules.budget = base.budget;
        }
        if base.must_do_same_work && !rules.must_do_same_work {
            edits.push("allows different work".into());
            rules.must_do_same_work = true;
        }
        for (figure, Threshold(limit)) in base.limits {
            let edit = match rules.limits.get(&figure) {
                Some(&Threshold(new)) if new <= limit => continue,
                Some(Threshold(new)) => {
                    format!("raises the limit on {} from {limit} to {new}", name(&figure))
                }
                None => format!("drops the limit on {}", name(&figure)),
            };
            edits.push(edit);
            rules.limits.insert(figure, Threshold(limit));
        }
        let sentence = |edit| {
            format!("The working tree's suite {edit}. The base's setting holds for this check.")
        };
        (rules, edits.into_iter().map(sentence).collect())
    }
}
