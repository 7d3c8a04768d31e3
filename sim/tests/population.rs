//! A table gives the world that a scene of the same rows gives, whatever the components look like.

use throng::prelude::*;
use throng_sim::{Metric, Model, Options, Result, Setup, Simulation, parameters};
use throng_testing::{Folder, assert_has};

#[derive(Component, Clone)]
#[component(requires(Wealth))]
struct Person {
    household: u32,
    #[field(default = 30, range = 0..=120)]
    age: u8,
    mood: i8,
    income: Option<f32>,
    home: Vec2,
    job: Job,
    initial: Option<char>,
    #[field(runtime = self.age)]
    oldest: u8,
}

#[derive(Fields, Clone, Default)]
enum Job {
    #[default]
    Idle,
    #[field(was = "Clerk")]
    Office,
    Shift {
        hours: u8,
    },
}

#[derive(Component, Clone, Default)]
struct Wealth(f64);

#[derive(Component, Clone)]
struct Partner(Entity);

#[derive(Component, Clone)]
struct Retired;

/// How many entities were in the world when each `Retired` was loaded.
#[derive(Resource, Clone, Default)]
struct Seen(Vec<u64>);

impl Hooks for Retired {
    fn loaded(&mut self, mut hook: Hook) {
        hook.commands.queue(hook.entity, |world, _| {
            let entities = world.len() as u64;
            world.resource_mut::<Seen>().map(|seen| seen.0.push(entities))
        });
    }
}

parameters! {
    struct Town {}
}

impl Model for Town {
    const NAME: &str = "town";
    const ABOUT: &str = "People who come from a table";
    const METRICS: &[Metric] = &[];

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        let nobody = |_| -> (Wealth, Retired) { panic!("the table gives the population") };
        setup.populate(world, (0..setup.entities()).map(nobody))?;
        world.insert_resource(Seen::default());
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        Schedule::new()
            .each(|_: &Person, _: Option<&Partner>, _: Option<&Retired>| {})
            .named("live")
    }
}

fn load(table: &str) -> Result<Simulation<Town>, String> {
    let folder = Folder::new().with("p.csv", table);
    let simulation = Simulation::new(Town {}, &Options::new().scene(folder.path("p.csv")));
    simulation.map_err(|error| error.to_string().split_once("p.csv").unwrap().1.into())
}

/// Each column, with cells that it takes and cells that it refuses.
const COLUMNS: [(&str, &[&str], &[&str]); 12] = [
    (
        "household",
        &["0", "4294967295", "7.0", "1e3", "0x1F", "+5", "-0", "NA"],
        &["4294967296", "-1", "1.5"],
    ),
    ("age", &["0", "120"], &["121"]),
    ("mood", &["-128", "127", "-3.0"], &["-129", "128"]),
    ("income", &["0.1", "-0", "16777217", "inf", "NaN", "1e-50", ".5"], &["1e39", "much"]),
    ("home x", &["1.5", "2"], &[]),
    ("home y", &["3"], &[]),
    (
        "job",
        &["Idle", "office", "Clerk", "Shift", "{Shift: {hours: 8}}", "{Shift: {pay: 1}}"],
        &["Pilot"],
    ),
    ("initial", &["é", "7"], &["ab"]),
    ("Wealth", &["1e300", "0.30000000000000004"], &["1e400"]),
    ("Partner", &["1", "0"], &["999999"]),
    ("Retired", &["true", "no"], &["maybe"]),
    ("zip", &["00123", "N1"], &[]),
];

/// An empty column `Enabled` changes no entity, and makes the table become a scene.
#[test]
fn rows_give_what_the_items_of_a_scene_give() {
    let mut refused = 0;
    for seed in 0..150 {
        let mut rng = Rng::new(seed, 0, "tables");
        let columns: Vec<_> =
            COLUMNS
                .iter()
                .filter(|it| {
                    if it.0 == "Wealth" { seed % 2 == 0 } else { it.0 == "age" || rng.chance(0.7) }
                })
                .collect();
        let mut lines = vec![Vec::from_iter(columns.iter().map(|it| it.0)).join(",") + ",id"];
        let rows = if seed < 2 { 17_000 } else { 12 };
        for id in (0..rows).rev() {
            let cells = columns.iter().map(|&&(_, good, bad)| {
                let is_bad = seed > 1 && !bad.is_empty() && rng.chance(0.004);
                let cells = if is_bad {
                    bad
                } else if rng.chance(0.5) {
                    good
                } else {
                    &[""]
                };
                cells[rng.below(cells.len() as u64) as usize]
            });
            lines.push(format!("{},{id}", Vec::from_iter(cells).join(",")));
        }
        let outcome = |table: String| {
            let mut world = load(&table)?.world;
            let order: Vec<_> = world.entities().map(|it| (it, world.key(it))).collect();
            Ok::<_, String>((world.state_hash(), order, world.save_scene(None).unwrap().to_yaml()))
        };
        let direct = outcome(lines.join("\n"));
        let through_scene = outcome(format!("{},Enabled\n{},", lines[0], lines[1..].join(",\n")));
        refused += usize::from(direct.is_err());
        match (direct, through_scene) {
            (Ok((hash, order, text)), Ok(expected)) => {
                text.lines()
                    .zip(expected.2.lines())
                    .for_each(|(own, expected)| assert_eq!(own, expected));
                assert_eq!(text.len(), expected.2.len());
                assert!(hash == expected.0 && order == expected.1, "{}", lines[0]);
            }
            // Of two faults, a scene tells first of one that needs no component to be seen.
            (Err(_), Err(fault)) if fault.contains("true or false") => {}
            (direct, through_scene) => assert_eq!(direct.err(), through_scene.err()),
        }
    }
    assert!((15..100).contains(&refused), "{refused}");
}

#[test]
fn hooks_fire_when_all_rows_are_in_place() {
    let simulation =
        load(&format!("age,Retired\n70,true\n{}", "1,false\n".repeat(20_000))).unwrap();
    assert_eq!(simulation.world.resource::<Seen>().unwrap().0, [20_001]);
}

#[test]
fn missing_values_are_told_unless_the_field_declares_a_default() {
    let table = "household,age,income,Wealth\nNA,1,,\n,,2,\n3,,,5\n";
    let notes = load(table).unwrap().notes.join("\n");
    assert_has(
        &notes,
        &[
            "`Person.household` is missing in 2 rows; 0 is used",
            "`Person.job` has no column, so it is missing in 3 rows; \"Idle\" is used",
            "`Wealth` is missing in 2 rows; 0.0 is used",
        ],
    );
    for silent in ["`Person.age` is", "`Person.income` is", "initial", "oldest"] {
        assert!(!notes.contains(silent), "{notes}");
    }
}
