//! `FROM:TO:STEP`, counted in decimal, so that `0:1:0.1` holds 0.3 and ends at 1.

use throng_common::digits::{parse_count, whole};
use throng_common::numbers::grouped;

const MOST_PLACES: u32 = 24;

/// The values of the range, or `None` if `text` is not three numbers.
pub(super) fn expand(text: &str, most: u64) -> Option<Result<Vec<String>, String>> {
    let [from, to, step] = text.split(':').collect::<Vec<_>>().try_into().ok()?;
    let (places, from, to, step) = (0..=MOST_PLACES).find_map(|places| {
        Some((places, scaled(from, places)?, scaled(to, places)?, scaled(step, places)?))
    })?;
    Some(match (to - from).checked_div(step) {
        None => Err("its step is 0".into()),
        Some(_) if (to - from).signum() == -step.signum() => {
            Err("its step leads away from its end; a range is FROM:TO:STEP".into())
        }
        Some(last) if last >= most.into() => Err(format!("it has over {} values", grouped(most))),
        Some(last) => Ok((0..=last).map(|index| decimal(from + index * step, places)).collect()),
    })
}

/// One number, as the end of a range may be typed.
pub(super) fn number(text: &str) -> Option<f64> {
    let real = || text.trim().parse().ok().filter(|it: &f64| it.is_finite());
    real().or_else(|| scaled(text, 0).map(|whole| whole as f64)).filter(|_| !text.contains(','))
}

/// `text` × 10^`places`, if that is a whole number.
fn scaled(text: &str, places: u32) -> Option<i128> {
    let text = text.trim();
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let size = match parse_count(text) {
        Some(count) => u128::from(count).checked_mul(10u128.pow(places))?,
        None => {
            let (digits, power) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
            whole(digits.trim_start_matches('+'), places.checked_add_signed(power.parse().ok()?)?)?
        }
    };
    // The difference of two must fit as well.
    (size < 1 << 126).then(|| sign * size as i128)
}

fn decimal(scaled: i128, places: u32) -> String {
    let (size, one) = (scaled.unsigned_abs(), 10u128.pow(places));
    let sign = if scaled < 0 { "-" } else { "" };
    let text = format!("{sign}{}.{:0places$}", size / one, size % one, places = places as usize);
    text.trim_end_matches('0').trim_end_matches('.').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn range_is_exact_and_includes_an_end_that_it_meets() {
        for (range, values) in [
            ("0:0.4:0.1", "0 0.1 0.2 0.3 0.4"),
            ("1:-1:-.75", "1 0.25 -0.5"),
            ("1k:3e3:1_000", "1000 2000 3000"),
            ("1e-9:2e-9:1E-9", "0.000000001 0.000000002"),
            ("5:5:1", "5"),
        ] {
            assert_eq!(expand(range, 100).unwrap().unwrap().join(" "), values);
        }
    }

    #[test]
    fn range_without_an_end_is_an_error_and_text_is_no_range() {
        for range in ["0:1:0", "1:0:2", "0:1:-1", "0:1:1e-20", "0:100:1"] {
            assert!(expand(range, 100).unwrap().is_err(), "{range}");
        }
        for text in ["a:b:c", "1:2", "1:2:3:4", "0:nan:1", "0:1e99:1"] {
            assert!(expand(text, 100).is_none(), "{text}");
        }
    }
}
