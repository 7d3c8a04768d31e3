//! Numbers, kept as they were written.

use std::borrow::Cow;
use std::fmt;

use super::Value;

/// A number of a [`Value`]. It keeps its digits, so no type's precision stands between a file and a field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Number(Box<str>);

impl Number {
    /// A number as YAML 1.2 spells them, which includes JSON's.
    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let is_decimal = unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.')
            && unsigned.parse::<f64>().is_ok();
        let is_special = matches!(unsigned, ".inf" | ".Inf" | ".INF")
            || matches!(text, ".nan" | ".NaN" | ".NAN");
        (is_decimal || is_special || in_other_base(text).is_some()).then(|| Self(text.into()))
    }

    /// Also takes the names that JSON has to use for the numbers that it lacks, and spaces around.
    pub(super) fn from_text(text: &str) -> Option<Self> {
        let text = text.trim();
        Self::parse(text).or_else(|| text.parse::<f64>().ok().map(Self::from))
    }

    /// Its spelling.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The nearest `f64`.
    pub fn as_f64(&self) -> f64 {
        self.decimal().parse().expect("it was checked")
    }

    pub(super) fn as_f32(&self) -> f32 {
        self.decimal().parse().expect("it was checked")
    }

    /// Whether it was written with digits.
    pub(super) fn is_finite(&self) -> bool {
        self.0.bytes().any(|byte| byte.is_ascii_digit())
    }

    /// The number as an integer type, if it is a whole one that fits.
    pub fn as_integer<T: TryFrom<i128> + TryFrom<u128>>(&self) -> Option<T> {
        let decimal = self.decimal();
        if let Ok(unsigned) = decimal.parse::<u128>() {
            return unsigned.try_into().ok();
        }
        let exact = |real: &f64| real.fract() == 0.0 && real.abs() < (1u64 << 53) as f64;
        let whole = || Some(self.as_f64()).filter(exact).map(|real| real as i128);
        decimal.parse::<i128>().ok().or_else(whole)?.try_into().ok()
    }

    /// As Rust reads it.
    fn decimal(&self) -> Cow<'_, str> {
        match in_other_base(&self.0) {
            Some(whole) => whole.to_string().into(),
            None if self.is_finite() => self.as_str().into(),
            None => self.0.replace('.', "").into(),
        }
    }

    /// As JSON spells it. NaN and the infinities become strings.
    pub(crate) fn as_json(&self) -> Cow<'_, str> {
        if !self.is_finite() {
            return format!("\"{}\"", self.as_f64()).replace("inf", "Infinity").into();
        }
        let decimal = self.decimal();
        let (sign, unsigned) = decimal.split_at(usize::from(decimal.starts_with(['-', '+'])));
        let (digits, exponent) =
            unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
        let digits = digits.trim_start_matches('0');
        let lead = if digits.starts_with(|first: char| first.is_ascii_digit()) { "" } else { "0" };
        let tail = if digits.ends_with('.') { "0" } else { "" };
        let parts = [sign.trim_start_matches('+'), lead, digits, tail, exponent];
        match parts.iter().flat_map(|part| part.bytes()).eq(self.0.bytes()) {
            true => self.as_str().into(),
            false => parts.concat().into(),
        }
    }
}

fn in_other_base(text: &str) -> Option<u128> {
    let (radix, digits) = [(16, "0x"), (8, "0o")]
        .into_iter()
        .find_map(|(radix, prefix)| Some((radix, text.strip_prefix(prefix)?)))?;
    u128::from_str_radix(digits, radix).ok()
}

/// Rust's shortest spelling of a float, as readers of YAML 1.1 also take it.
fn portable(shortest: String) -> Number {
    Number(match shortest.split_once('e') {
        Some((digits, exponent)) => {
            let point = if digits.contains('.') { "" } else { ".0" };
            let plus = if exponent.starts_with('-') { "" } else { "+" };
            [digits, point, "e", plus, exponent].concat().into()
        }
        None if shortest == "NaN" => ".nan".into(),
        None if shortest.ends_with("inf") => shortest.replace("inf", ".inf").into(),
        None => shortest.into(),
    })
}

macro_rules! conversions {
    ($(|$number:ident: $($type:ty),+| $convert:expr;)+) => {$(conversions!(@each $number $convert, $($type),+);)+};
    (@each $number:ident $convert:expr, $($type:ty),+) => {$(
        impl From<$type> for Number {
            fn from($number: $type) -> Self {
                $convert
            }
        }

        impl From<$type> for Value {
            fn from(number: $type) -> Self {
                Self::Number(number.into())
            }
        }
    )+};
}

conversions! {
    |whole: i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize| Self(whole.to_string().into());
    |real: f32, f64| portable(format!("{real:?}"));
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::Number;

    #[test]
    fn every_spelling_has_one_in_json() {
        let spellings = [
            ("-0", "-0"),
            ("+1", "1"),
            ("007", "7"),
            (".5", "0.5"),
            ("-5.", "-5.0"),
            ("0.0", "0.0"),
            ("0x1F", "31"),
            ("6.6506914e-08", "6.6506914e-08"),
            ("-.inf", "\"-Infinity\""),
            (".NaN", "\"NaN\""),
        ];
        for (yaml, json) in spellings {
            assert_eq!(Number::parse(yaml).unwrap().as_json(), json);
        }
        for text in ["", ".", "-", "inf", "NaN", "1e", "1_000", "0x", "1.2.3", "--1"] {
            assert_eq!(Number::parse(text), None, "{text}");
        }
    }
}
