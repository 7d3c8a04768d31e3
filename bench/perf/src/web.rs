//! Where a repository and its commits are on the web.

/// The page of a remote such as `git@host:owner/name.git`, without any password. `None` for a path.
pub(crate) fn web_address(remote: &str) -> Option<String> {
    let (scheme, rest) = remote.split_once("://").unwrap_or(("", remote));
    let (host, path) = rest.split_once(if scheme.is_empty() { ':' } else { '/' })?;
    let host = host.rsplit('@').next()?;
    let (scheme, host) = match scheme {
        "http" | "https" => (scheme, host),
        "" | "ssh" | "git" => ("https", host.split(':').next()?),
        _ => return None,
    };
    let path = path.trim_matches('/').trim_end_matches(".git");
    let is_plain = |part: &str, others: &str| {
        part.len() > 1 && part.chars().all(|it| it.is_ascii_alphanumeric() || others.contains(it))
    };
    (is_plain(host, ".-:") && is_plain(path, "/._-~%+"))
        .then(|| format!("{scheme}://{host}/{path}"))
}

#[cfg(test)]
mod tests {
    use super::web_address;

    #[test]
    fn every_form_of_a_remote_gives_its_page_and_nothing_else_gives_one() {
        for remote in [
            "git@example.org:some/town.git",
            "ssh://git@example.org:2222/some/town",
            "https://name:secret@example.org/some/town.git/",
        ] {
            assert_eq!(web_address(remote).as_deref(), Some("https://example.org/some/town"));
        }
        for remote in
            ["../remote", "file:///a/b", "C:/a/b", "javascript:alert(1)", "https://a.b/\"><i>"]
        {
            assert_eq!(web_address(remote), None, "{remote}");
        }
    }
}
