//! Refusing a system whose parameters conflict with each other.

use super::setup::{OWN_ROW, Use};
use super::{Mode, Place, Setup, SystemKind};
use crate::base::Result;

impl Setup<'_> {
    pub(super) fn check_uses(&self) -> Result<()> {
        for (position, first) in self.uses.iter().enumerate() {
            self.uses[..position].iter().try_for_each(|second| self.check(first, second))?;
        }
        if let SystemKind::Condition(_) = self.kind {
            let write = self.uses.iter().find(|it| it.claim.mode == Mode::Write);
            let write = write.map(|it| it.claim.describe(self.core));
            let commands = self.singletons.contains(&"Commands").then(|| "issues commands".into());
            if let Some(write) = write.or(commands) {
                return Err(
                    self.refuse(format!("{write}, but may only read; move that into a system"))
                );
            }
        }
        Ok(())
    }

    fn check(&self, a: &Use, b: &Use) -> Result<()> {
        let (writer, other) = if a.claim.mode == Mode::Write { (a, b) } else { (b, a) };
        if writer.claim.place != other.claim.place || writer.claim.mode != Mode::Write {
            return Ok(());
        }
        let Place::Column(component) = writer.claim.place else {
            let (first, second) =
                (writer.claim.describe(self.core), other.claim.describe(self.core));
            return Err(self.refuse(format!(
                "{first} through one parameter and {second} through another; keep the first"
            )));
        };
        let name = &self.core.storage.registry.component(component).name;
        Err(self.refuse(match (writer.row_set == other.row_set, writer.row_set) {
            (true, _) if other.watches => return Ok(()),
            (true, _) => format!(
                "borrows one entity's `{name}` twice, once mutably; keep the mutable borrow"
            ),
            _ if self.are_apart(writer, other) => return Ok(()),
            (_, OWN_ROW) => format!(
                "reads `{name}` of other entities while writing its own; \
                 read last step's copy, `Previous<{name}>`, or split it in two"
            ),
            _ => format!(
                "has two queries that can reach one entity's `{name}`, and one of them writes it; \
                 merge them, or keep them apart with `With` and `Without`"
            ),
        }))
    }

    /// Whether two uses, by different parameters, never reach one row.
    fn are_apart(&self, a: &Use, b: &Use) -> bool {
        let keeps_to_its_rows = |it: &Use| it.claim.rows.is_some() || it.watches;
        // In turn, every query leaves out the row whose turn it is.
        if self.kind == SystemKind::InTurn && a.row_set.min(b.row_set) == OWN_ROW {
            return keeps_to_its_rows(a) && keeps_to_its_rows(b);
        }
        let (a, b) = (&self.row_sets[a.row_set], &self.row_sets[b.row_set]);
        // Only a row system's writes reach the index of states in the middle of a call's borrows.
        let is_row_system = matches!(self.kind, SystemKind::Row | SystemKind::Handler);
        let changing = if is_row_system { self.states_written() } else { Vec::new() };
        let mut steady = self.core.storage.registry.ids().filter(|id| !changing.contains(id));
        let [first, second] = [a, b].map(|rows| rows.predicate());
        a.is_apart_from(b) || steady.any(|id| first.states_of(id) & second.states_of(id) == 0)
    }
}
