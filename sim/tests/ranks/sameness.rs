//! A divided run has the states of an undivided one, also across checkpoints.

use std::fs;
use std::path::Path;

use throng::Ranks;
use throng_sim::{Options, Result, Simulation, on_ranks};

use crate::bazaar::Bazaar;

const STEPS: u64 = 12;

/// The state hash, and the metrics.
type State = (u64, [f64; 3]);

fn start(by_space: bool, ranks: Ranks) -> Result<Simulation<Bazaar>> {
    Simulation::new(Bazaar { by_space }, &Options::new().seed(5).ranks(ranks))
}

/// The state after each step up to `last`.
fn course(simulation: &mut Simulation<Bazaar>, last: u64) -> Result<Vec<State>> {
    let mut states = Vec::new();
    while simulation.world.steps() < last {
        simulation.step()?;
        simulation.world.validate();
        let [traders, east, deaths] = ["traders", "east", "deaths"].map(|it| simulation.metric(it));
        states.push((simulation.world.state_hash(), [traders?, east?, deaths?]));
    }
    Ok(states)
}

fn undivided() -> Vec<State> {
    let states = course(&mut start(false, Ranks::default()).unwrap(), STEPS).unwrap();
    assert!(states[STEPS as usize - 1].1[2] > 10.0, "there are deaths to count");
    states
}

fn save_at(step: u64, by_space: bool, count: usize, path: &Path) {
    let save = |ranks| {
        let mut simulation = start(by_space, ranks)?;
        course(&mut simulation, step)?;
        simulation.save_checkpoint(path)
    };
    on_ranks(count, save).unwrap();
}

#[test]
fn every_rank_sees_the_states_of_an_undivided_run() {
    let expected = undivided();
    for (by_space, count) in [false, true].into_iter().flat_map(|it| [2, 3, 6].map(|n| (it, n))) {
        let run = |ranks| {
            let mut simulation = start(by_space, ranks)?;
            Ok((course(&mut simulation, STEPS)?, simulation.world.len()))
        };
        for (states, held) in on_ranks(count, run).unwrap() {
            assert_eq!(states, expected, "by space: {by_space}, {count} ranks");
            assert!((1..300).contains(&held), "{held} entities on one of {count} ranks");
        }
    }
}

#[test]
fn a_checkpoint_resumes_on_any_number_of_ranks() {
    let (expected, folder) = (undivided(), tempfile::tempdir().unwrap());
    let path = folder.path().join("c");
    for by_space in [false, true] {
        for (before, after) in [(3, 3), (3, 1), (3, 2), (2, 5), (1, 4)] {
            // Offers and changes are unread then.
            save_at(5, by_space, before, &path);
            let resume = |ranks| course(&mut Simulation::resume_on(&ranks, &path)?, STEPS);
            let states = on_ranks(after, resume).unwrap().swap_remove(0);
            assert_eq!(states, expected[5..], "by space: {by_space}, {before} to {after} ranks");
        }
    }
    let left = Vec::from_iter(fs::read_dir(folder.path()).unwrap().map(|it| it.unwrap().path()));
    assert_eq!(left, [path], "a single process's checkpoint leaves no shards behind");
}

#[test]
fn events_that_wait_for_an_id_keep_a_checkpoint_in_one_process() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("c");
    save_at(3, false, 1, &path);
    let resume = |ranks| Simulation::<Bazaar>::resume_on(&ranks, &path).map(drop);
    let error = on_ranks(2, resume).unwrap_err().to_string();
    assert!(
        error.contains("resumes only on as many ranks as wrote it: events are waiting"),
        "{error}"
    );
    on_ranks(1, resume).unwrap();
}

#[test]
fn a_checkpoint_that_is_not_whole_is_refused_by_the_name_of_its_fault() {
    let folder = tempfile::tempdir().unwrap();
    let (path, shard) = (folder.path().join("c"), folder.path().join("c.ranks/set-0-rank-2.shard"));
    save_at(2, false, 3, &path);
    let (manifest, bytes) = (fs::read_to_string(&path).unwrap(), fs::read(&shard).unwrap());
    let assert_refused = |words: &str| {
        for count in [1, 3] {
            let resume = |ranks| Simulation::<Bazaar>::resume_on(&ranks, &path).map(drop);
            let error = on_ranks(count, resume).unwrap_err();
            assert!(error.to_string().contains(words) && error.exit_status() == 2, "{error}");
        }
    };
    for (old, new, words) in [
        ("\"ranks\":3", "\"ranks\":2", "but its shards hold"),
        ("\"ranks\":3", "\"ranks\":4000000000", "set-0-rank-3.shard is missing"),
        ("\"ranks\":3", "\"ranks\":0", "the manifest is damaged"),
        ("\"step\":2", "\"step\":1", "this is of step 2, and its manifest of 1"),
        ("manifest\":1", "manifest\":2", "newer format 2"),
        ("}", "", "the manifest is damaged"),
    ] {
        fs::write(&path, manifest.replace(old, new)).unwrap();
        assert_refused(words);
    }
    fs::write(&path, manifest).unwrap();
    fs::write(&shard, &bytes[..bytes.len() - 9]).unwrap();
    assert_refused("set-0-rank-2.shard: the checkpoint is truncated");
}

#[test]
fn a_rank_that_fails_to_write_leaves_the_last_checkpoint() {
    let (expected, folder) = (undivided(), tempfile::tempdir().unwrap());
    let path = folder.path().join("c");
    save_at(2, false, 2, &path);
    let save = |ranks: Ranks| {
        let mut simulation = Simulation::resume_on(&ranks, &path)?;
        course(&mut simulation, 4)?;
        // Rank 0 writes its shard, and rank 1 has no folder for one.
        let elsewhere = folder.path().join("gone/c");
        simulation.save_checkpoint(if ranks.number() == 0 { &path } else { &elsewhere })
    };
    let error = on_ranks(2, save).unwrap_err().to_string();
    assert!(error.starts_with("rank 1: cannot write"), "{error}");
    assert_eq!(course(&mut Simulation::resume(&path).unwrap(), STEPS).unwrap(), expected[2..]);
}
