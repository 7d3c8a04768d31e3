//! Pieces of messages: quoted text, and the name that was probably meant.

/// `text` in quotes, with control characters escaped, cut short if it is long.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The name closest to `typed`, if any is close enough to be what was meant.
pub(crate) fn nearest<'a>(
    typed: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let by_edits = strsim::normalized_damerau_levenshtein(&typed, &name);
        let is_part = typed.len() >= 3 && (name.contains(&typed) || typed.contains(&name));
        if is_part && name.len() >= 3 { by_edits.max(0.5) } else { by_edits }
    };
    let scored = names.into_iter().map(|name| (likeness(name), name));
    let best = scored.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
    (best.0 >= 0.5).then_some(best.1)
}

/// Says that there is no `kind` called `typed`, which one is nearest, and which there are.
pub(crate) fn unknown(kind: &str, typed: &str, names: &[&str]) -> String {
    let start = format!("there is no {kind} {}", quoted(typed));
    let all = names.join(", ");
    match nearest(typed, names.iter().copied()) {
        Some(name) => format!("{start}; did you mean `{name}`? The {kind}s are: {all}"),
        None if names.is_empty() => format!("{start}, nor any other"),
        None => format!("{start}; the {kind}s are: {all}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typos_and_abbreviations_find_their_name_and_strangers_find_none() {
        let names = ["contacts", "transmit", "recover"];
        assert_eq!(nearest("trasnmit", names), Some("transmit"));
        assert_eq!(nearest("RECOVERY_RATE", names), Some("recover"));
        assert_eq!(nearest("con", names), Some("contacts"));
        assert_eq!(nearest("gamma", names), None);
    }
}
