//! Old files keep opening, and what a program does not know survives it.

use crate::*;

/// The first version of [`Wheel`]. A forged name stands in for an earlier program.
#[derive(Component, Clone)]
struct Tyre0 {
    diameter: f32,
    grip: Traction0,
    brand: String,
}

#[derive(Fields, Clone)]
enum Traction0 {
    Slick,
}

#[derive(Component, Clone, Debug, PartialEq)]
#[component(was = "Tyre1", version = 2, migrate = halve, requires(Position))]
struct Wheel {
    #[field(default = 32)]
    spokes: u8,
    radius: f64,
    #[field(was = "grip")]
    traction: Traction,
    #[field(runtime = 2.0 * self.radius)]
    width: f64,
}

#[derive(Fields, Clone, Debug, Default, PartialEq)]
enum Traction {
    #[default]
    Rough,
    #[field(was = "Slick")]
    Smooth,
}

fn halve(wheel: &mut Value, _: u32) -> Result<(), String> {
    let diameter =
        wheel.remove("diameter").and_then(|it| it.as_f64()).ok_or("it has no diameter")?;
    wheel.set("radius", diameter / 2.0);
    Ok(())
}

const WHEEL: Wheel = Wheel { spokes: 32, radius: 1.5, traction: Traction::Smooth, width: 3.0 };
const BRAND: &str = "the field \"brand\" of `Wheel` is unknown, and is kept as it is";

/// The checkpoint as a program would have written it in which something had another name of the same length.
fn renamed(file: &[u8], from: &str, to: &str) -> Vec<u8> {
    forge(file, |_, payload| {
        while let Some(at) =
            payload.windows(from.len()).position(|window| window == from.as_bytes())
        {
            payload[at..at + to.len()].copy_from_slice(to.as_bytes());
        }
    })
}

#[test]
fn an_old_scene_gets_new_names_defaults_and_migrations() {
    let scene: Scene =
        "Entities: [{Entity: 1, Tyre1: {diameter: 3, grip: Slick, brand: Acme}}]".parse().unwrap();
    let mut world = world_with_diary();
    let loaded = world.load_scene(&scene).unwrap();
    assert_eq!(
        (world.get(loaded.entities[0]), notes(&loaded.unknown)),
        (Some(&WHEEL), vec![BRAND.into()])
    );
    assert!(save(&mut world).ends_with(
        "Wheel@2:\n      spokes: 32\n      radius: 1.5\n      traction: Smooth\n      brand: Acme\n"
    ));

    let error = "Entities: [{Entity: 1, Wheel: {}}]".parse::<Scene>().unwrap().check().unwrap_err();
    assert_eq!(
        error.to_string(),
        "line 1: entity 1: `Wheel`: cannot migrate from version 1: it has no diameter"
    );
}

#[test]
fn so_does_an_old_checkpoint() {
    let mut old = world_with_diary();
    let tyres = old
        .spawn_batch([(); 2].map(|()| Tyre0 {
            diameter: 3.0,
            grip: Traction0::Slick,
            brand: "Acme".into(),
        }))
        .unwrap()
        .to_vec();
    old.set_component_enabled::<Tyre0>(tyres[1], false).unwrap();
    let (mut world, unknown) = restore(&renamed(&checkpoint(&old), "Tyre0", "Tyre1")).unwrap();
    assert_eq!(notes(&unknown), [BRAND]);
    assert!(tyres.iter().all(|&it| world.get(it) == Some(&WHEEL) && world.has::<Position>(it)));
    assert!(!world.is_component_enabled::<Wheel>(tyres[1]));
    assert_eq!(save(&mut restore(&checkpoint(&world)).unwrap().0), save(&mut world));
    assert_eq!(save(&mut world).matches("brand: Acme").count(), 2);
}

#[test]
fn what_is_unknown_in_a_scene_is_kept_written_back_and_reported_once() {
    let item = |id| {
        format!(
            "  - Entity: {id}\n    Disabled: [Helth@3]\n    Health:\n      points: 1.0\n      pionts: [1, -0, 1e3, \"1e3\"]\n    Helth@3:\n      deep:\n        - a: null\n    Position: [0.0, 0.0, 0.0]\n"
        )
    };
    let text = format!("Scene: Keep\nFormat: 1\nEntities:\n{}{}Sky: blue\n", item(1), item(2))
        .replace("[Helth@3]", "[Helth]");
    let mut world = world_with_diary();
    let loaded = world.load_scene(&text.parse().unwrap()).unwrap();
    let expected = [
        "the field \"pionts\" of `Health` is unknown, and is kept as it is; did you mean `points`?",
        "the component \"Helth\" is unknown, and is kept as it is; did you mean `Health`?",
    ];
    assert_eq!(
        (notes(&loaded.unknown), loaded.unknown[0].line),
        (expected.map(String::from).to_vec(), Some(8))
    );
    assert_eq!(save(&mut world), text);
    assert_eq!(save(&mut restore(&checkpoint(&world)).unwrap().0), text);

    let copy = world.duplicate(loaded.entities[0]).unwrap();
    world.edit(copy).unwrap().remove("Helth").unwrap();
    let text = save(&mut world);
    assert_eq!((text.matches("pionts").count(), text.matches("Helth@3").count()), (3, 2));
}

#[test]
fn a_run_time_field_in_a_scene_is_reported_and_not_read() {
    let loaded = "Entities: [{Entity: 1, Health: {max_points: 5}}]"
        .parse::<Scene>()
        .unwrap()
        .check()
        .unwrap();
    assert_eq!(
        notes(&loaded.unknown),
        ["the field `max_points` of `Health` is run-time only, and is left out"]
    );
}

#[test]
fn a_checkpoint_passes_whole_through_a_program_that_knows_less() {
    let (mut world, entities) =
        load("Entities: [{Entity: 1, Follows: 2, Witness: {label: w}}, {Entity: 2, Marker: {}}]");
    world.send(entities[0], Hit(1.0));
    let names = [("Follows", "Fallows"), ("label", "libel"), ("Diary", "Dairy"), ("Hit", "Hat")];
    let (lesser, unknown) = restore(
        &names.iter().fold(checkpoint(&world), |file, (from, to)| renamed(&file, from, to)),
    )
    .unwrap();
    assert_eq!(
        unknown.iter().map(|it| (&*it.component, it.kept)).collect::<Vec<_>>(),
        [("Dairy", true), ("Fallows", true), ("Witness", true), ("Hat", false)]
    );
    assert!(!lesser.has::<Follows>(entities[0]) && lesser.resource::<Diary>().is_err());

    // Only the records of what was kept get their names back.
    let file = names.iter().fold(checkpoint(&lesser), |file, (to, from)| renamed(&file, from, to));
    let (again, unknown) = restore(&file).unwrap();
    assert_eq!((again.first_difference(&world), unknown), (None, vec![]));
}
