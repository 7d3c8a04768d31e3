//! Writing numbers as people like to read them.

/// Units of time, each a thousand of the one before.
pub const TIMES: [&str; 4] = ["ns", "µs", "ms", "s"];

/// `1,234,567`.
pub fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// `1 step` or `2,000 steps`.
pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count), if count == 1 { one } else { many })
}

/// `value` to at least `digits` significant digits.
pub fn rounded(value: f64, digits: usize) -> String {
    if value == 0.0 || !value.is_finite() {
        return value.to_string();
    }
    match value.abs().log10().floor() as isize {
        power @ -4..9 => format!("{value:.*}", (digits - 1).saturating_add_signed(-power)),
        _ => format!("{value:.*e}", digits - 1),
    }
}

/// The largest of `units` that `value` fills, and its size. Each is a thousand of the one before.
pub fn fitting_unit<'a>(value: f64, units: &[&'a str]) -> (f64, &'a str) {
    let (mut size, mut unit) = (1.0, 0);
    // From 999.5, three digits would round up to a thousand.
    while value.abs() / size >= 999.5 && unit + 1 < units.len() {
        (size, unit) = (size * 1000.0, unit + 1);
    }
    (size, units[unit])
}

fn with_unit(value: f64, units: &[&str]) -> String {
    let (size, unit) = fitting_unit(value, units);
    format!("{} {unit}", rounded(value / size, 3)).trim_end().into()
}

/// `1.50 MB`.
pub fn bytes(bytes: f64) -> String {
    with_unit(bytes, &["bytes", "kB", "MB", "GB", "TB", "PB", "EB"])
}

/// `12.3 ms`.
pub fn seconds(seconds: f64) -> String {
    nanoseconds(seconds * 1e9)
}

/// `12.3 µs`.
pub fn nanoseconds(nanoseconds: f64) -> String {
    with_unit(nanoseconds, &TIMES)
}

/// `12.3 million`.
pub fn amount(amount: f64) -> String {
    with_unit(amount, &["", "thousand", "million", "billion", "trillion"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_shown_in_a_fitting_unit() {
        assert_eq!(grouped(1_002_030), "1,002,030");
        assert_eq!(seconds(0.012_34), "12.3 ms");
        assert_eq!(bytes(1_500_000.0), "1.50 MB");
        assert_eq!(amount(2.5e8), "250 million");
    }
}
