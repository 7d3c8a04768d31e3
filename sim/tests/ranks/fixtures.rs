//! Checkpoints with the sections that only ranks write, which every later version must resume. Never write
//! them anew. They hold the components of `parts` and `guild`, which may therefore change only as old files allow.

use std::fs;
use std::path::{Path, PathBuf};

use throng::Ranks;
use throng_sim::{Simulation, on_ranks};

use crate::{guild, parts};

/// A checkpoint of two ranks after step 2, of which each shard has this section.
fn stored(name: &str, section: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-2").join(name);
    for shard in fs::read_dir(path.with_extension("checkpoint.ranks")).unwrap() {
        let bytes = fs::read(shard.unwrap().path()).unwrap();
        assert!(bytes.windows(section.len()).any(|it| it == section.as_bytes()));
    }
    path
}

#[test]
fn stored_parts_still_keep_their_nodes_together() {
    let (path, folder) = (stored("parts.checkpoint", "parts"), tempfile::tempdir().unwrap());
    parts::write_files(folder.path());
    let whole = parts::start(folder.path(), false, Ranks::default()).unwrap();
    let (expected, ..) = parts::finish(whole).unwrap();
    for count in [1, 2, 4] {
        let resume = |ranks| parts::finish(Simulation::resume_on(&ranks, &path)?);
        let (hash, bytes, _) = on_ranks(count, resume).unwrap().pop().unwrap();
        assert!(hash == expected && bytes < 1000, "{count} ranks: {bytes} bytes");
    }
}

#[test]
fn stored_unsent_events_still_reach_their_recipients() {
    let path = stored("unsent-events.checkpoint", "unsent events");
    let expected = guild::course(&mut guild::start(true, Ranks::default()).unwrap(), 6).unwrap();
    for count in [1, 2, 3] {
        let resume = |ranks| guild::course(&mut Simulation::resume_on(&ranks, &path)?, 6);
        assert_eq!(on_ranks(count, resume).unwrap()[0], expected[2..], "{count} ranks");
    }
}
