//! A derive is all that a component needs to be found, saved, copied, hashed and edited.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::Ipv4Addr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng::glam::{Affine2, Quat};
use throng::{LeafReader, Schema, Shape};

use crate::*;

#[derive(Fields, Clone, Debug, Default, PartialEq)]
enum Mood {
    #[default]
    Calm,
    Chasing(Entity),
    Fleeing {
        speed: f64,
        from: Vec2,
    },
}

#[derive(Fields, Clone, Debug, Default, PartialEq)]
struct Plan {
    step: String,
    then: Vec<Plan>,
}

#[derive(Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
struct Foreign {
    wait: Duration,
    host: Option<Ipv4Addr>,
    weights: HashMap<u8, Result<f32, String>>,
    twice: Option<Option<i128>>,
}

/// Has a field of every kind.
#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Everything {
    #[field(default = u128::MAX)]
    wide: u128,
    small: i8,
    flag: bool,
    letter: Option<char>,
    #[field(default = Some(3))]
    limit: Option<u16>,
    mood: Mood,
    plan: Plan,
    pair: (u8, String),
    array: [f64; 2],
    turn: Quat,
    place: Affine2,
    names: HashMap<String, usize>,
    friends: BTreeMap<Entity, Mood>,
    cells: BTreeMap<(i8, i8), BTreeSet<Key>>,
    #[field(serde)]
    foreign: Foreign,
    #[field(cache = self.plan.step.len())]
    step_len: usize,
}

pub(crate) fn everything(friend: Entity) -> Everything {
    let weights =
        (0..9).map(|key| (key, if key == 2 { Err("no".into()) } else { Ok(0.1) })).collect();
    Everything {
        wide: u128::MAX - 1,
        small: -128,
        flag: true,
        letter: Some('😀'),
        limit: None,
        mood: Mood::Fleeing { speed: 1e-320, from: Vec2::NEG_ONE },
        plan: Plan { step: "1e3".into(), then: vec![Plan::default()] },
        pair: (7, "two\nlines: \"#\"".into()),
        array: [0.1, f64::MAX],
        turn: Quat::from_xyzw(0.0, 1.0, 0.0, 0.0),
        place: Affine2::from_translation(Vec2::Y),
        names: ["no", "1", "", "<<"].into_iter().map(String::from).zip(0..).collect(),
        friends: [(friend, Mood::Chasing(friend))].into(),
        cells: [((-1, 1), [Key(u64::MAX)].into())].into(),
        foreign: Foreign {
            wait: Duration::from_millis(1500),
            host: Some(Ipv4Addr::LOCALHOST),
            weights,
            twice: Some(None),
        },
        step_len: 3,
    }
}

#[test]
fn one_derive_is_saved_loaded_cloned_snapshotted_hashed_and_edited_by_name() {
    let mut world = world_with_diary();
    let [friend, owner] = [(); 2].map(|()| world.spawn(()).unwrap());
    world.insert(owner, everything(friend)).unwrap();
    let (hash, snapshot) = (world.state_hash(), world.snapshot().unwrap());

    for copy in [load(&save(&mut world)).0, restore(&checkpoint(&world)).unwrap().0] {
        assert_eq!(copy.get(owner), Some(&everything(friend)));
        assert_eq!(copy.state_hash(), hash);
    }
    let twin = world.duplicate(owner).unwrap();
    assert_eq!(world.get(twin), Some(&everything(friend)));
    world.despawn(twin).unwrap();

    world.edit(owner).unwrap().set("Everything", "mood.Fleeing.from.y", 4).unwrap();
    world.edit(owner).unwrap().set("Everything", "plan.step", "rest").unwrap();
    let (mood, plan) = (
        Mood::Fleeing { speed: 1e-320, from: Vec2::new(-1.0, 4.0) },
        Plan { step: "rest".into(), then: vec![Plan::default()] },
    );
    assert_eq!(
        world.get(owner),
        Some(&Everything { mood, plan, step_len: 4, ..everything(friend) })
    );
    assert_eq!(
        world.view(owner).unwrap().get("Everything", "foreign.host").unwrap(),
        value("127.0.0.1")
    );
    assert_ne!(world.state_hash(), hash);

    world.restore(&snapshot).unwrap();
    assert_eq!((world.get(owner), world.state_hash()), (Some(&everything(friend)), hash));
}

#[test]
fn a_schema_has_types_defaults_docs_ranges_and_requirements() {
    let health = Schema::named("Health").unwrap();
    let Shape::Record(record) = health.shape() else { panic!("it is a struct") };
    let [points, max_points] = &record.fields[..] else { panic!("it has two fields") };
    assert_eq!(
        (health, health.doc(), points.doc),
        (Schema::of::<Health>(), "How much it can take.", "What is left.")
    );
    assert!(matches!(points.shape, Shape::F32) && max_points.runtime && !points.runtime);
    assert_eq!(points.range.unwrap().to_string(), "at least 0 and at most 1000");
    assert_eq!(health.default_value().unwrap(), value("{points: 100.0, max_points: 100.0}"));
    assert!(health.requires().eq([Schema::of::<Position>()]));
    assert!(Schema::of::<Marker>().leaves().is_empty());
    assert_eq!(
        Schema::named("health").unwrap_err().to_string(),
        "there is no component \"health\"; did you mean `Health`?"
    );
}

#[test]
fn a_missing_or_null_field_takes_its_declared_default_and_then_its_types() {
    for text in ["null", "{}", "{wide: null, limit: ~, turn: null, mood: null, foreign: null}"] {
        let (world, entities) = load(&format!("Entities: [{{Entity: 1, Everything: {text}}}]"));
        let loaded = world.get::<Everything>(entities[0]).unwrap();
        assert_eq!(
            (loaded, loaded.limit, loaded.turn),
            (&Everything::default(), Some(3), Quat::IDENTITY)
        );
    }
}

#[test]
fn a_hand_written_default_serves_files_too() {
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Scale {
        label: String,
        width: f32,
        height: f32,
    }

    impl Default for Scale {
        fn default() -> Self {
            Self { label: "unit".into(), width: 1.0, height: 2.0 }
        }
    }
    let (world, entities) = load("Entities: [{Entity: 1, Scale: {width: 5}}]");
    assert_eq!(world.get(entities[0]), Some(&Scale { width: 5.0, ..Scale::default() }));
}

mod first {
    #[derive(throng::Component, Clone)]
    pub(super) struct Twin;
}

#[derive(Component, Clone)]
#[component(name = "Twin")]
struct Namesake;

#[test]
fn two_components_with_one_name_are_an_error_that_names_both() {
    let mut world = World::new();
    world.spawn(Namesake).unwrap();
    let errors = [
        Schema::named("Twin").map(drop),
        Schema::all().map(drop),
        world.save_scene(None).map(drop),
        world.write_checkpoint(Vec::new(), ""),
        world.load_scene(&"Entities: [{Entity: 1, Twin: {}}]".parse().unwrap()).map(drop),
    ];
    for error in errors.map(|it| it.unwrap_err().to_string()) {
        assert!(error.starts_with("the components `files::schema::Namesake` and `files::schema::first::Twin` are both called `Twin`"), "{error}");
    }
    world.spawn(first::Twin).unwrap();
}

#[test]
fn a_generic_component_is_refused_at_saving_until_it_is_listed() {
    #[derive(Component, Clone)]
    struct Cargo<const KIND: u8>(u8);
    throng::instances!(Component: Cargo<1>);

    let mut world = world_with_diary();
    let ship = world.spawn(Cargo::<1>(5)).unwrap();
    assert!(save(&mut world).contains("Cargo<1>: 5"));
    assert_eq!(restore(&checkpoint(&world)).unwrap().0.first_difference(&world), None);
    world.insert(ship, Cargo::<2>(6)).unwrap();
    for error in [world.save_scene(None).map(drop), world.write_checkpoint(Vec::new(), "")] {
        assert!(
            error
                .unwrap_err()
                .to_string()
                .ends_with("add `throng::instances!(Component: Cargo<2>);`")
        );
    }
    assert_eq!(world.view(ship).unwrap().get("Cargo<2>", "").unwrap(), value("6"));
}

#[test]
fn no_edit_writes_a_run_time_field() {
    #[derive(Fields, Clone, Debug, PartialEq)]
    struct Tank {
        size: u8,
        #[field(runtime = self.size)]
        fuel: u8,
    }
    #[derive(Fields, Clone, Debug, Default, PartialEq)]
    enum Mount {
        #[default]
        Bare,
        Slung(Tank),
    }
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Rocket {
        main: Tank,
        spare: Option<Tank>,
        boosters: Vec<Tank>,
        named: BTreeMap<String, Tank>,
        mount: Mount,
    }
    let tank = |size, fuel| Tank { size, fuel };
    let rocket = |size, boosters| Rocket {
        main: tank(size, 1),
        spare: Some(tank(size, 2)),
        boosters,
        named: [("a".into(), tank(size, 5))].into(),
        mount: Mount::Slung(tank(size, 6)),
    };
    let mut world = World::new();
    let it = world.spawn(rocket(9, vec![tank(9, 3), tank(8, 4)])).unwrap();
    let (hash, forged) = (world.state_hash(), "{size: 9, fuel: 7}");
    for (path, text, place) in [
        ("", "{main: TANK}", "main"),
        ("main", "TANK", "main"),
        ("spare", "TANK", "spare"),
        ("boosters", "[TANK]", "boosters.0"),
        ("boosters", "[{}, {}, TANK]", "boosters.2"),
        ("named", "{a: TANK}", "named.a"),
        ("mount", "{Slung: TANK}", "mount.Slung"),
    ] {
        let outcome =
            world.edit(it).unwrap().set("Rocket", path, value(&text.replace("TANK", forged)));
        let expected = format!("`Rocket.{place}.fuel`: it is run-time only, and cannot be edited");
        assert_eq!(outcome.unwrap_err().to_string(), expected);
    }
    assert!(
        world.edit(it).unwrap().insert("Rocket", value(&format!("{{main: {forged}}}"))).is_err()
    );
    assert_eq!(world.state_hash(), hash);

    // They may be repeated or left out. An item that moves keeps its own, and a new one starts afresh.
    let whole = "{main: {size: 20, fuel: 1}, spare: {size: 20}, named: {a: {size: 20}}, \
                 mount: {Slung: {size: 20}}, boosters: [{size: 8, fuel: 4}, {size: 9, fuel: 3}, {size: 7}]}";
    world.edit(it).unwrap().set("Rocket", "", value(whole)).unwrap();
    assert_eq!(world.get(it), Some(&rocket(20, vec![tank(8, 4), tank(9, 3), tank(7, 7)])));
}

#[test]
fn a_bad_edit_names_its_cause_and_changes_nothing() {
    let mut world = World::new();
    let knight = world.spawn((Health::default(), Key(1))).unwrap();
    world.spawn(Key(2)).unwrap();
    let hash = world.state_hash();
    let mut edit = world.edit(knight).unwrap();
    let refusals = [
        (
            edit.set("Health", "points", -1),
            "`Health.points`: expected a number that is at least 0 and at most 1000, found -1",
        ),
        (
            edit.set("Health", "max_points", 1),
            "`Health.max_points`: it is run-time only, and cannot be edited",
        ),
        (
            edit.set("Health", "pionts", 1),
            "`Health` has no field \"pionts\"; did you mean `points`?",
        ),
        (edit.set("Position", "y", "up"), "`Position.y`: expected a number, found \"up\""),
        (edit.set("Position", "x", 1e39), "`Position.x`: 1.0e+39 is too large for its type"),
        (edit.set("Key", "", 2), "two entities cannot share the key 2"),
        (edit.set("Marker", "", 2), "entity 0v1 has no `Marker`"),
        (
            edit.insert("Health", value("{point: 1}")),
            "`Health`: there is no field \"point\"; did you mean `points`?",
        ),
        (
            edit.remove("Position"),
            "`Position` cannot be removed while `Health` requires it; remove both together",
        ),
    ];
    refusals
        .into_iter()
        .for_each(|(outcome, message)| assert_eq!(outcome.unwrap_err().to_string(), message));
    assert_eq!(world.state_hash(), hash);
}

#[test]
fn edits_reach_readers_hooks_and_bindings() {
    #[derive(Component, Clone, Default)]
    struct Sail {
        #[bind]
        at: Binding<Position>,
        area: f32,
    }
    fn watch(sails: Query<&Sail, Changed<Sail>>, mut diary: ResMut<Diary>) {
        diary.0.extend(sails.iter().map(|sail| format!("{} on {:?}", sail.area, sail.at.entity())));
    }
    let (mut world, mut schedule) = (world_with_diary(), Schedule::new().system(watch));
    let boat = world.spawn((Sail::default(), Health { points: 5000.0, max_points: 1.0 })).unwrap();
    schedule.step(&mut world).unwrap();
    let mut edit = world.edit(boat).unwrap();
    edit.set("Sail", "area", 2).unwrap();
    edit.insert("Witness", value("{label: w}")).unwrap();
    edit.set("Witness", "label", "v").unwrap();
    edit.set_component_enabled("Witness", false).unwrap();
    edit.set_muted("Hit", true).unwrap();
    schedule.step(&mut world).unwrap();
    assert_eq!(
        diary(&mut world),
        ["0 on Some(0v1)", "w added", "w activated", "v deactivated", "2 on Some(0v1)"]
    );
    let view = world.view(boat).unwrap();
    assert_eq!(
        (view.events(), &view.bindings("Sail").unwrap()[0].targets),
        (vec![("Hit", true)], &vec![boat])
    );
}

#[test]
fn leaves_flatten_records_and_options() {
    #[derive(Component, Clone)]
    struct Flat {
        at: Option<Vec2>,
        mood: Mood,
        list: Vec<u8>,
        #[field(runtime)]
        age: i16,
    }

    let (mut world, schema) = (World::new(), Schema::of::<Flat>());
    let entity = world.spawn(Flat { at: None, mood: Mood::Calm, list: vec![], age: -2 }).unwrap();
    let mut row = Vec::new();
    let visit = |leaf: usize, it: throng::Scalar<'_>| {
        row.push(format!("{}={it:?}", schema.leaves()[leaf].path))
    };
    assert!(LeafReader::new(schema).read(&world, entity, visit).unwrap());
    assert_eq!(
        row,
        [
            "at.x=Absent",
            "at.y=Absent",
            "mood=Text(\"Calm\")",
            "list=Other(List([]))",
            "age=Signed(-2)"
        ]
    );
}

#[test]
fn what_could_not_be_read_again_is_not_written() {
    #[derive(Component, Clone)]
    struct Plans(Plan);

    let mut world = World::new();
    world
        .spawn(Plans(
            (0..200)
                .fold(Plan::default(), |plan, _| Plan { step: String::new(), then: vec![plan] }),
        ))
        .unwrap();
    for error in [world.save_scene(None).map(drop), world.write_checkpoint(Vec::new(), "")] {
        assert_eq!(error.unwrap_err().to_string(), "`Plans`: values are nested more than 128 deep");
    }
}
