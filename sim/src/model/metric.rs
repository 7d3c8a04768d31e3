//! The numbers that a model reports about its world.

use std::fmt::{self, Display, Formatter};

use heck::ToSnakeCase;
use serde::Serialize;
use throng::{Bins, Ranks, States, Tallied, World};

use crate::io::{Error, Result};

/// A named number that is read off the world between steps, or one for each of some groups.
///
/// Its function has the world mutably so that it can make a query. It must change nothing, since
/// which steps are measured depends on what the user asks to see.
///
/// A metric with groups gives a column for each, called `name.group`, or just `group` if its name is empty. A
/// run's groups are those of its first step, so they can follow from its parameters or its population.
///
/// ```
/// # use throng::prelude::*;
/// # use throng_sim::Metric;
/// # #[derive(Component, Clone)] #[component(states)] enum Job { Employed, LaidOff }
/// # #[derive(Component, Clone)] struct Wage(f64);
/// # #[derive(Resource, Clone)] #[resource(tally)] struct Hires(Bins);
/// const METRICS: &[Metric] = &[
///     Metric::by_state::<Job>(""),     // employed, laid_off
///     Metric::tally::<Hires>("hires"), // such as hires.north, hires.south
///     Metric::tally_sums::<Hires>("cost"),
///     Metric::counts("jobs", |world| Ok(vec![("all".into(), world.count::<Job>())])),
///     Metric::reals("tax", |_| Ok(vec![("low".into(), 0.2), ("high".into(), 0.4)])),
///     Metric::histogram("wage", &[10.0, 50.0], wages), // wage.below_10, wage.10_to_50, wage.from_50
///     Metric::quantiles("wage", &[0.1, 0.5], wages),   // wage.p10, wage.p50
/// ];
///
/// fn wages(world: &mut World) -> throng_sim::Result<Vec<f64>> {
///     Ok(world.query::<&Wage>()?.iter().map(|wage| wage.0).collect())
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Metric {
    name: &'static str,
    pub(super) is_costly: bool,
    gauge: Gauge,
}

/// A number for each group, under the group's name.
type Groups<T> = Vec<(String, T)>;
/// Gives a number for each of this rank's entities.
type Values = fn(&mut World) -> Result<Vec<f64>>;

#[derive(Clone, Copy, Debug)]
enum Gauge {
    Count(fn(&mut World) -> Result<u64>),
    Real(fn(&mut World) -> Result<f64>),
    /// Its groups are the same in every world.
    States(fn(&World) -> Groups<u64>),
    Counts(fn(&mut World) -> Result<Groups<u64>>),
    Reals(fn(&mut World) -> Result<Groups<f64>>),
    Histogram(&'static [f64], Values),
    Quantiles(&'static [f64], Values),
}

impl Metric {
    /// A metric that is a whole number. To count the entities in each state, [`by_state`](Self::by_state) needs no scan.
    pub const fn count(name: &'static str, measure: fn(&mut World) -> Result<u64>) -> Self {
        Self::new(name, Gauge::Count(measure))
    }

    /// A metric that is a real number.
    pub const fn real(name: &'static str, measure: fn(&mut World) -> Result<f64>) -> Self {
        Self::new(name, Gauge::Real(measure))
    }

    /// A whole number for each of the groups that `measure` names, as a list of names and numbers. A group that
    /// it later leaves out counts as 0.
    ///
    /// [`Metric`] has an example.
    pub const fn counts(
        name: &'static str,
        measure: fn(&mut World) -> Result<Groups<u64>>,
    ) -> Self {
        Self::new(name, Gauge::Counts(measure))
    }

    /// The same with real numbers. A group that it later leaves out is NaN.
    ///
    /// [`Metric`] has an example.
    pub const fn reals(name: &'static str, measure: fn(&mut World) -> Result<Groups<f64>>) -> Self {
        Self::new(name, Gauge::Reals(measure))
    }

    /// How many entities are in each of a component's states, which are named in snake case.
    ///
    /// [`Metric`] has an example.
    pub const fn by_state<C: States>(name: &'static str) -> Self {
        let measure = |world: &World| {
            world.count_states::<C>().into_iter().map(|it| (it.0.to_snake_case(), it.1)).collect()
        };
        Self::new(name, Gauge::States(measure))
    }

    /// The count in each bin of a tally.
    ///
    /// [`Metric`] has an example.
    pub const fn tally<R: Tallied>(name: &'static str) -> Self {
        Self::counts(name, |world| Ok(by_label(world.resource::<R>()?.bins(), Bins::count)))
    }

    /// The sum in each bin of a tally.
    ///
    /// [`Metric`] has an example.
    pub const fn tally_sums<R: Tallied>(name: &'static str) -> Self {
        Self::reals(name, |world| Ok(by_label(world.resource::<R>()?.bins(), Bins::sum)))
    }

    /// How many of a list of values fall into each of the bins that [`Bins::cut_at`] makes. It is costly.
    /// On several ranks, each gives its own values.
    ///
    /// [`Metric`] has an example.
    pub const fn histogram(name: &'static str, cuts: &'static [f64], values: Values) -> Self {
        Self::new(name, Gauge::Histogram(cuts, values)).costly()
    }

    /// The quantiles of a list of values at each of the `shares`, from 0 to 1. Its groups are percentiles, such as
    /// `p50`. They lie in proportion between the two nearest values, as NumPy's do, and are NaN if there is no
    /// value. It is costly. On several ranks, each gives its own values.
    ///
    /// [`Metric`] has an example.
    pub const fn quantiles(name: &'static str, shares: &'static [f64], values: Values) -> Self {
        let mut at = 0;
        while at < shares.len() {
            assert!(shares[at] >= 0.0 && shares[at] <= 1.0, "a quantile's share is from 0 to 1");
            at += 1;
        }
        Self::new(name, Gauge::Quantiles(shares, values)).costly()
    }

    /// Marks a metric that takes about as long as a step, such as one that visits every entity.
    /// It is measured only at the steps that are written, and at a few for the plot.
    #[must_use]
    pub const fn costly(self) -> Self {
        Self { is_costly: true, ..self }
    }

    const fn new(name: &'static str, gauge: Gauge) -> Self {
        Self { name, is_costly: false, gauge }
    }

    pub(super) fn has_groups(&self) -> bool {
        !matches!(self.gauge, Gauge::Count(_) | Gauge::Real(_))
    }

    /// The names of its columns, unless only a world can tell them.
    pub(crate) fn known_columns(&self) -> Option<Vec<String>> {
        let groups: Vec<String> = match self.gauge {
            Gauge::Count(_) | Gauge::Real(_) => return Some(vec![self.name.into()]),
            Gauge::Counts(_) | Gauge::Reals(_) => return None,
            Gauge::States(measure) => measure(&World::new()).into_iter().map(|it| it.0).collect(),
            Gauge::Histogram(cuts, _) => {
                Bins::cut_at(cuts.to_vec()).labels().map(Into::into).collect()
            }
            Gauge::Quantiles(shares, _) => shares.iter().map(|&share| percentile(share)).collect(),
        };
        Some(groups.iter().map(|group| self.column(group)).collect())
    }

    pub(crate) fn column(&self, group: &str) -> String {
        if self.name.is_empty() { group.into() } else { format!("{}.{group}", self.name) }
    }

    /// The reading of a group that it leaves out.
    pub(super) fn absent(&self) -> Reading {
        if let Gauge::Reals(_) = self.gauge { Reading::Real(f64::NAN) } else { Reading::Count(0) }
    }

    /// The name and the reading of each of its columns.
    pub(super) fn measure(&self, world: &mut World) -> Result<Groups<Reading>> {
        let readings = match self.gauge {
            Gauge::Count(measure) => vec![(self.name.into(), Reading::Count(measure(world)?))],
            Gauge::Real(measure) => vec![(self.name.into(), Reading::Real(measure(world)?))],
            Gauge::States(measure) => self.named(measure(world), Reading::Count),
            Gauge::Counts(measure) => self.named(measure(world)?, Reading::Count),
            Gauge::Reals(measure) => self.named(measure(world)?, Reading::Real),
            Gauge::Histogram(cuts, values) => {
                let (bins, mut own) = (Bins::cut_at(cuts.to_vec()), vec![0_u64; cuts.len() + 1]);
                self.numbers(values, world)?.into_iter().for_each(|it| own[bins.bin_of(it)] += 1);
                let all = world.ranks().reduce("a histogram", own, added)?;
                self.named(by_label(&bins, |_, bin| all[bin]), Reading::Count)
            }
            Gauge::Quantiles(shares, values) => {
                let (mut own, ranks) = (self.numbers(values, world)?, world.ranks());
                let each = match ranks.are_several() {
                    true => quantiles_of_all(ranks, own, shares)?,
                    false => shares.iter().map(|&share| quantile(&mut own, share)).collect(),
                };
                let names = shares.iter().map(|&share| percentile(share));
                self.named(names.zip(each).collect(), Reading::Real)
            }
        };
        if world.ranks().are_several() {
            let shown =
                Vec::from_iter(readings.iter().map(|(name, it)| (name.clone(), it.to_string())));
            if let (first, Some(other)) = world.ranks().compare("a metric", shown)? {
                return Err(self.disagreement(&first, other));
            }
        }
        Ok(readings)
    }

    fn named<T>(&self, groups: Groups<T>, reading: fn(T) -> Reading) -> Groups<Reading> {
        groups.into_iter().map(|(group, number)| (self.column(&group), reading(number))).collect()
    }

    fn numbers(&self, values: Values, world: &mut World) -> Result<Vec<f64>> {
        let values = values(world)?;
        match values.iter().any(|value| value.is_nan()) {
            true => Err(Error::Failure(format!("a value for the metric `{}` is NaN", self.name))),
            false => Ok(values),
        }
    }

    fn disagreement(
        &self,
        first: &Groups<String>,
        (rank, other): (usize, Groups<String>),
    ) -> Error {
        let difference = match first.iter().zip(&other).find(|(first, other)| first != other) {
            Some(((name, first), (same, other))) if name == same => {
                format!("`{name}` is {first} on rank 0 and {other} on rank {rank}")
            }
            _ => format!("`{}` has other groups on rank {rank} than on rank 0", self.name),
        };
        Error::Failure(format!(
            "the metric {difference}; measure it with `Query::sum` and `Query::total_count`"
        ))
    }
}

fn by_label<T>(bins: &Bins, read: impl Fn(&Bins, usize) -> T) -> Groups<T> {
    bins.labels().enumerate().map(|(bin, label)| (label.into(), read(bins, bin))).collect()
}

pub(crate) fn percentile(share: f64) -> String {
    format!("p{}", (share * 1e10).round() / 1e8)
}

/// It leaves the values in another order.
pub(crate) fn quantile(values: &mut [f64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    let position = share * last as f64;
    let (_, &mut below, rest) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    match rest.iter().copied().min_by(f64::total_cmp) {
        Some(above) if position.fract() != 0.0 && below.is_finite() => {
            below + (above - below) * position.fract()
        }
        _ => below,
    }
}

/// The same of all ranks' values. It is collective, and no value travels: those that it needs are found a byte
/// at a time, by counting.
fn quantiles_of_all(ranks: &Ranks, values: Vec<f64>, shares: &[f64]) -> Result<Vec<f64>> {
    // Such numbers are in the order of `total_cmp`.
    const SIGN: u64 = 1 << 63;
    let ordered = |value: f64| {
        if value.is_sign_negative() { !value.to_bits() } else { value.to_bits() | SIGN }
    };
    let mut own = Vec::from_iter(values.into_iter().map(ordered));
    own.sort_unstable();
    let nth = |nth: usize| -> Result<f64> {
        let mut bits = 0;
        for shift in (0..64).step_by(8).rev() {
            let below =
                (1..256).map(|byte| own.partition_point(|&it| it < bits | byte << shift) as u64);
            let byte = |all: Vec<u64>| all.partition_point(|&count| count <= nth as u64) as u64;
            bits |= ranks.decide("a quantile", below.collect(), added, byte)? << shift;
        }
        Ok(f64::from_bits(if bits & SIGN == 0 { !bits } else { bits ^ SIGN }))
    };
    let count = ranks.reduce("quantiles", own.len(), |a, b| a + b)?;
    let each = |&share: &f64| {
        let Some(last) = count.checked_sub(1) else { return Ok(f64::NAN) };
        let position = share * last as f64;
        let mut around = [nth(position as usize)?, nth(last.min(position as usize + 1))?];
        Ok(quantile(&mut around, position.fract()))
    };
    shares.iter().map(each).collect()
}

/// Two ranks' counts together.
pub(super) fn added(ours: Vec<u64>, theirs: Vec<u64>) -> Vec<u64> {
    ours.into_iter().zip(theirs).map(|(a, b)| a.wrapping_add(b)).collect()
}

/// A metric's value at one step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub(crate) enum Reading {
    Count(u64),
    Real(f64),
}

impl Reading {
    pub(crate) fn as_f64(self) -> f64 {
        match self {
            Self::Count(count) => count as f64,
            Self::Real(real) => real,
        }
    }
}

/// Reals get the fewest digits that read back exactly.
impl Display for Reading {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Count(count) => write!(out, "{count}"),
            Self::Real(real) => write!(out, "{real:?}"),
        }
    }
}
