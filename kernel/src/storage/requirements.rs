//! Components that require others.
//!
//! Invariant: a table that has a component has all that it requires, so only an edit's new components
//! can be missing any.

use super::ops::write_defaults;
use super::registry::{ComponentId, Registry};
use super::{Component, Declaration};
use crate::base::fields::Values;
use crate::base::{Error, Result};

/// A component type that another requires, as a value.
#[derive(Clone, Copy)]
pub struct Requirement {
    /// A function, so that components can require each other and be told so.
    declaration: fn() -> &'static Declaration,
    defaults: fn(usize) -> Box<dyn Values>,
    pub(super) write_defaults: unsafe fn(*mut u8, usize),
}

impl Requirement {
    /// The type `C`.
    pub const fn of<C: Component + Default>() -> Self {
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
