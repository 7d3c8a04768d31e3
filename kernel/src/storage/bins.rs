//! What a tally keeps: a count and a sum for each of some labels.

use std::mem::take;

use super::Resource;
use crate::base::fields::Fields;
use crate::base::{BinTotal, BinTotals};

/// A resource that systems add to through [`Tally`](crate::Tally), which has an example. To derive it, mark
/// a struct of one [`Bins`] with `#[resource(tally)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tally",
    note = "declare it as `#[derive(Resource, Clone)] #[resource(tally)] struct Name(Bins);`"
)]
pub trait Tallied: Resource {
    #[doc(hidden)]
    fn bins(&self) -> &Bins;

    #[doc(hidden)]
    fn bins_mut(&mut self) -> &mut Bins;
}

/// A count and a sum for each of some labels, which are numbered from 0.
///
/// They hold what was added in the latest step, unless they are [`cumulative`](Self::cumulative). The
/// default is a single bin, for a total that several systems add to.
///
/// ```
/// let ages = throng::Bins::cut_at([18.0, 65.0]);
/// assert!(ages.labels().eq(["below_18", "18_to_65", "from_65"]));
/// assert_eq!((ages.bin_of(17.9), ages.bin_of(18.0)), (0, 1));
///
/// let takings = throng::Bins::labelled(["cash", "card"]).cumulative();
/// assert_eq!((takings.count(1), takings.sum(1)), (0, 0.0));
/// ```
#[derive(Clone, Debug, PartialEq, Fields)]
pub struct Bins {
    bins: Vec<Bin>,
    cuts: Vec<f64>,
    is_cumulative: bool,
}

#[derive(Clone, Debug, PartialEq, Fields)]
struct Bin {
    label: String,
    count: u64,
    sum: f64,
}

impl Default for Bins {
    fn default() -> Self {
        Self::labelled(["total"])
    }
}

impl Bins {
    /// A bin for each label.
    pub fn labelled(labels: impl IntoIterator<Item = impl ToString>) -> Self {
        let bins = labels.into_iter().map(|it| Bin { label: it.to_string(), count: 0, sum: 0.0 });
        Self { bins: bins.collect(), cuts: Vec::new(), is_cumulative: false }
    }

    /// The bins of a histogram: one below the first cut, one from each cut to the next, and one from the last.
    ///
    /// # Panics
    /// Unless there are cuts, and each is above the one before.
    #[track_caller]
    pub fn cut_at(cuts: impl IntoIterator<Item = f64>) -> Self {
        let cuts = Vec::from_iter(cuts);
        let do_rise =
            cuts.is_sorted_by(|a, b| a < b) && cuts.first().is_some_and(|it| !it.is_nan());
        assert!(do_rise, "the cuts between bins must be rising numbers, not {cuts:?}");
        let inner = cuts.windows(2).map(|ends| format!("{}_to_{}", ends[0], ends[1]));
        let (first, last) =
            (format!("below_{}", cuts[0]), format!("from_{}", cuts[cuts.len() - 1]));
        let labelled = Self::labelled([first].into_iter().chain(inner).chain([last]));
        Self { cuts, ..labelled }
    }

    /// The same bins, which are never set back to zero, and so hold what was added in all steps.
    #[must_use]
    pub fn cumulative(self) -> Self {
        Self { is_cumulative: true, ..self }
    }

    /// The number of the bin that a value falls into.
    ///
    /// # Panics
    /// If the bins were not [cut](Self::cut_at), or the value is NaN.
    #[inline]
    #[track_caller]
    pub fn bin_of(&self, value: f64) -> usize {
        assert!(!self.cuts.is_empty(), "these bins have labels, and no cuts to sort a value by");
        assert!(!value.is_nan(), "NaN falls into no bin");
        self.cuts.partition_point(|&cut| cut <= value)
    }

    /// Each bin's label.
    pub fn labels(&self) -> impl ExactSizeIterator<Item = &str> {
        self.bins.iter().map(|bin| &*bin.label)
    }

    /// How many times something was counted in a bin, or added to it. It panics if there is no such bin.
    #[track_caller]
    pub fn count(&self, bin: usize) -> u64 {
        self.bins[bin].count
    }

    /// The sum of what was added to a bin. It panics if there is no such bin.
    #[track_caller]
    pub fn sum(&self, bin: usize) -> f64 {
        self.bins[bin].sum
    }

    /// Gets as many bins as `other` has, and its cuts.
    pub(crate) fn take_shape_of(&mut self, other: &Self) {
        self.bins.resize(other.bins.len(), Bin { label: String::new(), count: 0, sum: 0.0 });
        self.cuts.clone_from(&other.cuts);
    }

    pub(crate) fn begin_step(&mut self) {
        if !self.is_cumulative {
            self.bins.iter_mut().for_each(|bin| (bin.count, bin.sum) = (0, 0.0));
        }
    }

    /// Adds what one system has gathered, and leaves that at zero.
    pub(crate) fn take_from(&mut self, totals: &mut BinTotals) {
        for (bin, BinTotal { count, sum }) in self.bins.iter_mut().zip(&mut totals.0) {
            if let Some(sum) = sum.as_deref_mut().filter(|_| *count != 0) {
                sum.add(bin.sum);
                bin.sum = take(sum).value();
            }
            bin.count += take(count);
        }
    }
}
