//! What a query keeps between uses, and the three ways to get the query from that.
//!
//! Each makes sure that the state is up to date, and that the query has the access that it declared.

use std::any::TypeId;

use super::handle::Whole;
use super::walk::Scope;
use super::{Query, QueryData, QueryFilter, ReadOnlyData};
use crate::access::{Core, Extent, Loan, Selection, Setup, SystemKind, WorldCell};
use crate::base::{Result, Threads};
use crate::storage::{Resources, Storage};

/// It is only ever used with the `D` that it was made for. It cannot name that, since `D` may borrow.
pub struct QueryState<Ids, Columns> {
    pub(crate) selection: Selection,
    ids: Ids,
    /// For each table whose rows are all selected, its columns. So most look-ups skip the selection.
    whole: Vec<Whole<Columns>>,
    /// The cell for which those are up to date.
    loan: Option<Loan>,
}

/// The state of a query for `D`.
pub(crate) type StateOf<D> = QueryState<<D as QueryData>::Ids, <D as QueryData>::Columns>;

impl<Ids: Copy, Columns: Copy> QueryState<Ids, Columns> {
    pub(crate) fn new<D: QueryData<Ids = Ids>, F: QueryFilter>(
        setup: &mut Setup<'_>,
    ) -> Result<Self> {
        let (ids, selection) = setup.query(|setup| {
            let (ids, filter) = (D::init(setup)?, F::predicate(setup)?);
            setup.require(filter);
            Ok(ids)
        })?;
        Ok(Self { selection, ids, whole: Vec::new(), loan: None })
    }

    /// Brings it up to date, before its system runs.
    #[inline]
    pub(crate) fn begin<D: QueryData<Ids = Ids, Columns = Columns>>(
        &mut self,
        world: WorldCell<'_>,
    ) {
        self.refresh::<D>(world.storage());
        self.loan = Some(world.loan());
    }

    #[inline]
    fn refresh<D: QueryData<Ids = Ids, Columns = Columns>>(&mut self, storage: &Storage) {
        self.selection.refresh(storage);
        self.whole.resize(storage.tables.len(), Whole(None));
        let scope = Scope { storage, selection: &self.selection };
        for table in self.selection.candidates().iter().map(|&table| storage.table(table)) {
            let is_whole = self.selection.extent(table) == Extent::Whole;
            self.whole[table.id.index()].0 =
                is_whole.then(|| D::columns(self.ids, scope.source(table)));
        }
    }

    /// The query of a general system, which has the access that `new` declared.
    #[inline]
    pub(crate) fn query<'a, D: QueryData<Ids = Ids, Columns = Columns>, F: QueryFilter>(
        &'a mut self,
        world: WorldCell<'a>,
    ) -> Query<'a, D, F> {
        self.in_cell(world)
    }

    /// The query of a row system. It only reads, so all tasks may have it at once.
    #[inline]
    pub(crate) fn shared_query<
        'a,
        D: ReadOnlyData<Ids = Ids, Columns = Columns>,
        F: QueryFilter,
    >(
        &'a self,
        world: WorldCell<'a>,
    ) -> Query<'a, D, F> {
        self.in_cell(world)
    }

    #[inline]
    fn in_cell<'a, D: QueryData<Ids = Ids, Columns = Columns>, F: QueryFilter>(
        &'a self,
        world: WorldCell<'a>,
    ) -> Query<'a, D, F> {
        assert!(self.loan == Some(world.loan()), "a system begins before it runs");
        let scope = Scope { storage: world.storage(), selection: &self.selection };
        Query::new(scope, self.ids, &self.whole, world.division(), world.is_baseline_only())
    }
}

/// Makes a query that borrows the whole core. It uses no resource, so those are returned beside it.
pub(crate) fn query_outside_systems<D: QueryData + 'static, F: QueryFilter + 'static>(
    core: &mut Core,
) -> Result<(Query<'_, D, F>, &mut Resources)> {
    let id = TypeId::of::<(D, F)>();
    if !core.queries.contains_key(&id) {
        let no_model = &mut ();
        let mut setup = Setup::new(core, no_model, SystemKind::Query, "".into());
        let state = StateOf::<D>::new::<D, F>(&mut setup)?;
        setup.finish()?;
        core.queries.insert(id, Box::new(state));
    }
    core.storage.reindex_all(Threads::of_current_pool());
    let state = core.queries.get_mut(&id).and_then(|state| state.downcast_mut());
    let state: &mut StateOf<D> = state.expect("it is filed under its type");
    state.refresh::<D>(&core.storage);
    let scope = Scope { storage: &core.storage, selection: &state.selection };
    let query = Query::new(scope, state.ids, &state.whole, &core.division, core.is_baseline_only);
    Ok((query, &mut core.resources))
}
