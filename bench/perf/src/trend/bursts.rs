//! Leaving out bursts: a few runs that stray from a level, and come back to it.

use std::ops::Range;

use super::segments::Segment;

/// A burst lasts this many runs at most.
const LONGEST: usize = 5;
/// Or in a long series up to a tenth of it, but no more than this.
const LONGEST_IN_A_LONG_SERIES: usize = 20;
/// It has come back if no more than this share of its height is left.
const LEFT_OVER: f64 = 0.25;

/// The values of each burst. `level` gives a segment's at an index.
pub(super) fn find(
    segments: &[Segment],
    level: impl Fn(&Segment, usize) -> f64,
) -> Vec<Range<usize>> {
    let count = segments.last().map_or(0, |last| last.range.end);
    let longest = (count / 10).clamp(LONGEST, LONGEST_IN_A_LONG_SERIES);
    let (mut bursts, mut rest) = (Vec::new(), segments);
    while let [before, later @ ..] = rest {
        let start = before.range.end;
        let home = level(before, start - 1);
        let distance = |segment: &Segment, index| (level(segment, index) - home).abs();
        let mut height = 0.0_f64;
        let back = later.iter().take_while(|it| it.range.start - start <= longest).position(|it| {
            let is_back = distance(it, it.range.start) < LEFT_OVER * height;
            height = height.max(distance(it, it.range.start)).max(distance(it, it.range.end - 1));
            is_back
        });
        bursts.extend(back.map(|back| start..later[back].range.start));
        rest = &later[back.unwrap_or(0)..];
    }
    bursts
}
