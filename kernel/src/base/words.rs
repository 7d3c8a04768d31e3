//! Pieces of messages: the names of types, quoted text, lists of names, and the name that was probably meant.

use std::any::type_name;

/// `text` in quotes, with control characters escaped, cut short if it is long.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The names in backticks, with commas between.
pub(crate) fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

/// The name closest to `typed`, if any is close enough to be what was meant.
pub fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.chars().take(200).collect::<String>().to_lowercase();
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

/// The end of a message about an unknown name.
pub(crate) fn suggestion(nearest: Option<&str>) -> String {
    nearest.map_or(String::new(), |name| match name.contains(char::is_control) {
        true => format!("; did you mean {}?", quoted(name)),
        false => format!("; did you mean `{name}`?"),
    })
}

/// The name of a type or function without its module paths, so that moving it renames nothing.
pub(crate) fn name_of<T: ?Sized>() -> String {
    without_paths(type_name::<T>())
}

pub(crate) fn without_paths(full: &str) -> String {
    let full = full.replace("::{{closure}}", "/closure");
    full.split_inclusive(['<', '>', '(', ')', '[', ']', ',', ';', '&', ' '])
        .map(|path| path.rsplit_once("::").map_or(path, |(_, last)| last))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::name_of;

    #[test]
    fn names_leave_out_module_paths() {
        fn name<T>(_: T) -> String {
            name_of::<T>()
        }
        assert_eq!(name_of::<Vec<(String, crate::base::Key)>>(), "Vec<(String, Key)>");
        assert_eq!(name(|| ()), "names_leave_out_module_paths/closure");
    }
}
