//! A checkpoint is refused, or gives a world that is valid, goes on, and can be saved again.
//!
//! No fuzzer guesses a checksum. So unless an input opens as a file does, it is the frames' payloads
//! with a mark between them, and gets its lengths and checksums here.
#![no_main]

#[path = "../world.rs"]
mod world;

use std::io::Cursor;

use throng::{Checkpoint, World};
use world::{Lamp, SCENE, Tally, exercise, schedule};
use xxhash_rust::xxh3::xxh3_64_with_seed;

const FIXTURE: &[u8] = include_bytes!("../../../kernel/tests/fixtures/format-1.checkpoint");
/// The length of the file's header, and of each frame's.
const HEADER: usize = 24;
const MARK: &[u8] = b"<frame>";

fn seal(mut input: &[u8]) -> Vec<u8> {
    let (mut file, mut checksum) = (save(&World::new()).unwrap()[..HEADER].to_vec(), 0);
    while let Some(end) = input.windows(MARK.len()).position(|it| it[0] == MARK[0] && it == MARK) {
        checksum = xxh3_64_with_seed(&input[..end], checksum);
        file.extend([end as u64, !end as u64, checksum].map(u64::to_le_bytes).as_flattened());
        file.extend(&input[..end]);
        input = &input[end + MARK.len()..];
    }
    file
}

fn unseal(file: &[u8]) -> Vec<u8> {
    let (mut input, mut rest) = (Vec::new(), &file[HEADER..]);
    while let Some(&length) = rest.first_chunk() {
        let payload;
        (payload, rest) = rest[HEADER..].split_at(u64::from_le_bytes(length) as usize);
        input.extend([payload, MARK].concat());
    }
    assert_eq!(seal(&input), file);
    input
}

fn save(world: &World) -> throng::Result<Vec<u8>> {
    let mut file = Vec::new();
    world.write_checkpoint(&mut file, "").map(|()| file)
}

fn restore(file: &[u8]) -> throng::Result<World> {
    Ok(Checkpoint::open(Cursor::new(file))?.restore()?.0)
}

/// [`SCENE`] after some steps, with events, changes and a disposal waiting.
fn running() -> World {
    let mut world = World::new();
    world.insert_resource(Tally::default());
    world.load_scene(&SCENE.parse().unwrap()).unwrap();
    schedule().step(&mut world).unwrap();
    let cart = world.spawn_template("Cart").unwrap();
    world.dispose_component::<Lamp>(cart).unwrap();
    world
}

fn seed() {
    let [empty, own] = [World::new(), running()].map(|world| save(&world).unwrap());
    let old = save(&restore(FIXTURE).unwrap()).unwrap();
    let sealed = [FIXTURE.to_vec(), empty.clone()];
    throng_fuzz::seed(
        "checkpoint",
        [old, own, empty].map(|it| unseal(&it)).into_iter().chain(sealed),
    );
}

libfuzzer_sys::fuzz_target!(init: seed(), |input: &[u8]| {
    let file = if input.starts_with(&FIXTURE[..4]) { input.to_vec() } else { seal(input) };
    let Ok(mut world) = restore(&file) else { return };
    if let Ok(again) = save(&world) {
        assert_eq!(restore(&again).unwrap().first_difference(&world), None);
    }
    exercise(&mut world);
});
