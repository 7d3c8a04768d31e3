//! Networks with directions and weights on several ranks, and `--parts`.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use throng::Ranks;
use throng::prelude::*;
use throng_sim::{Division, Edges, Metric, Model, Options, Result, Setup, Simulation};
use throng_sim::{layer, on_ranks, parameters};

const TOWNS: u64 = 4;
const FIRMS: u64 = 400;

parameters! {
    pub(crate) struct Credit {
        /// Whether a firm closes in the first step.
        closes: bool = false,
    }
}

layer! {
    struct Debts(Edges<f64>), Loans;
}

#[derive(Event)]
struct Payment(f64);

#[derive(Component, Clone)]
#[component(listens(Payment))]
struct Cash(f64);

fn pay(debts: &Debts, cash: &Cash, mut payments: Sender<Payment>) {
    for (to, owed) in debts.iter() {
        payments.send_after(to.0 % 2, to, Payment(owed + cash.0));
    }
}

fn receive(payment: On<Payment>, cash: &mut Cash) {
    cash.0 = (0.5 * cash.0 + payment.0).fract();
}

impl Model for Credit {
    const NAME: &str = "credit";
    const ABOUT: &str = "Firms that pay their debts";
    const INPUT: Option<&str> = Some("Who owes whom how much");
    const METRICS: &[Metric] = &[];

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        let network = setup.read_layer::<Debts>()?.unwrap();
        let (debts, keys) = (network.layer::<Debts>()?, world.ranks().own_keys(FIRMS));
        world.spawn_batch(
            keys.map(|key| (key, network.name(key.0 as u32), Cash(0.1), debts(key.0 as u32))),
        )?;
        world.send(Key(network.find("f77")?.into()), Payment(0.3));
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        let schedule = Schedule::new().on(receive).each(pay);
        let close = |me: Entity, key: Key, mut commands: Commands| {
            (key == Key(1)).then(|| commands.despawn(me));
        };
        if self.closes { schedule.each(close) } else { schedule }
    }

    fn division(&self) -> Option<Division> {
        Some(Division::by_key())
    }
}

/// Each firm owes to ten of its own town, and the first few to one of the next.
pub(crate) fn write_files(folder: &Path) -> String {
    let (mut edges, mut parts) = (String::from("from,to,weight\n"), String::from("node,part\n"));
    let (mut rng, size) = (Rng::new(0, 0, "debts"), FIRMS / TOWNS);
    for firm in 0..FIRMS {
        let town = firm / size;
        for other in (1..=10).map(|nth| town * size + (firm + nth) % size) {
            writeln!(edges, "f{firm},f{other},{}", rng.uniform()).unwrap();
        }
        if firm % size < 3 {
            writeln!(edges, "f{firm},f{},1", (firm + size) % FIRMS).unwrap();
        }
        writeln!(parts, "f{firm},{}", 2 * town + 1).unwrap();
    }
    fs::write(folder.join("edges.csv"), edges).unwrap();
    fs::write(folder.join("parts.csv"), &parts).unwrap();
    parts
}

pub(crate) fn start(folder: &Path, has_parts: bool, ranks: Ranks) -> Result<Simulation<Credit>> {
    let options = Options::new().input(folder.join("edges.csv")).ranks(ranks);
    let options = if has_parts { options.parts(folder.join("parts.csv")) } else { options };
    Simulation::new(Credit::default(), &options)
}

/// The state hash at step 5, the bytes that were sent on the way, and how many firms the rank has.
pub(crate) fn finish(mut simulation: Simulation<Credit>) -> Result<(u64, u64, usize)> {
    let before = simulation.world.ranks().traffic();
    (simulation.world.steps()..5).try_for_each(|_| simulation.step())?;
    let bytes = (simulation.world.ranks().traffic() - before).bytes;
    Ok((simulation.world.state_hash(), bytes, simulation.world.len()))
}

#[test]
fn parts_spare_messages_and_change_no_result() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write_files(folder);
    let run =
        |count, has_parts| on_ranks(count, |it| finish(start(folder, has_parts, it)?)).unwrap();
    let expected = run(1, false)[0].0;
    for count in [1, 2, 3, 4, 7] {
        for (hash, _, firms) in run(count, true) {
            assert_eq!(hash, expected, "{count} ranks");
            assert!(firms.abs_diff(FIRMS as usize / count) < 4, "{firms} on one of {count}");
        }
    }
    let (dealt, parted) = (run(4, false)[3], run(4, true)[3]);
    assert!(dealt.0 == expected && 20 * parted.1 < dealt.1, "{dealt:?}, {parted:?}");
    let notes = on_ranks(4, |ranks| Ok(start(folder, true, ranks)?.notes)).unwrap().remove(0);
    assert!(
        notes.concat().ends_with("parts.csv: 12 of the 4,012 edges join two ranks"),
        "{notes:?}"
    );
}

#[test]
fn a_checkpoint_keeps_the_parts_for_any_number_of_ranks() {
    let folder = tempfile::tempdir().unwrap();
    let (path, folder) = (folder.path().join("c"), folder.path());
    write_files(folder);
    let (expected, ..) = finish(start(folder, false, Ranks::default()).unwrap()).unwrap();
    for (before, after) in [(1, 4), (3, 4), (4, 4), (4, 2)] {
        let save = |ranks| {
            let mut simulation = start(folder, true, ranks)?;
            (0..2).try_for_each(|_| simulation.step())?;
            simulation.save_checkpoint(&path)
        };
        on_ranks(before, save).unwrap();
        let resume = |ranks| finish(Simulation::resume_on(&ranks, &path)?);
        let (hash, bytes, _) = on_ranks(after, resume).unwrap().pop().unwrap();
        assert!(hash == expected && bytes < 1000, "{before} to {after} ranks: {bytes} bytes");
    }
}

#[test]
fn a_fault_in_the_parts_is_told_with_its_line() {
    let folder = tempfile::tempdir().unwrap();
    let parts = write_files(folder.path());
    for (old, new, words) in [
        (
            "node,part\n",
            "",
            "parts.csv: expected a header that names the columns `node` and `part`",
        ),
        ("f2,1\n", "", r#"parts.csv: the node "f2" has no part"#),
        ("f2,1\n", "f2,1\ng2,1\n", r#"parts.csv:5: the network has no node "g2""#),
        ("f2,1\n", "f2,1\nf2,3\n", r#"parts.csv:5: the node "f2" is already in part 1"#),
        (
            "f2,1\n",
            "f2,-1\n",
            r#"parts.csv:4: expected a part's number from 0 to 65535, found "-1""#,
        ),
    ] {
        fs::write(folder.path().join("parts.csv"), parts.replace(old, new)).unwrap();
        for count in [1, 3] {
            let error = on_ranks(count, |it| start(folder.path(), true, it).map(drop)).unwrap_err();
            assert!(error.to_string().ends_with(words) && error.exit_status() == 2, "{error}");
        }
    }
}

#[test]
fn an_entity_that_leaves_takes_its_edges_from_the_ranks_of_other_parts() {
    let folder = tempfile::tempdir().unwrap();
    write_files(folder.path());
    let run = |ranks| {
        let options = Options::new().input(folder.path().join("edges.csv")).ranks(ranks);
        let options = options.parts(folder.path().join("parts.csv"));
        Ok(finish(Simulation::new(Credit { closes: true }, &options)?)?.0)
    };
    assert_eq!(on_ranks(4, run).unwrap()[0], on_ranks(1, run).unwrap()[0]);
}
