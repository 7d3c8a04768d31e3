//! Last step's values: a copy of each column that a system reads through `Previous`.
//!
//! The copies are taken when a step begins and follow their rows until it ends. Between steps they
//! mean nothing, so they are a cache, and cost nothing then.

use std::any::Any;

use super::Component;
use super::entities::Location;
use super::registry::ComponentId;
use super::table::Table;
use super::turnover::Tail;
use crate::base::copy_slice;

#[derive(Default)]
pub(crate) struct Previous {
    /// By component.
    copies: Vec<Option<Box<dyn AnyCopies>>>,
    /// The components whose copies are in use in this step.
    live: Vec<ComponentId>,
}

impl Previous {
    /// `component` must be the id of `C`.
    pub(crate) fn register<C: Component>(&mut self, component: ComponentId) {
        if component.index() >= self.copies.len() {
            self.copies.resize_with(component.index() + 1, || None);
        }
        self.copies[component.index()]
            .get_or_insert_with(|| Box::new(Copies::<C> { component, tables: Vec::new() }));
    }

    pub(super) fn begin_step(&mut self, components: &[ComponentId], tables: &mut [Table]) {
        components.clone_into(&mut self.live);
        self.each_live(|copies| copies.take(tables));
    }

    /// Takes a component's copies again, if they are in use.
    pub(crate) fn retake(&mut self, component: ComponentId, tables: &mut [Table]) {
        if self.live.contains(&component) {
            self.copies[component.index()].as_mut().expect("it was registered").take(tables);
        }
    }

    pub(crate) fn end_step(&mut self) {
        self.live.clear();
    }

    /// Follows a row that has left `from`, for the end of the table `to`, if any.
    #[inline]
    pub(super) fn moved(&mut self, from: Location, mut to: Option<&mut Table>) {
        self.each_live(|copies| copies.moved(from, to.as_deref_mut()));
    }

    /// Gives the rows that were appended to `table` their first values as their previous ones.
    #[inline]
    pub(super) fn appended(&mut self, table: &mut Table) {
        self.each_live(|copies| copies.appended(table));
    }

    /// Follows a batch of births and deaths in `table`.
    pub(super) fn turned_over(&mut self, table: &mut Table, tail: &Tail) {
        self.each_live(|copies| copies.turned_over(table, tail));
    }

    pub(super) fn is_in_use(&self) -> bool {
        !self.live.is_empty()
    }

    #[inline]
    fn each_live(&mut self, mut action: impl FnMut(&mut dyn AnyCopies)) {
        for component in &self.live {
            action(self.copies[component.index()].as_deref_mut().expect("it was registered"));
        }
    }

    /// A value for each row of a table that has the component.
    pub(crate) fn of<C: Component>(&self, component: ComponentId, table: &Table) -> &[C] {
        let copies: &dyn Any =
            self.copies[component.index()].as_deref().expect("it was registered");
        let tables = &copies.downcast_ref::<Copies<C>>().expect("ids are per type").tables;
        let values = tables.get(table.id.index()).map_or(&[][..], Vec::as_slice);
        assert_eq!(values.len(), table.len(), "last step's values were lost in this step");
        values
    }
}

/// The tables are borrowed mutably to prove that no system is writing them.
trait AnyCopies: Any + Send + Sync {
    fn take(&mut self, tables: &mut [Table]);
    fn moved(&mut self, from: Location, to: Option<&mut Table>);
    fn appended(&mut self, table: &mut Table);
    fn turned_over(&mut self, table: &mut Table, tail: &Tail);
}

struct Copies<C> {
    component: ComponentId,
    tables: Vec<Vec<C>>,
}

impl<C: Component> Copies<C> {
    /// The copy of a table's column, and the column itself.
    fn pair<'a>(&'a mut self, table: &'a mut Table) -> Option<(&'a mut Vec<C>, &'a [C])> {
        let index = table.id.index();
        let values = table.values(self.component)?;
        if index >= self.tables.len() {
            self.tables.resize_with(index + 1, Vec::new);
        }
        Some((&mut self.tables[index], values))
    }
}

impl<C: Component> AnyCopies for Copies<C> {
    fn take(&mut self, tables: &mut [Table]) {
        for table in tables {
            let Some((copy, values)) = self.pair(table) else { continue };
            copy_slice(values, copy);
        }
    }

    fn moved(&mut self, from: Location, to: Option<&mut Table>) {
        // The copy is empty exactly if the table lacks the component.
        let source = self.tables.get_mut(from.table.index()).filter(|copy| !copy.is_empty());
        let value = source.map(|copy| copy.swap_remove(from.row()));
        if let Some((copy, values)) = to.and_then(|table| self.pair(table)) {
            copy.push(value.unwrap_or_else(|| values[values.len() - 1].clone()));
        }
    }

    fn appended(&mut self, table: &mut Table) {
        if let Some((copy, values)) = self.pair(table) {
            copy.extend_from_slice(&values[copy.len()..]);
        }
    }

    fn turned_over(&mut self, table: &mut Table, tail: &Tail) {
        let Some((copy, values)) = self.pair(table) else { return };
        tail.moves(0..tail.movable()).for_each(|(from, to)| copy.swap(from, to));
        copy.truncate(values.len());
        for row in tail.rows_of_newborn() {
            copy.get_mut(row).into_iter().for_each(|old| old.clone_from(&values[row]));
        }
        self.appended(table);
    }
}
