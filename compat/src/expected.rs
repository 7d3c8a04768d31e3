//! Compares what a program prints with what it printed under the release, in `expected/`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::Result;

pub fn in_this_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Runs `program` on 1, 2, 3 and 8 threads. Each time it must give the lines of `expected/NAME.txt`.
pub fn assert_as_released(name: &str, program: impl Fn() -> Result<Vec<String>> + Sync) -> Result {
    let file = in_this_crate(&format!("expected/{name}.txt"));
    for threads in [1, 2, 3, 8] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let text = pool.install(&program)?.join("\n") + "\n";
        // `scripts/check-compat` sets this, where the crate is built against the release itself.
        if env::var_os("THRONG_IS_THE_RELEASE").is_some() && !file.exists() {
            fs::write(&file, &text)?;
        }
        let released =
            fs::read_to_string(&file).map_err(|error| format!("{}: {error}", file.display()))?;
        let [text, released] = [&text, &released].map(|it| without_the_epidemics_hash(it));
        assert_same_lines(&text, &released, &format!("{name}.txt, with {threads} threads"));
    }
    Ok(())
}

/// The release's epidemic held mutes and a census, which its state hash covered. A built-in model promises
/// its metrics and recordings. The programs of this crate pin the hash itself.
fn without_the_epidemics_hash(text: &str) -> String {
    let kept = |line: &str| match (line.split_once(':'), line.split_once(',')) {
        (Some((step, _)), Some((_, metrics))) if metrics.contains(" recovered ") => {
            format!("{step}:{metrics}")
        }
        _ => line.into(),
    };
    text.split_inclusive('\n').map(kept).collect()
}

#[track_caller]
pub fn assert_same_lines(ours: &str, released: &str, what: &str) {
    for (index, (ours, released)) in ours.split('\n').zip(released.split('\n')).enumerate() {
        assert_eq!(ours, released, "line {} of {what}; the release's is on the right", index + 1);
    }
    assert_eq!(ours.len(), released.len(), "the length of {what}");
}
