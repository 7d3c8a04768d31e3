//! Reading numbers as people type them.
//!
//! Whole numbers are read exactly, never by way of a float.

/// Reads `1000000`, `1_000_000`, `1,000,000`, `1e6`, `1M` or `2.5k`.
pub fn parse_count(text: &str) -> Option<u64> {
    let text = text.trim().replace('_', "");
    let text = text.strip_prefix('+').unwrap_or(&text);
    first_group(text, |letter| letter == ',')?;
    let text = text.replace(',', "");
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

/// The `12` of `12,345,678`: what precedes the first separator, if each is followed by three digits.
pub fn first_group(text: &str, is_separator: impl Fn(char) -> bool) -> Option<&str> {
    let mut groups = text.split(is_separator);
    groups.next().filter(|_| groups.all(|group| group.len() == 3 && is_digits(group)))
}

/// `decimal` × 10^`power`, if that is a whole number.
pub fn whole(decimal: &str, power: u32) -> Option<u128> {
    let (integer, fraction) = decimal.split_once('.').unwrap_or((decimal, ""));
    let fraction = fraction.trim_end_matches('0');
    let digits = format!("{integer}{fraction}");
    let zeros = power.checked_sub(fraction.len().try_into().ok()?)?;
    let digits: u128 = is_digits(&digits).then(|| digits.parse().ok())??;
    digits.checked_mul(10u128.checked_pow(zeros)?)
}

/// Whether `text` is one or more of the digits 0 to 9.
#[inline]
pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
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
}
