//! Measurements and their changes, in the units that benchmarks give.

use throng_common::numbers::{TIMES, fitting_unit, grouped, rounded};

const SIZES: [&str; 4] = ["B", "kB", "MB", "GB"];

/// Three significant digits, or a whole number in groups of three.
pub(crate) fn number(value: f64) -> String {
    let (size, three_digits) = (value.abs(), format!("{value:.2e}"));
    if size != 0.0 && !(1e-4..1e15).contains(&size) {
        return three_digits;
    }
    if size < 99.95 && value.fract() != 0.0 {
        // Rounded first, 9.999 is 10.0 and not 10.00.
        return rounded(three_digits.parse().unwrap_or(value), 3);
    }
    format!("{}{}", if value < 0.0 { "-" } else { "" }, grouped(size.round_ties_even() as u64))
}

/// With a sign, and a decimal where it tells something.
pub(crate) fn percent(percent: f64) -> String {
    match percent.abs() {
        ..0.05 => "0.0%".into(),
        ..99.95 => format!("{percent:+.1}%"),
        _ => format!("{}%", signed(number(percent))),
    }
}

pub(crate) fn signed(figure: String) -> String {
    if figure.starts_with('-') { figure } else { format!("+{figure}") }
}

/// The change from `before` to `after` in percent, unless there is no ratio between them.
pub(crate) fn percent_between(before: f64, after: f64) -> Option<f64> {
    let change = if before == after { 0.0 } else { 100.0 * (after - before) / before.abs() };
    change.is_finite().then_some(change)
}

/// The larger of two values over the smaller, so that halving is as large a change as doubling. It is infinite
/// from or to zero.
pub(crate) fn ratio_between(a: f64, b: f64) -> f64 {
    match a * b.signum() {
        _ if a == b => 1.0,
        ..=0.0 => f64::INFINITY,
        _ => (a / b).abs().max((b / a).abs()),
    }
}

/// A change as a percentage, or else as a difference.
pub(crate) fn change(before: f64, after: f64, unit: &str) -> String {
    percent_between(before, after).map_or_else(|| signed(amount(after - before, unit)), percent)
}

pub(crate) fn seconds(seconds: f64) -> String {
    amount(seconds * 1e9, "ns")
}

/// A value in the multiple of its unit that suits it.
pub(crate) fn amount(value: f64, unit: &str) -> String {
    let (scale, unit) = multiple(value, unit);
    format!("{} {unit}", number(value / scale)).trim_end().into()
}

/// The multiple of `ns` or `B` that suits a value, also in `ns/iter` or `B/s`. Other units stay.
pub(crate) fn multiple(value: f64, unit: &str) -> (f64, String) {
    let (base, rest) = unit.split_at(unit.find('/').unwrap_or(unit.len()));
    let multiples = match base {
        "ns" => TIMES,
        "B" => SIZES,
        _ => return (1.0, unit.into()),
    };
    let (scale, name) = fitting_unit(value, &multiples);
    (scale, format!("{name}{rest}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_get_three_digits_and_a_fitting_unit() {
        assert_eq!(amount(18_794.12, "ns/iter"), "18.8 µs/iter");
        assert_eq!(amount(999_999.0, "ns"), "1.00 ms");
        assert_eq!(amount(-1_160_313.0, "ops/s"), "-1,160,313 ops/s");
        assert_eq!(amount(0.0, ""), "0");
        assert_eq!(amount(1e300, ""), "1.00e300");
    }
}
