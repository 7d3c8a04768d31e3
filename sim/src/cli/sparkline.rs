//! A metric's course, drawn with block characters.

const ROWS: usize = 3;
const BLOCKS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub(super) struct Sparkline {
    /// The value of a column of the least height.
    pub(super) low: f64,
    /// The value of a full column.
    pub(super) high: f64,
    /// From the top down.
    pub(super) rows: [String; ROWS],
}

impl Sparkline {
    /// Joins `samples` by straight lines. Where they are not finite, it leaves a gap.
    pub(super) fn new(samples: &[(u64, f64)], width: usize) -> Self {
        let finite = || samples.iter().map(|&(_, value)| value).filter(|value| value.is_finite());
        let low = finite().reduce(f64::min).unwrap_or(f64::NAN);
        let high = finite().reduce(f64::max).unwrap_or(f64::NAN);
        let [first, last] =
            [samples.first(), samples.last()].map(|end| end.map_or(0.0, |&(step, _)| step as f64));
        let eighths = |column: usize| {
            let value =
                value_at(samples, first + (last - first) * column as f64 / (width - 1) as f64);
            let fraction = if high > low { (value - low) / (high - low) } else { 0.0 };
            let above_least = (fraction * (8 * ROWS - 1) as f64).round() as usize;
            if value.is_finite() { 1 + above_least } else { 0 }
        };
        let rows = std::array::from_fn(|row| {
            let below = 8 * (ROWS - 1 - row);
            (0..width).map(|column| BLOCKS[eighths(column).saturating_sub(below).min(8)]).collect()
        });
        Self { low, high, rows }
    }
}

fn value_at(samples: &[(u64, f64)], step: f64) -> f64 {
    let reached = samples.partition_point(|&(sampled, _)| sampled as f64 <= step);
    match samples[reached.saturating_sub(1)..] {
        [(from, a), (to, b), ..] => a + (b - a) * (step - from as f64) / (to - from) as f64,
        [(_, last)] => last,
        [] => f64::NAN,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sparkline_spans_the_least_to_the_greatest_value() {
        let sparkline = Sparkline::new(&[(0, -1.0), (2, 3.0), (4, -1.0)], 5);
        assert_eq!((sparkline.low, sparkline.high), (-1.0, 3.0));
        assert_eq!(sparkline.rows, ["  █  ", " ▅█▅ ", "▁███▁"]);
    }

    #[test]
    fn constant_is_a_line_and_what_is_not_a_number_is_a_gap() {
        assert_eq!(Sparkline::new(&[(0, 2.0), (2, 2.0), (3, f64::NAN)], 4).rows[2], "▁▁  ");
    }
}
