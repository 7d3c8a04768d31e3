//! The copy of a table gives a world what the table itself would.

use throng::__private::{Cell, TableCopy};
use throng::prelude::*;

const ROWS: u64 = 10_000;

#[derive(Component, Clone)]
struct Rung(u64);

#[derive(Component, Clone)]
struct RungAbove(Entity);

/// Each third row has the second column, which is a reference if the table `refers`.
fn load(world: &mut World, refers: bool) -> TableCopy {
    let columns = [Some("Rung"), refers.then_some("RungAbove")];
    let mut loader = world.load_table(&columns, ROWS as usize, false).unwrap().unwrap();
    loader.keep_copy();
    if refers {
        loader.announce((0..ROWS).rev().collect());
    }
    let number = |number: u64| Cell::Number(number.to_string().into());
    for key in (0..ROWS).rev() {
        let above = if key % 3 == 0 { number((key + 1) % ROWS) } else { Cell::Empty };
        loader.push(key, 1, &[number(2 * key), above]).unwrap();
    }
    loader.finish().unwrap().1.unwrap()
}

/// One whose first id has been used before.
fn used_world() -> World {
    let mut world = World::new();
    let gone = world.spawn(Rung(0)).unwrap();
    world.despawn(gone).unwrap();
    world
}

#[test]
fn copy_gives_the_same_entities_in_the_same_rows() {
    for (refers, new_world) in [(true, World::new as fn() -> World), (false, used_world)] {
        let copy = load(&mut World::new(), refers);
        let (mut read, mut copied) = (new_world(), new_world());
        load(&mut read, refers);
        assert!(copied.load_table_copy(&copy).unwrap());
        assert!(read.entities().eq(copied.entities()) && read.len() as u64 == ROWS);
        assert_eq!(read.state_hash(), copied.state_hash());
    }
}

#[test]
fn copy_with_references_is_not_given_to_a_world_with_other_ids() {
    let mut world = used_world();
    assert!(!world.load_table_copy(&load(&mut World::new(), true)).unwrap() && world.is_empty());
}
