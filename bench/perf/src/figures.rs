//! Numbers as people read them.

const TIMES: [(f64, &str); 4] = [(1e9, "s"), (1e6, "ms"), (1e3, "µs"), (1.0, "ns")];
const SIZES: [(f64, &str); 4] = [(1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1.0, "B")];

/// Three significant digits, or a whole number in groups of three.
pub(crate) fn number(value: f64) -> String {
    let size = value.abs();
    if size != 0.0 && !(1e-4..1e15).contains(&size) {
        return format!("{value:.2e}");
    }
    if size < 99.95 && value.fract() != 0.0 {
        let rounded_up = size * 1.0005;
        return format!("{value:.*}", (2.0 - rounded_up.log10().floor()) as usize);
    }
    let digits = format!("{size:.0}").into_bytes();
    let groups: Vec<_> = digits.rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{}{}", if value < 0.0 { "-" } else { "" }, groups.join(","))
}

pub(crate) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{} {}", number(count as f64), if count == 1 { one } else { many })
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
    let suits = multiples.into_iter().find(|&(scale, _)| value.abs() >= scale * 0.9995);
    let (scale, name) = suits.unwrap_or((1.0, base));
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
