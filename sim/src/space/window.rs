//! The cells of a box that one rank has to know of, numbered without the others.
//!
//! Invariant: their numbers rise as those of the whole box do, so sorting by either gives one order.

/// Some cells along one axis: all but a gap, and those past the last.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Span {
    gap_start: u32,
    gap: u32,
    /// The highest new number.
    last: u32,
}

/// A span along each axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Window(pub(super) [Span; 3]);

impl Span {
    /// Those of `count` cells in which the places from `low` to `high` lie, counted in cells. Along a
    /// periodic axis they may lie past a face.
    pub(super) fn over([low, high]: [f64; 2], count: u32, is_periodic: bool) -> Self {
        let count = i64::from(count);
        let [mut first, mut last] = [low, high].map(|place| place.floor() as i64);
        if is_periodic && last.saturating_sub(first) < count - 1 {
            (first, last) = (first.rem_euclid(count), last.rem_euclid(count));
        } else if is_periodic {
            (first, last) = (0, count - 1);
        }
        let [first, last] = [first, last].map(|cell| cell.clamp(0, count - 1) as u32);
        match last.checked_sub(first) {
            Some(last) => Self { gap_start: 0, gap: first, last },
            None => Self {
                gap_start: last + 1,
                gap: first - last - 1,
                last: count as u32 - first + last,
            },
        }
    }

    /// A cell's new number. One that is left out gets that of a cell at an end.
    #[inline(always)]
    pub(super) fn nearest(self, cell: u32) -> u32 {
        (cell - cell.saturating_sub(self.gap_start).min(self.gap)).min(self.last)
    }

    #[inline(always)]
    fn contains(self, cell: u32) -> bool {
        cell < self.gap_start || (self.gap_start + self.gap..=self.last + self.gap).contains(&cell)
    }
}

impl Window {
    /// A cell's number, if it is one of them.
    #[inline(never)]
    pub(super) fn find(&self, cell: [u32; 3]) -> Option<u64> {
        self.0.iter().zip(cell).all(|(span, at)| span.contains(at)).then(|| self.number(cell))
    }

    /// The number of the [nearest](Span::nearest) cell, counted along x first.
    #[inline(always)]
    pub(super) fn number(&self, cell: [u32; 3]) -> u64 {
        let digits = self.0.iter().zip(cell).rev();
        digits.fold(0, |number, (span, at)| {
            number * (u64::from(span.last) + 1) + u64::from(span.nearest(at))
        })
    }

    pub(super) fn last_number(&self) -> u64 {
        self.0.iter().map(|span| u64::from(span.last) + 1).product::<u64>() - 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_numbers_its_cells_in_their_order_and_without_gaps() {
        for (places, is_periodic, cells) in [
            ([2.5, 4.0], true, vec![2, 3, 4]),
            ([-1.5, 1.2], true, vec![0, 1, 8, 9]),
            ([8.0, 10.0], true, vec![0, 8, 9]),
            ([-1.5, 1.2], false, vec![0, 1]),
            ([7.0, 1e300], false, vec![7, 8, 9]),
            ([-3.0, 6.0], true, Vec::from_iter(0..10)),
        ] {
            let span = Span::over(places, 10, is_periodic);
            assert_eq!(Vec::from_iter((0..10).filter(|&cell| span.contains(cell))), cells);
            assert!(cells.iter().map(|&cell| span.nearest(cell)).eq(0..=span.last), "{places:?}");
            assert!((0..10).map(|cell| span.nearest(cell)).is_sorted());
        }
    }
}
