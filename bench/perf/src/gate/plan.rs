//! How the schedule's plan has changed, in sentences.

use indexmap::IndexMap;

use crate::sample::{Pass, PlannedSystem};

struct Place<'a> {
    pass: &'a Pass,
    /// Among the pass's systems.
    position: usize,
}

impl<'a> Place<'a> {
    fn system(&self) -> &'a PlannedSystem {
        &self.pass.systems[self.position]
    }

    fn shares_pass(&self, other: &Self) -> bool {
        std::ptr::eq(self.pass, other.pass)
    }

    fn shares_wave(&self, other: &Self) -> bool {
        (self.pass.stage, self.pass.wave) == (other.pass.stage, other.pass.wave)
    }
}

type Places<'a> = IndexMap<&'a str, Place<'a>>;

fn places(plan: &[Pass]) -> Places<'_> {
    let each = plan
        .iter()
        .flat_map(|pass| (0..pass.systems.len()).map(move |position| Place { pass, position }));
    each.map(|place| (&*place.system().name, place)).collect()
}

/// Empty unless both sides have a plan.
pub(super) fn changes(base: &[Pass], head: &[Pass]) -> Vec<String> {
    if base.is_empty() || head.is_empty() {
        return Vec::new();
    }
    let (base, head) = (places(base), places(head));
    let mut sentences = Vec::new();
    for [earlier, later] in neighbours(&base, &head) {
        let [was, is] = [&base, &head].map(|plan| [&plan[earlier], &plan[later]]);
        let say = |what: &str, reason: Option<&String>| {
            let reason = reason.map(|reason| format!(": {}", explain(reason, later, &base, &head)));
            format!("`{later}` {what} `{earlier}`{}", reason.unwrap_or_default())
        };
        if was[0].shares_pass(was[1]) && !is[0].shares_pass(is[1]) {
            sentences.push(match is[0].pass.stage == is[1].pass.stage {
                true => say("is no longer fused with", is[1].pass.not_fused.as_ref()),
                false => say("is no longer fused with", None) + ": they are in different stages",
            });
        } else if was[0].shares_wave(was[1]) && !is[0].shares_wave(is[1]) {
            let last = is.iter().max_by_key(|place| (place.pass.stage, place.pass.wave));
            sentences
                .push(say("no longer runs beside", last.and_then(|it| it.pass.waits.as_ref())));
        }
    }
    for [earlier, later] in neighbours(&head, &base) {
        if head[earlier].shares_pass(&head[later]) && !base[earlier].shares_pass(&base[later]) {
            sentences.push(format!("`{later}` is now fused with `{earlier}`"));
        }
    }
    sentences.extend(only_in(&head, &base).map(|name| format!("`{name}` is new")));
    sentences.extend(only_in(&base, &head).map(|name| format!("`{name}` is gone")));
    sentences
}

/// The systems that follow each other in `plan`, among those that `other` has too.
fn neighbours<'a>(plan: &Places<'a>, other: &Places) -> Vec<[&'a str; 2]> {
    let common: Vec<_> = plan.keys().copied().filter(|name| other.contains_key(name)).collect();
    common.array_windows().copied().collect()
}

fn only_in<'a>(plan: &Places<'a>, other: &Places) -> impl Iterator<Item = &'a str> {
    plan.keys().copied().filter(|name| !other.contains_key(name))
}

/// The kernel's reason, with "now" at each access that the base lacked.
fn explain(reason: &str, subject: &str, base: &Places, head: &Places) -> String {
    let clauses = reason.split(", and ").map(|clause| {
        let claim = clause.strip_prefix('`').and_then(|rest| rest.split_once("` "));
        let has = |plan: &Places, name, access| {
            plan.get(name).is_some_and(|place| place.system().access.iter().any(|it| it == access))
        };
        match claim.filter(|&(name, access)| has(head, name, access) && !has(base, name, access)) {
            Some((name, access)) if name == subject => format!("it now {access}"),
            Some((name, access)) => format!("`{name}` now {access}"),
            None => clause.into(),
        }
    });
    clauses.collect::<Vec<_>>().join(", and ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pass(wave: u64, systems: &[(&str, &[&str])], reason: Option<&str>) -> Pass {
        let systems = systems.iter().map(|&(name, access)| PlannedSystem {
            name: name.into(),
            access: access.iter().map(|&it| it.into()).collect(),
        });
        let reason = reason.map(String::from);
        Pass {
            stage: 1,
            wave,
            systems: systems.collect(),
            not_fused: reason.clone(),
            waits: reason,
        }
    }

    const INTEGRATE: (&str, &[&str]) = ("integrate", &["writes `Wind`"]);

    #[test]
    fn lost_fusion_names_the_new_access() {
        let fused = [pass(1, &[INTEGRATE, ("drag", &[])], None)];
        let reason = "`drag` reads `Wind`, and `integrate` writes `Wind`";
        let apart =
            [pass(1, &[INTEGRATE], None), pass(2, &[("drag", &["reads `Wind`"])], Some(reason))];
        assert_eq!(
            changes(&fused, &apart),
            [
                "`drag` is no longer fused with `integrate`: it now reads `Wind`, and `integrate` writes `Wind`"
            ]
        );
        assert_eq!(changes(&apart, &fused), ["`drag` is now fused with `integrate`"]);
        assert!(changes(&apart, &apart).is_empty() && changes(&apart, &[]).is_empty());
    }

    #[test]
    fn new_system_in_a_pass_breaks_no_fusion() {
        let base = [pass(1, &[INTEGRATE, ("old", &[]), ("drag", &[])], None)];
        let head = [pass(1, &[INTEGRATE, ("spin", &[]), ("drag", &[])], None)];
        assert_eq!(changes(&base, &head), ["`spin` is new", "`old` is gone"]);
    }

    #[test]
    fn lost_overlap_is_explained() {
        let plan =
            |wave, reason| [pass(1, &[INTEGRATE], None), pass(wave, &[("log", &[])], reason)];
        assert_eq!(
            changes(&plan(1, None), &plan(2, Some("`log` is ordered after `integrate`"))),
            ["`log` no longer runs beside `integrate`: `log` is ordered after `integrate`"]
        );
    }
}
