//! What the fuzz targets share. `scripts/fuzz` runs them.

use std::fs;
use std::path::{Path, PathBuf};

/// Puts inputs to start from into a target's corpus.
pub fn seed(target: &str, inputs: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&corpus).unwrap();
    for (number, input) in inputs.into_iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), input).unwrap();
    }
}

/// The string literals of a test's source that have a line break: the files that it reads.
pub fn files_in(source: &str) -> Vec<String> {
    let source = source.replace("\\\"", "\0").replace("\\\n", "");
    let unescaped = |text: &str| {
        text.replace("\\n", "\n").replace("\\t", "\t").replace("\\r", "\r").replace('\0', "\"")
    };
    let literals = source.split('"').skip(1).step_by(2).map(unescaped);
    literals.filter(|text| text.contains('\n')).collect()
}

/// The input as a file, for the readers that take a path.
pub fn as_file(name: &str, input: &[u8]) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/inputs").join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    // Some file systems wait for the disk when a file is overwritten.
    let _ = fs::remove_file(&path);
    fs::write(&path, input).unwrap();
    path
}
