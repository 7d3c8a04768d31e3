//! A step gives the result of running the systems one by one, and the plan says how.

use std::sync::Mutex;

use crate::*;

fn digit<const DIGIT: u64>(a: &mut A) {
    a.0 = 10 * a.0 + DIGIT;
}

fn digits(mut schedule: Schedule, steps: usize) -> u64 {
    let (mut world, entities) = world_of(1);
    run(&mut schedule, &mut world, steps);
    world.get::<A>(entities[0]).unwrap().0
}

#[test]
fn the_system_that_asks_is_the_one_that_moves() {
    let written = || Schedule::new().each(digit::<1>).each(digit::<2>).each(digit::<3>);
    assert_eq!(digits(written(), 1), 123);
    assert_eq!(digits(written().before(digit::<1>), 1), 312);
    assert_eq!(digits(written().each(digit::<4>).before("digit<2>"), 1), 1423);
    assert_eq!(
        digits(
            Schedule::new().each(digit::<1>).after(digit::<2>).each(digit::<2>).each(digit::<3>),
            1
        ),
        213
    );
}

#[test]
fn every_counts_the_steps_of_its_own_schedule() {
    assert_eq!(digits(Schedule::new().each(digit::<1>).each(digit::<2>).every(2), 4), 112_112);
}

#[test]
fn a_condition_sees_what_the_system_before_it_wrote() {
    let is_one = |all: Query<&A>| all.iter().all(|a| a.0 == 1);
    assert_eq!(digits(Schedule::new().each(digit::<1>).each(digit::<2>).run_if(is_one), 2), 121);
}

#[test]
fn locals_live_in_the_world() {
    fn count(mut steps: Local<u64>, all: Query<&mut A>) {
        *steps += 1;
        all.into_iter().for_each(|a| a.0 = *steps);
    }
    let ((mut first, entities), (mut second, _)) = (world_of(1), world_of(1));
    let mut schedule = Schedule::new().system(count);
    run(&mut schedule, &mut first, 2);
    run(&mut schedule, &mut second, 1);
    run(&mut Schedule::new().system(count), &mut first, 1);
    assert_eq!((first.get(entities[0]), second.get(entities[0])), (Some(&A(3)), Some(&A(1))));
}

#[test]
fn the_plan_names_what_is_fused_and_what_prevents_the_rest() {
    fn grow(_: &mut A) {}
    fn copy(_: &A, _: &mut B, _: Sender<Ping>) {}
    fn survey(_: &mut B, _: Query<&A>) {}
    fn record(_: ResMut<Seen>) {}
    fn save(_: &mut World) {}
    let mut schedule = Schedule::new()
        .each(grow)
        .each(copy)
        .each(survey)
        .system(record)
        .on(hear)
        .stage("output")
        .exclusive(save);
    let plan = schedule.plan(&mut world_of(0).0).unwrap();
    assert_eq!([0, 1, 2, 3].map(|it| plan.stage_name(it)), [None, None, Some("output"), None]);
    assert_eq!(plan.passes()[0].kind, throng::PassKind::Fused);
    assert_eq!(
        plan.to_string(),
        "\
stage 1
  wave 1, side by side
    grow + copy (fused)
    record (general)
  wave 2, side by side
    survey
      not fused: `survey` reads `A` of any entity, and `grow` writes `A`
      waits: `survey` reads `A` of any entity, and `grow` writes `A`
    hear
      not fused: `record` stands between
      waits: `hear` handles `Ping`, and `copy` sends `Ping`
stage 2: output
  wave 1
    save (exclusive)
"
    );
}

#[test]
fn a_step_finishes_inside_another_pool_and_on_one_thread() {
    use rayon::prelude::*;
    let total = |_| {
        let (mut world, _) = world_of(5000);
        run(&mut Schedule::new().each(digit::<1>), &mut world, 1);
        world.query::<&A>().unwrap().sum(|a| a.0 as f64)
    };
    for threads in [1, 2] {
        let totals: Vec<f64> = on_threads(threads, || (0..6).into_par_iter().map(total).collect());
        assert_eq!(totals, [124_980_000.0; 6]);
    }
}

/// The race measures that each costs as much as one of a hundred.
#[test]
fn six_thousand_tiny_systems_each_run_once_in_passes_of_bounded_size() {
    let (mut world, entities) = world_of(10);
    let mut schedule =
        (0..6000).fold(Schedule::new(), |schedule, _| schedule.each(|a: &mut A| a.0 += 1));
    run(&mut schedule, &mut world, 2);
    assert_eq!(world.get(entities[3]), Some(&A(12_003)));
    assert_eq!(
        schedule.plan(&mut world).unwrap().to_string().matches("(fused)").count(),
        6000usize.div_ceil(32)
    );
}

#[test]
fn a_systems_error_fails_the_step_with_its_name() {
    fn read_file() -> Result<(), String> {
        Err("no such file".into())
    }
    let error = Schedule::new().system(read_file).step(&mut World::new()).unwrap_err();
    assert_eq!(error.to_string(), "system `read_file` failed: no such file");
}

#[test]
fn an_exclusive_system_cannot_pull_the_world_from_under_a_step() {
    let read = |_: &A, _: Res<Seen>| ();
    let meddlers: [fn(&mut World); 2] =
        [|world| drop(world.remove_resource::<Seen>()), |world| *world = World::new()];
    for meddle in meddlers {
        let error =
            Schedule::new().exclusive(meddle).each(read).step(&mut world_of(1).0).unwrap_err();
        assert!(error.to_string().contains("needs the resource `Seen`"));
    }
    let nested = |world: &mut World| Schedule::new().step(world);
    let error = Schedule::new().exclusive(nested).step(&mut World::new()).unwrap_err();
    assert!(error.to_string().contains("inside another step"));
}

#[test]
fn the_profile_has_each_fused_system_and_the_trace_each_task() {
    let (mut world, entities) = world_of(3000);
    world.insert(entities[0], B(0)).unwrap();
    let mut schedule = Schedule::new().each(digit::<1>).each(|_: &B| ()).named("rare");
    (schedule.settings_mut().profile, schedule.settings_mut().trace) = (true, true);
    run(&mut schedule, &mut world, 2);
    let rows: Vec<_> =
        schedule.profile().into_iter().map(|system| (system.name, system.rows)).collect();
    assert_eq!(rows, [("digit<1>".into(), 6000), ("rare".into(), 2)]);
    let spans = schedule.take_trace();
    assert_eq!(
        spans.iter().filter(|span| span.name == "digit<1> + rare" && span.step == 2).count(),
        4
    );
    assert!(schedule.take_trace().is_empty());
}

#[test]
fn a_world_that_was_swapped_out_of_a_step_can_be_stepped() {
    static TAKEN: Mutex<Option<World>> = Mutex::new(None);
    let take = |world: &mut World| drop(TAKEN.lock().unwrap().replace(std::mem::take(world)));
    let (mut world, entities) = world_of(1);
    Schedule::new().exclusive(take).step(&mut world).unwrap();
    let mut world = TAKEN.lock().unwrap().take().unwrap();
    run(&mut Schedule::new().each(digit::<1>), &mut world, 1);
    assert_eq!(world.get(entities[0]), Some(&A(1)));
}
