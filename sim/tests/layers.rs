//! The kernel and `throng-sim` keep to the layers that `docs/architecture.md` describes, and `unsafe`
//! to the files that `docs/safety.md` accounts for.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// Lowest first. Those with a comma between stand side by side, and do not import each other.
const KERNEL: &str = "base → storage → events → access → query → system → model → persist → ranks → world → schedule";
const SIM: &str =
    "io → space, network → formats → model → simulation → record, cluster, inspect → cli → python";

const MOST_UNSAFE_FILES: usize = 30;

/// Each file's text, by its path below some folder.
type Files = BTreeMap<String, String>;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn rust_files(folder: &str) -> Files {
    let (mut files, mut folders) = (Files::new(), vec![String::new()]);
    while let Some(below) = folders.pop() {
        for entry in fs::read_dir(repository().join(folder).join(&below)).unwrap() {
            let (entry, mut path) = (entry.unwrap(), below.clone());
            path += entry.file_name().to_str().unwrap();
            if entry.path().is_dir() && entry.file_name() != "target" {
                folders.push(path + "/");
            } else if path.ends_with(".rs") {
                files.insert(path, fs::read_to_string(entry.path()).unwrap());
            }
        }
    }
    files
}

fn code(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.trim_start().starts_with("//"))
}

fn first_word(text: &str) -> &str {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap()
}

/// What follows each `marker` in a line.
fn after<'a>(line: &'a str, marker: &'a str) -> impl Iterator<Item = &'a str> {
    line.match_indices(marker).map(move |(at, _)| &line[at + marker.len()..])
}

fn layer_of(path: &str) -> &str {
    path.split('/').next().unwrap()
}

struct Layers<'a>(BTreeMap<&'a str, usize>);

impl<'a> Layers<'a> {
    fn new(order: &'a str) -> Self {
        let levels = order.split(" → ").zip(0..);
        Self(
            levels
                .flat_map(|(names, level)| names.split(", ").map(move |it| (it, level)))
                .collect(),
        )
    }

    fn may_use(&self, user: &str, used: &str) -> bool {
        user == used || self.0.get(used).is_some_and(|level| *level < self.0[user])
    }

    fn breaches(&self, files: &Files) -> Vec<String> {
        let (inside, outside): (Files, Files) =
            files.clone().into_iter().partition(|(path, _)| self.0.contains_key(layer_of(path)));
        let strays = outside.keys().filter(|path| *path != "lib.rs");
        let mut found: Vec<_> = strays.map(|path| format!("{path} is in no layer")).collect();
        found.extend(inside.iter().flat_map(|(path, text)| self.upward_paths(path, text)));
        found.extend(self.upward_calls(&inside));
        found
    }

    /// Paths that lead to a higher layer, or through the exports of `lib.rs`.
    fn upward_paths(&self, path: &str, text: &str) -> Vec<String> {
        let mut depth = path.trim_end_matches("/mod.rs").split('/').count();
        let mut found = Vec::new();
        for line in code(text) {
            depth += usize::from(line == "mod tests {");
            // What an exported macro expands to has to go through `lib.rs`.
            let line = line.replace("$crate::", "");
            let mut named = after(&line, "crate::").map(first_word);
            if line.contains(&"super::".repeat(depth))
                || named.any(|it| !self.may_use(layer_of(path), it))
            {
                found.push(format!("{path}: {}", line.trim()));
            }
        }
        found
    }

    /// A higher layer can add a method to a lower one's type, and calling that takes no import. So this
    /// looks for calls of such a method from a layer in and below which nothing has its name.
    fn upward_calls(&self, files: &Files) -> Vec<String> {
        let (mut types, mut functions) = (BTreeSet::new(), BTreeSet::new());
        for (path, text) in files {
            for line in code(text) {
                let defined =
                    |keyword| after(line, keyword).map(|it| (layer_of(path), first_word(it)));
                types.extend(defined("struct ").chain(defined("enum ")));
                functions.extend(defined("fn "));
            }
        }
        let mut added = Vec::new();
        for (path, text) in files {
            let mut extends_lower_type = false;
            for line in code(text) {
                if line.starts_with("impl") && !line.contains(" for ") {
                    let name = without_generics(line).split_whitespace().nth(1).map(String::from);
                    let name = name.unwrap_or_default();
                    extends_lower_type =
                        name != "dyn" && !types.contains(&(layer_of(path), &*name));
                }
                extends_lower_type &= line != "}";
                let methods =
                    after(line, "fn ").filter(|_| extends_lower_type && line.contains("pub"));
                added.extend(methods.map(|it| (layer_of(path), first_word(it))));
            }
        }
        let mut found = Vec::new();
        for (path, text) in files {
            let user = layer_of(path);
            for &(layer, method) in added.iter().filter(|(layer, _)| !self.may_use(user, layer)) {
                let has_own =
                    functions.iter().any(|&(at, it)| it == method && self.may_use(user, at));
                if !has_own
                    && !STANDARD_METHODS.contains(&method)
                    && code(text).any(|line| line.contains(&format!(".{method}(")))
                {
                    found.push(format!("{path} calls `{method}` of {layer}"));
                }
            }
        }
        found
    }
}

/// The standard library has methods of these names too.
const STANDARD_METHODS: [&str; 1] = ["read"];

fn without_generics(line: &str) -> String {
    let mut depth = 0;
    let is_outside = |letter: &char| {
        depth += i32::from(*letter == '<') - i32::from(*letter == '>');
        depth == 0 && *letter != '>'
    };
    line.chars().filter(is_outside).collect()
}

#[test]
fn imports_run_one_way() {
    let manual = fs::read_to_string(repository().join("docs/architecture.md")).unwrap();
    for (folder, order) in [("kernel/src", KERNEL), ("sim/src", SIM)] {
        let (layers, files) = (Layers::new(order), rust_files(folder));
        assert_eq!(layers.breaches(&files), [""; 0], "in {folder}");
        assert!(layers.0.keys().all(|layer| files.contains_key(&format!("{layer}/mod.rs"))));
        assert!(manual.contains(order), "docs/architecture.md should show {order}");
    }
}

#[test]
fn each_way_to_reach_a_higher_layer_is_seen() {
    let high = "impl<T> Low<T> {\n    pub(crate) fn lifted(&self) {}\n}";
    let breaches = |path: &str, text: &str| {
        let files = [("low/mod.rs", "struct Low<T>(T);"), ("high/mod.rs", high), (path, text)];
        let files = files.into_iter().map(|(path, text)| (path.into(), text.into())).collect();
        Layers::new("low → high, beside").breaches(&files).len()
    };
    assert_eq!(breaches("high/a.rs", "use crate::low::Low;\nuse super::b;\nlow.lifted();"), 0);
    assert_eq!(breaches("low/a.rs", "/// [`World`](crate::World)"), 0);
    for (path, text) in [
        ("low/a.rs", "use crate::high::Thing;"),
        ("low/a.rs", "let thing = crate::Thing::new();"),
        ("low/a.rs", "use crate::{low::Low, high::Thing};"),
        ("low/a.rs", "use super::super::high::Thing;"),
        ("low/a.rs", "low.lifted();"),
        ("beside/mod.rs", "use super::high::Thing;"),
        ("beside/mod.rs", "use crate::high::Thing;"),
        ("loose.rs", ""),
    ] {
        assert_eq!(breaches(path, text), 1, "{path}: {text}");
    }
}

#[test]
fn the_page_on_safety_accounts_for_every_file_with_unsafe_code() {
    let page = fs::read_to_string(repository().join("docs/safety.md")).unwrap();
    let mut with_unsafe = BTreeSet::new();
    for folder in ["kernel", "sim", "bench", "examples", "fuzz", "compat"] {
        // The workspace denies that lint, so a file has to name it.
        let lint = ["(unsafe", "code"].join("_");
        let allows = |text: &str| code(text).any(|it| it.contains(&lint) && !it.contains("forbid"));
        let files = rust_files(folder).into_iter().filter(|(_, text)| allows(text));
        with_unsafe.extend(files.map(|(path, _)| format!("{folder}/{path}")));
    }
    let list = page.split_once("## The files").unwrap().1;
    let listed = list.split('`').filter(|it| it.ends_with(".rs"));
    let whole = |it: &str| {
        if repository().join(it).exists() { it.into() } else { format!("kernel/src/{it}") }
    };
    assert_eq!(listed.map(whole).collect::<BTreeSet<String>>(), with_unsafe);
    assert!(with_unsafe.len() <= MOST_UNSAFE_FILES, "{} files", with_unsafe.len());
}
