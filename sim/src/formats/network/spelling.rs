//! When two spellings are one node.
//!
//! An id is text, so `007` is not `7` and `Ada` is not `ada`. The exceptions are spellings that
//! programs, not people, introduce: a whole number written as a float, and decomposed accents.

use std::borrow::Cow;

use throng_common::digits::{is_digits, whole};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::io::numerals::starts_with_cell_error;
use crate::io::sheet;
use crate::io::words::quoted;

const MOST_BYTES: usize = 1000;

/// The one spelling of `id`, or why it cannot be an id.
pub(super) fn canonical(id: &str) -> Result<Cow<'_, str>, String> {
    if id.len() > MOST_BYTES {
        return Err(format!("the id {} is longer than {MOST_BYTES} bytes", quoted(id)));
    }
    if is_digits(id) {
        return Ok(id.into());
    }
    if id.contains('\n') {
        return Err(format!("the id {} runs over several lines; is a quote missing?", quoted(id)));
    }
    if ["-", "--", "->", "-->", "<-", "<->", "=>", "|", ":", "–", "→"].contains(&id) {
        let separators = "spaces, tabs, commas, semicolons or |";
        return Err(format!("{} is not a node id; separate ids by {separators}", quoted(id)));
    }
    Ok(match float_as_whole(id)? {
        Some(number) => number.into(),
        None if is_nfc(id) => id.into(),
        None => id.nfc().collect::<String>().into(),
    })
}

/// The whole number in pandas's `7.0`, R's `1e+05` or numpy's `7.000e+00`.
fn float_as_whole(id: &str) -> Result<Option<String>, String> {
    let (sign, size) = id.split_at(usize::from(id.starts_with('-')));
    let (decimal, power) = match size.split_once("e+").or_else(|| size.split_once("E+")) {
        Some((decimal, power)) => (decimal, power.parse().ok()),
        None => (size, size.split_once('.').filter(|(_, zeros)| is_digits(zeros)).map(|_| 0)),
    };
    let Some(number) = power.and_then(|power| whole(decimal, power)) else {
        return Ok(None);
    };
    if sheet::is_rounded(size) {
        let advice = "format the column as text and save it again";
        return Err(format!("the id {} was rounded by a spreadsheet; {advice}", quoted(id)));
    }
    Ok(Some(format!("{sign}{number}")))
}

/// What ids have in common that are distinct, but may well be meant as one.
pub(super) fn folded(id: &str) -> Cow<'_, str> {
    if is_digits(id) {
        return id[id.find(|digit| digit != '0').unwrap_or(id.len() - 1)..].into();
    }
    if id.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()) {
        return id.into();
    }
    let plain = id.nfkc().filter(|&letter| !letter.is_whitespace() && letter != ',');
    let plain = plain.collect::<String>().to_lowercase();
    plain.trim_start_matches('+').trim_end_matches('.').to_owned().into()
}

pub(super) fn is_number(field: &str) -> bool {
    is_digits(field) || field.parse::<f64>().is_ok_and(f64::is_finite)
}

/// Whether programs write `id` where a value is missing.
pub(super) fn means_missing(id: &str) -> bool {
    let marks = ["na", "n/a", "<na>", "nan", "null", "none", "\\n", "?"];
    marks.iter().any(|mark| id.eq_ignore_ascii_case(mark)) || starts_with_cell_error(id)
}
