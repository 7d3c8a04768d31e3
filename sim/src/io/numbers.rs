//! Numbers as people type them and like to read them.
//!
//! Whole numbers are read exactly, never by way of a float.

/// Reads `1000000`, `1_000_000`, `1,000,000`, `1e6`, `1M` or `2.5k`.
pub(crate) fn parse_count(text: &str) -> Option<u64> {
    let text = text.trim().replace('_', "");
    let text = text.strip_prefix('+').unwrap_or(&text);
    let text = without_grouping(text)?;
    let suffixes = [(['k', 'K'], 3), (['m', 'M'], 6), (['g', 'G'], 9), (['b', 'B'], 9)];
    let suffixed = suffixes.iter().find_map(|(s, power)| Some((text.strip_suffix(*s)?, *power)));
    let (decimal, power) = match (suffixed, text.split_once(['e', 'E'])) {
        (Some(suffixed), _) => suffixed,
        (None, Some((decimal, power))) => (decimal, power.parse().ok()?),
        // A thousand in much of the world, and one in the rest.
        (None, None) if text.ends_with(".000") => return None,
        (None, None) => (text.as_str(), 0),
    };
    whole(decimal, power)?.try_into().ok()
}

/// `text` without its commas, if they all stand between groups of three digits.
fn without_grouping(text: &str) -> Option<String> {
    let is_group = |group: &str| group.len() == 3 && is_digits(group);
    text.split(',').skip(1).all(is_group).then(|| text.replace(',', ""))
}

/// `decimal` × 10^`power`, if that is a whole number.
pub(crate) fn whole(decimal: &str, power: u32) -> Option<u128> {
    let (integer, fraction) = decimal.split_once('.').unwrap_or((decimal, ""));
    let fraction = fraction.trim_end_matches('0');
    let digits = format!("{integer}{fraction}");
    let zeros = power.checked_sub(fraction.len().try_into().ok()?)?;
    let digits: u128 = is_digits(&digits).then(|| digits.parse().ok())??;
    digits.checked_mul(10u128.checked_pow(zeros)?)
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `1,234,567`.
pub(crate) fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// `1 step` or `2,000 steps`.
pub(crate) fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count), if count == 1 { one } else { many })
}

/// `value` to at least `digits` significant digits.
pub(crate) fn rounded(value: f64, digits: usize) -> String {
    if value == 0.0 || !value.is_finite() {
        return value.to_string();
    }
    match value.abs().log10().floor() as isize {
        power @ -4..9 => format!("{value:.*}", (digits - 1).saturating_add_signed(-power)),
        _ => format!("{value:.*e}", digits - 1),
    }
}

/// `value` in the largest of `units`, each a thousand of the one before, that it fills.
fn scaled(mut value: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value >= 999.5 && unit + 1 < units.len() {
        value /= 1000.0;
        unit += 1;
    }
    format!("{}{}", rounded(value, 3), units[unit])
}

pub(crate) fn bytes(bytes: f64) -> String {
    scaled(bytes, &[" bytes", " kB", " MB", " GB", " TB", " PB", " EB"])
}

pub(crate) fn seconds(seconds: f64) -> String {
    scaled(seconds * 1e9, &[" ns", " µs", " ms", " s"])
}

/// `12.3 million`.
pub(crate) fn amount(amount: f64) -> String {
    scaled(amount, &["", " thousand", " million", " billion", " trillion"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_million_is_a_million() {
        for text in ["1000000", "1_000_000", "1,000,000", "1e6", "1E+6", "1M", "1000k", "0.001G"] {
            assert_eq!(parse_count(text), Some(1_000_000), "{text}");
        }
    }

    #[test]
    fn counts_are_exact_up_to_the_last_64_bit_number() {
        assert_eq!(parse_count("18446744073709551615"), Some(u64::MAX));
        assert_eq!(parse_count("9.007199254740993e15"), Some(9_007_199_254_740_993));
        assert_eq!(parse_count("18446744073709551616"), None);
    }

    #[test]
    fn fractions_and_ambiguous_spellings_are_not_counts() {
        for text in ["", "M", "-1", "1.5", "1.000", "1,5", "1e-3", "1e999", "1.2345k", "nan", "½"]
        {
            assert_eq!(parse_count(text), None, "{text}");
        }
    }

    #[test]
    fn amounts_are_shown_in_a_fitting_unit() {
        assert_eq!(grouped(1_002_030), "1,002,030");
        assert_eq!(seconds(0.012_34), "12.3 ms");
        assert_eq!(bytes(1_500_000.0), "1.50 MB");
        assert_eq!(amount(2.5e8), "250 million");
    }
}
