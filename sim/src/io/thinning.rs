//! Fewer points of a curve, without losing a peak.
//!
//! The steps are cut into stretches whose length is a power of two, and each keeps its extremes.
//! Invariant: thinning a curve as it grows gives the same points in the end as thinning all of it once.

/// The shortest stretch of which no more than `stretches` lie between two steps.
pub(crate) fn stretch(first: u64, last: u64, stretches: u64) -> u64 {
    let mut lengths = (0..u64::BITS).map(|power| 1 << power);
    lengths
        .find(|length| (last / length).saturating_sub(first / length) < stretches)
        .unwrap_or(u64::MAX)
}

/// Keeps the first point and the last, and of each stretch the least, the greatest and one that is not finite.
pub(crate) fn thin(points: &mut Vec<(u64, f64)>, stretches: u64) {
    let [(first, _), .., (last, _)] = points[..] else { return };
    let length = stretch(first, last, stretches);
    if length <= 2 {
        return;
    }
    let mut kept = Vec::new();
    for part in points.chunk_by(|a, b| a.0 / length == b.0 / length) {
        let finite = || part.iter().filter(|it| it.1.is_finite());
        let chosen = [
            finite().min_by(|a, b| a.1.total_cmp(&b.1)),
            finite().max_by(|a, b| a.1.total_cmp(&b.1)),
            part.iter().find(|it| !it.1.is_finite()),
        ];
        let is_kept =
            |step| [first, last].contains(&step) || chosen.iter().flatten().any(|it| it.0 == step);
        kept.extend(part.iter().filter(|it| is_kept(it.0)));
    }
    *points = kept;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn peaks_gaps_and_ends_stay_whenever_a_curve_was_thinned() {
        let value = |step| match step {
            1249 => 1e6,
            4321 => -1e6,
            7777 => f64::INFINITY,
            _ => (step * 7919 % 101) as f64,
        };
        let mut whole = Vec::from_iter((3..10_000).map(|step| (step, value(step))));
        let mut growing = Vec::new();
        for part in whole.chunks(137) {
            growing.extend(part);
            thin(&mut growing, 50);
        }
        thin(&mut whole, 50);
        assert!(whole == growing && whole.len() <= 103);
        assert!(
            [3, 1249, 4321, 7777, 9999].iter().all(|&step| whole.contains(&(step, value(step))))
        );
    }
}
