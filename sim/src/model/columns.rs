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
pub(crate) struct Columns {
    all: Vec<Column>,
    /// The metrics that began without any group.
    empty: Vec<Metric>,
}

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
        let (mut columns, mut empty, mut unknown) = (Vec::<Column>::new(), Vec::new(), 0);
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
            empty.extend(names.is_empty().then_some(metric));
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
        Ok(Self { all: columns, empty })
    }

    pub(crate) fn all(&self) -> &[Column] {
        &self.all
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|column| &*column.name)
    }

    /// The reading of one column. `known` keeps what was measured of this state, so that is done once.
    pub(crate) fn read(
        &self,
        column: usize,
        known: &mut Vec<Option<Reading>>,
        world: &mut World,
    ) -> Result<Reading> {
        for metric in self.empty.iter().filter(|_| known.is_empty()) {
            metric.measure(world)?.first().map_or(Ok(()), |(name, _)| Err(newcomer(name)))?;
        }
        known.resize(self.all.len(), None);
        let Column { metric, first, .. } = self.all[column];
        if known[column].is_none() {
            let own =
                &self.all[first..][..self.all[first..].partition_point(|it| it.first == first)];
            let mut readings = vec![None; own.len()];
            for (position, (name, reading)) in metric.measure(world)?.into_iter().enumerate() {
                let as_at_first = own.get(position).filter(|it| it.name == name).map(|_| position);
                let at = as_at_first.or_else(|| own.iter().position(|it| it.name == name));
                let at = at.filter(|&at| readings[at].is_none()).ok_or_else(|| newcomer(&name))?;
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
        (0..self.all.len()).map(|column| self.read(column, known, world)).collect()
    }
}

fn newcomer(name: &str) -> Error {
    Error::Failure(format!(
        "the metric {} is new, or comes twice; name each group once, from the first step on",
        quoted(name)
    ))
}
