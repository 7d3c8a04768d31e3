//! The hooks of a small tree as it is built, disabled, moved and despawned.

use throng::prelude::*;

#[derive(Component, Clone)]
struct Voice(String);

impl Hooks for Voice {
    fn added(&mut self, _: Hook) {
        println!("  {}: added", self.0);
    }

    fn activated(&mut self, _: Hook) {
        println!("  {}: activated", self.0);
    }

    fn deactivated(&mut self, _: Hook) {
        println!("  {}: deactivated", self.0);
    }

    fn removing(&mut self, _: Hook) {
        println!("  {}: removing", self.0);
    }
}

fn main() -> throng::Result<()> {
    let mut world = World::new();

    println!("Build a ship with a mast and its sail, and a dock.");
    let [ship, mast, sail, dock] =
        ["ship", "mast", "sail", "dock"].map(|name| world.spawn(Voice(name.into())));
    let (ship, mast, sail, dock) = (ship?, mast?, sail?, dock?);
    world.set_parent(mast, ship)?;
    world.set_parent(sail, mast)?;

    println!("Disable the ship.");
    world.set_enabled(ship, false)?;

    println!("Move the mast to the dock.");
    world.set_parent(mast, dock)?;

    println!("Despawn the dock.");
    world.despawn(dock)?;

    println!("Despawn the ship.");
    world.despawn(ship)?;
    assert!(world.is_empty());
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
