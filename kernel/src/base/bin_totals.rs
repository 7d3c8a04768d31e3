//! A count and an exact sum for each of some bins.

use super::ExactSum;
use super::fields::Fields;

#[derive(Clone, Default, Fields)]
pub struct BinTotals(pub(crate) Vec<BinTotal>);

#[derive(Clone, Default, Fields)]
pub(crate) struct BinTotal {
    pub(crate) count: u64,
    /// An exact sum is large, so a bin that is only counted has none.
    pub(crate) sum: Option<Box<ExactSum>>,
}

impl BinTotals {
    /// Adds what `part` holds, and leaves that at zero, with its memory.
    pub(crate) fn take_from(&mut self, part: &mut Self) {
        self.0.resize_with(part.0.len().max(self.0.len()), BinTotal::default);
        for (total, part) in self.0.iter_mut().zip(&mut part.0).filter(|(_, it)| it.count != 0) {
            total.count += std::mem::take(&mut part.count);
            if let Some(more) = &mut part.sum {
                let sum = &mut **total.sum.get_or_insert_default();
                *sum = std::mem::take(sum).merge(std::mem::take(more));
            }
        }
    }
}
