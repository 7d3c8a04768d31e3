//! Pieces of messages: quoted text, and the name that was probably meant.

pub(crate) use throng::__private::{nearest, quoted};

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

/// What a panic said.
pub(crate) fn panic_message(panic: &(dyn std::any::Any + Send)) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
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
