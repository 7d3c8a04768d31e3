//! Numbers as spreadsheets save them around the world: `1,234.5`, `1.234,5` or `1 234,5`.
//!
//! Whether `1,234` is about one or a thousand is decided by the file's other numbers.

use std::borrow::Cow;

use throng_common::digits::{first_group, is_digits};

use super::sheet;
use super::words::quoted;

/// What may stand between groups of digits, besides a point or a comma.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{2009}', '\u{202f}', '\'', '’'];

/// Which decimal marks a file is seen to use.
#[derive(Clone, Copy, Default)]
pub(crate) struct Numerals {
    point: bool,
    comma: bool,
}

impl Numerals {
    pub(crate) fn of<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        cells.fold(Self::default(), Self::with)
    }

    /// With what one more cell shows.
    #[inline]
    pub(crate) fn with(self, cell: &str) -> Self {
        let mut marks = cell.bytes().filter(|&byte| byte == b'.' || byte == b',');
        let is_known = match (marks.next(), marks.next()) {
            (None, _) => true,
            (Some(b'.'), None) => self.point,
            (Some(_), None) => self.comma,
            _ => false,
        };
        if is_known { self } else { self.with_readings(cell) }
    }

    fn with_readings(self, cell: &str) -> Self {
        match readings(cell.trim()) {
            [Some(_), None] => Self { point: true, ..self },
            [None, Some(_)] => Self { comma: true, ..self },
            _ => self,
        }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        Self { point: self.point || other.point, comma: self.comma || other.comma }
    }

    pub(crate) fn has_decimal_comma(self) -> bool {
        self.comma
    }

    /// The number with a decimal point and no groups. What is no number is left for the scene to refuse.
    #[inline]
    pub(crate) fn read(self, cell: &str, is_whole: bool) -> Result<Cow<'_, str>, String> {
        let is_plain = |mark: u8| {
            let is_allowed = |byte: u8| byte.is_ascii_digit() || byte == b'-' || byte == b'e';
            let mut others = cell.bytes().filter(|&byte| !is_allowed(byte));
            others.next().is_none_or(|first| first == mark) && others.next().is_none()
        };
        match self {
            Self { comma: false, .. } if is_plain(b'.') => Ok(cell.into()),
            Self { comma: true, point: false } if is_plain(b',') => {
                Ok(cell.replace(',', ".").into())
            }
            _ => self.choose(cell, is_whole).map(Cow::from),
        }
    }

    fn choose(self, cell: &str, is_whole: bool) -> Result<String, String> {
        let cell_in_quotes = || quoted(cell);
        let number = match (readings(cell), self) {
            ([Some(point), Some(comma)], _) if point == comma => point,
            ([Some(point), Some(_)], Self { point: true, comma: false }) => point,
            ([Some(_), Some(comma)], Self { point: false, comma: true }) => comma,
            ([Some(point), Some(_)], Self { point: false, comma: false })
                if is_whole || !cell.contains(',') =>
            {
                point
            }
            ([Some(point), Some(comma)], _) => {
                return Err(format!(
                    "{} could be {point} or {comma}; write it so",
                    cell_in_quotes()
                ));
            }
            ([Some(only), None] | [None, Some(only)], _) => only,
            ([None, None], _) => cell.into(),
        };
        match is_whole && sheet::is_rounded(&number) {
            true => Err(format!(
                "a spreadsheet has rounded {}; format the column as text",
                cell_in_quotes()
            )),
            false => Ok(number),
        }
    }
}

/// The number with a point as its decimal mark, and with a comma.
fn readings(cell: &str) -> [Option<String>; 2] {
    [('.', ','), (',', '.')].map(|(decimal, group)| {
        let cell = cell.strip_prefix('\'').unwrap_or(cell).replace('−', "-");
        let unsigned = cell.trim_start_matches(['-', '+']);
        let sign = &cell[..cell.len() - unsigned.len()];
        let (digits, power) =
            unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
        let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
        let is_separator = |it| it == group || SPACERS.contains(&it);
        let is_lead = |first: &str| is_digits(first) && first.len() <= 3 && !first.starts_with('0');
        let is_grouped_well = !whole.contains(is_separator)
            || (power.is_empty() && first_group(whole, is_separator).is_some_and(is_lead));
        let point = if fraction.is_empty() { "" } else { "." };
        let number = format!("{sign}{}{point}{fraction}{power}", whole.replace(is_separator, ""));
        (is_grouped_well && number.parse::<f64>().is_ok()).then_some(number)
    })
}

/// Whether `text` starts with what a spreadsheet saves for a formula that failed.
pub(crate) fn starts_with_cell_error(text: &str) -> bool {
    let errors = ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"];
    errors.iter().any(|error| text.starts_with(error))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(cells: &[&str]) -> Result<Vec<String>, String> {
        let numerals = Numerals::of(cells.iter().copied());
        cells.iter().map(|cell| numerals.read(cell, false).map(String::from)).collect()
    }

    #[test]
    fn other_numbers_of_the_file_settle_what_one_alone_cannot() {
        assert_eq!(read(&["1,234", "0,500", "1.234"]).unwrap(), ["1.234", "0.500", "1234"]);
        assert_eq!(read(&["1,234", "2.5", "1.234"]).unwrap(), ["1234", "2.5", "1.234"]);
        assert_eq!(
            read(&["−1 234,5", "1,5E-07", "1.234.567"]).unwrap(),
            ["-1234.5", "1.5E-07", "1234567"]
        );
        assert_eq!(read(&["1.234", "7", "NaN"]).unwrap(), ["1.234", "7", "NaN"]);
    }

    #[test]
    fn number_in_doubt_is_refused() {
        assert!(read(&["1,234"]).unwrap_err().contains("could be 1234 or 1.234"));
        assert!(read(&["1.234", "0.5", "0,5"]).is_err());
        assert!(Numerals::default().read("9.22337E+18", true).unwrap_err().contains("rounded"));
        assert_eq!(Numerals::default().read("1.00E+02", true).unwrap(), "1.00E+02");
    }
}
