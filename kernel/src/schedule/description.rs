//! A schedule's layout in words, for people and for tools.

use std::fmt;
use std::sync::Arc;

use super::node::{Body, FIRST_STAGE, Node, UPDATE_STAGE};
use super::plan::{Layout, MOST_FUSED, Obstacle};
use crate::access::{Claim, Core};

/// How a schedule runs on a world, to be printed. See [`Schedule::plan`](crate::Schedule::plan).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// By stage and wave.
    passes: Vec<PlannedPass>,
    stage_names: Vec<Option<String>>,
}

/// Row systems that share a sweep over memory, or one system by itself.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlannedPass {
    /// Its stage, from 1.
    pub stage: usize,
    /// Its wave within the stage, from 1: one more than the last of the passes that it waits for. It
    /// starts as soon as those have ended, so the passes of a wave can run side by side.
    pub wave: usize,
    /// Its systems, in order.
    pub systems: Vec<PlannedSystem>,
    /// Why its first system is not fused with the row system before it.
    pub not_fused: Option<String>,
    /// Why it is in no earlier wave.
    pub waits: Option<String>,
    /// What kind of systems it holds.
    pub kind: PassKind,
}

/// What a [`PlannedPass`] holds. It displays as its name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PassKind {
    /// One row system or handler.
    Row,
    /// Several of those.
    Fused,
    /// A general system.
    General,
    /// An exclusive system.
    Exclusive,
    /// A system whose entities take turns.
    InTurn,
}

impl fmt::Display for PassKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["row", "fused", "general", "exclusive", "in turn"][*self as usize])
    }
}

/// A system in a [`PlannedPass`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlannedSystem {
    /// Its name.
    pub name: String,
    /// What it touches, in the words of the pass's reasons: ``writes `Position` ``.
    pub access: Vec<String>,
}

impl Plan {
    /// The passes, by stage and wave.
    pub fn passes(&self) -> &[PlannedPass] {
        &self.passes
    }

    /// The name of a [stage](PlannedPass::stage), if it has one.
    pub fn stage_name(&self, stage: usize) -> Option<&str> {
        self.stage_names.get(stage.checked_sub(1)?)?.as_deref()
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (stage, name) in self.passes.chunk_by(|a, b| a.stage == b.stage).zip(&self.stage_names)
        {
            match name {
                Some(name) => writeln!(f, "stage {}: {name}", stage[0].stage)?,
                None => writeln!(f, "stage {}", stage[0].stage)?,
            }
            for wave in stage.chunk_by(|a, b| a.wave == b.wave) {
                let overlap = if wave.len() > 1 { ", side by side" } else { "" };
                writeln!(f, "  wave {}{overlap}", wave[0].wave)?;
                wave.iter().try_for_each(|pass| pass.write(f))?;
            }
        }
        Ok(())
    }
}

impl PlannedPass {
    fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.systems.iter().map(|system| &*system.name).collect();
        let kind =
            if self.kind == PassKind::Row { String::new() } else { format!(" ({})", self.kind) };
        writeln!(f, "    {}{kind}", names.join(" + "))?;
        self.not_fused.iter().try_for_each(|reason| writeln!(f, "      not fused: {reason}"))?;
        self.waits.iter().try_for_each(|reason| writeln!(f, "      waits: {reason}"))
    }
}

impl Layout {
    pub(super) fn describe(&self, nodes: &[Node], stage_names: &[Arc<str>], core: &Core) -> Plan {
        let mut names = vec![""; nodes.len()];
        nodes.iter().for_each(|node| names[node.sequence] = &node.name);
        let mut plan = Plan { passes: Vec::new(), stage_names: Vec::new() };
        for (stage_number, stage) in (1..).zip(&self.stages) {
            plan.stage_names.push(match nodes[stage.passes[0].nodes.start].stage {
                UPDATE_STAGE => Some("update".into()),
                FIRST_STAGE => None,
                written => Some(stage_names[written - FIRST_STAGE - 1].to_string()),
            });
            plan.passes.extend(stage.passes.iter().map(|pass| {
                let members = &nodes[pass.nodes.clone()];
                PlannedPass {
                    stage: stage_number,
                    wave: pass.wave + 1,
                    systems: members.iter().map(|node| planned_system(node, core)).collect(),
                    not_fused: pass.not_fused.map(|it| explain(it, &names, core)),
                    waits: pass.waits.map(|it| explain(it, &names, core)),
                    kind: kind(members),
                }
            }));
        }
        plan
    }
}

fn planned_system(node: &Node, core: &Core) -> PlannedSystem {
    let mut access: Vec<_> = node.access.claims.iter().map(|claim| claim.describe(core)).collect();
    access.sort_unstable();
    access.dedup();
    PlannedSystem { name: node.name.to_string(), access }
}

/// `names` are by `sequence`.
fn explain(obstacle: Obstacle, names: &[&str], core: &Core) -> String {
    let say = |(sequence, claim): (usize, Claim)| {
        format!("`{}` {}", names[sequence], claim.describe(core))
    };
    match obstacle {
        Obstacle::Conflict { earlier, later } => format!("{}, and {}", say(later), say(earlier)),
        Obstacle::Ordered { earlier, later } => {
            format!("`{}` is ordered after `{}`", names[later], names[earlier])
        }
        Obstacle::Between(sequence) => format!("`{}` stands between", names[sequence]),
        Obstacle::Bubbles(sequence) => {
            format!("`{}` handles an event that bubbles", names[sequence])
        }
        Obstacle::Full => format!("a pass holds at most {MOST_FUSED} systems"),
        Obstacle::FusionOff => "fusion is off".into(),
    }
}

fn kind(members: &[Node]) -> PassKind {
    match members {
        [Node { body: Body::General(_), .. }] => PassKind::General,
        [Node { body: Body::Exclusive(_), .. }] => PassKind::Exclusive,
        [Node { body: Body::InTurn(_), .. }] => PassKind::InTurn,
        [_] => PassKind::Row,
        _ => PassKind::Fused,
    }
}
