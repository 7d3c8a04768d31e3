//! Components that require others.
//!
//! Invariant: a table that has a component has all that it requires, so only an edit's new components
//! can be missing any.
#![allow(unsafe_code)]

use super::registry::{ComponentId, Registry};
use super::table::Table;
use crate::fields::Values;
use crate::schema::Declaration;
use crate::{Component, Error, Result};

/// A component type that another requires, as a value.
#[derive(Clone, Copy)]
pub struct Requirement {
    /// A function, so that components can require each other and be told so.
    declaration: fn() -> &'static Declaration,
    defaults: fn(usize) -> Box<dyn Values>,
    /// Writes this many defaults. If one panics, those before it leak.
    write_defaults: unsafe fn(*mut u8, usize),
}

impl Requirement {
    /// The type `C`.
    pub const fn of<C: Component + Default>() -> Self {
        unsafe fn write_defaults<C: Default>(first: *mut u8, count: usize) {
            // SAFETY: the caller has `count` vacant cells of `C` from `first` on.
            (0..count).for_each(|cell| unsafe { first.cast::<C>().add(cell).write(C::default()) });
        }
        Self {
            declaration: || const { &Declaration::component::<C>() },
            defaults: |count| Box::new(Vec::from_iter((0..count).map(|_| C::default()))),
            write_defaults: write_defaults::<C>,
        }
    }

    pub(crate) fn declaration(self) -> &'static Declaration {
        (self.declaration)()
    }

    pub(crate) fn defaults(self, count: usize) -> Box<dyn Values> {
        (self.defaults)(count)
    }
}

/// A required component that an edit has to add.
#[derive(Clone, Copy)]
pub(super) struct Missing {
    pub(super) component: ComponentId,
    pub(super) requirement: Requirement,
}

impl Missing {
    /// Fills `count` cells past the end of a table.
    ///
    /// # Safety
    /// The table has room for them, and they are vacant.
    pub(super) unsafe fn write_defaults(self, table: &mut Table, count: usize) {
        let column = table.column(self.component).expect("the edit's target has the column");
        // SAFETY: the column is of the requirement's type; the rest is the caller's promise.
        unsafe { (self.requirement.write_defaults)(column.buffer.cell(table.len()), count) }
    }
}

impl Registry {
    /// The components that one requires directly.
    pub(crate) fn required_by(&mut self, component: ComponentId) -> Vec<ComponentId> {
        self.component(component)
            .ops
            .requires
            .iter()
            .map(|required| self.declare(required.declaration()))
            .collect()
    }

    /// The components, and all that they require.
    pub(crate) fn with_requirements(
        &mut self,
        components: &[ComponentId],
    ) -> Result<Vec<ComponentId>> {
        let missing = self.missing(components, &[])?;
        Ok(components.iter().copied().chain(missing.iter().map(|it| it.component)).collect())
    }

    /// What a set of `components` requires and lacks, unless that is among those `removed` from it.
    pub(super) fn missing(
        &mut self,
        components: &[ComponentId],
        removed: &[ComponentId],
    ) -> Result<Vec<Missing>> {
        let (mut missing, mut done) = (Vec::<Missing>::new(), Vec::new());
        for &start in components {
            // Each step of the path, with the number of its requirements already followed.
            let mut path = vec![(start, 0)];
            while let Some((requirer, followed)) = path.pop() {
                let Some(&requirement) = self.component(requirer).ops.requires.get(followed) else {
                    done.push(requirer);
                    continue;
                };
                path.push((requirer, followed + 1));
                let component = self.declare(requirement.declaration());
                let name = |id: ComponentId| self.component(id).name.clone();
                if let Some(first) = path.iter().position(|&(earlier, _)| earlier == component) {
                    let round = path[first..].iter().map(|step| step.0).chain([component]);
                    return Err(Error::RequirementCycle(round.map(name).collect()));
                } else if removed.contains(&component) {
                    return Err(Error::Required { component: name(component), by: name(requirer) });
                }
                if !components.contains(&component)
                    && missing.iter().all(|it| it.component != component)
                {
                    missing.push(Missing { component, requirement });
                }
                if !done.contains(&component) {
                    path.push((component, 0));
                }
            }
        }
        Ok(missing)
    }
}
