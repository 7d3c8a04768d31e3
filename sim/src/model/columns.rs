//! The metrics of one run, with a column for each of their groups.
//!
//! Invariant: a run's columns are fixed when it begins, and a checkpoint keeps them.

use indexmap::IndexMap;
use throng::World;

use super::{Metric, Reading};
use crate::io::words::quoted;
use crate::io::{Error, Result};

/// The columns of the metrics whose groups only a world can tell, by each one's name and its number among those.
pub(crate) type FoundColumns = IndexMap<String, Vec<String>>;

#[derive(Clone, Default)]
pub(crate) struct Columns(Vec<Column>);

#[derive(Clone)]
pub(crate) struct Column {
    pub(crate) name: String,
    metric: Metric,
    /// The position of its metric's first column.
    first: usize,
}

impl Column {
    pub(crate) fn is_costly(&self) -> bool {
        self.metric.is_costly
    }
}

impl Columns {
    /// Takes a metric's columns from those `found` earlier in the run, or else measures it and adds them there.
    pub(crate) fn new(
        metrics: &[Metric],
        found: &mut FoundColumns,
        world: &mut World,
    ) -> Result<Self> {
        let (mut columns, mut unknown) = (Vec::<Column>::new(), 0);
        for &metric in metrics {
            let names = match metric.known_columns() {
                Some(names) => names,
                None => {
                    unknown += 1;
                    let id = metric.column(&unknown.to_string());
                    if !found.contains_key(&id) {
                        let names = metric.measure(world)?.into_iter().map(|(name, _)| name);
                        found.insert(id.clone(), names.collect());
                    }
                    found[&id].clone()
                }
            };
            let first = columns.len();
            columns.extend(names.into_iter().map(|name| Column { name, metric, first }));
        }
        let mut by_name = IndexMap::new();
        for Column { name, metric, .. } in &columns {
            if by_name.insert(name, metric).is_some_and(|it| it.has_groups() || metric.has_groups())
            {
                return Err(Error::Failure(format!("two metrics are called {}", quoted(name))));
            }
        }
        Ok(Self(columns))
    }

    pub(crate) fn all(&self) -> &[Column] {
        &self.0
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|column| &*column.name)
    }

    /// The reading of one column. `known` keeps what was measured of this state, so that is done once.
    pub(crate) fn read(
        &self,
        column: usize,
        known: &mut Vec<Option<Reading>>,
        world: &mut World,
    ) -> Result<Reading> {
        known.resize(self.0.len(), None);
        let Column { metric, first, .. } = self.0[column];
        if known[column].is_none() {
            let own = &self.0[first..][..self.0[first..].partition_point(|it| it.first == first)];
            let mut readings = vec![None; own.len()];
            for (position, (name, reading)) in metric.measure(world)?.into_iter().enumerate() {
                let as_at_first = own.get(position).filter(|it| it.name == name).map(|_| position);
                let at = as_at_first.or_else(|| own.iter().position(|it| it.name == name));
                let Some(at) = at.filter(|&at| readings[at].is_none()) else {
                    return Err(Error::Failure(format!(
                        "the metric {} is new, or comes twice; name each group once, from the first step on",
                        quoted(&name)
                    )));
                };
                readings[at] = Some(reading);
            }
            for (known, reading) in known[first..].iter_mut().zip(readings) {
                *known = reading.or(Some(metric.absent()));
            }
        }
        Ok(known[column].expect("it was just measured"))
    }

    pub(crate) fn read_all(
        &self,
        known: &mut Vec<Option<Reading>>,
        world: &mut World,
    ) -> Result<Vec<Reading>> {
        (0..self.0.len()).map(|column| self.read(column, known, world)).collect()
    }
}
