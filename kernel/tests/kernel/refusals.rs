//! A mistake in a program is reported before any system runs, with the system, the type and the fix.

use crate::*;

#[track_caller]
fn assert_refused(mut schedule: Schedule, message: &str) {
    let (mut world, _) = world_of(1);
    let error = schedule.step(&mut world).unwrap_err().to_string();
    assert!(error.contains(message), "{error}");
    assert_eq!(world.steps(), 0);
}

const OVERLAP: &str = "has two queries that can reach one entity's `A`";

type ChangedOrB = Or<(Changed<A>, With<B>)>;
type Either = Or<(With<B>, With<Marker>)>;

#[test]
fn reading_other_rows_of_what_a_system_writes() {
    fn steer(_: &mut A, _: Query<&A>) {}
    assert_refused(
        Schedule::new().each(steer),
        "system `steer` reads `A` of other entities while writing its own; \
         read last step's copy, `Previous<A>`, or split it in two",
    );
    assert_refused(
        Schedule::new().each(|_: Query<(), Changed<A>>, _: Mut<A>| ()),
        "of other entities",
    );
}

#[test]
fn parameters_that_overlap_only_through_an_option() {
    assert_refused(Schedule::new().system(|_: Query<Option<&mut A>>, _: Query<&A>| ()), OVERLAP);
    assert_refused(Schedule::new().system(|_: Query<&A>, _: Query<Option<&mut A>>| ()), OVERLAP);
    assert_refused(
        Schedule::new().system(|_: Query<(&mut A, Option<&B>)>, _: Query<&A, Without<B>>| ()),
        OVERLAP,
    );
    assert_refused(
        Schedule::new().system(|_: Query<&A, Without<B>>, _: Query<(&mut A, Option<&B>)>| ()),
        OVERLAP,
    );
    assert_refused(
        Schedule::new().each(|_: Option<&A>, _: &mut A| ()),
        "borrows one entity's `A` twice",
    );
    assert_refused(
        Schedule::new().each(|_: &mut A, _: Option<&A>| ()),
        "borrows one entity's `A` twice",
    );
}

#[test]
fn parameters_that_overlap_only_through_an_any_of_filter() {
    assert_refused(
        Schedule::new().system(|_: Query<&mut A, Either>, _: Query<&A, Without<B>>| ()),
        OVERLAP,
    );
    assert_refused(
        Schedule::new().system(|_: Query<&A, Without<B>>, _: Query<&mut A, Either>| ()),
        OVERLAP,
    );
    assert_refused(
        Schedule::new().system(|_: Query<&mut A>, _: Query<(), ChangedOrB>| ()),
        OVERLAP,
    );

    let apart = |_: Query<&mut A, Either>, _: Query<&mut A, (Without<B>, Without<Marker>)>| ();
    Schedule::new().system(apart).step(&mut World::new()).unwrap();
}

#[test]
fn parameters_that_overlap_only_where_a_component_is_disabled() {
    let system = |_: Query<&mut A, (With<B>, IncludeDisabled)>, _: Query<&A, Without<B>>| ();
    assert_refused(Schedule::new().system(system), OVERLAP);
}

#[test]
fn a_parameter_that_is_taken_twice() {
    assert_refused(
        Schedule::new().system(|_: Res<Seen>, _: ResMut<Seen>| ()),
        "writes `Seen` through one parameter and reads `Seen`",
    );
    assert_refused(
        Schedule::new().each(|_: Sender<Ping>, _: Sender<Ping>| ()),
        "sends `Ping` through one",
    );
    assert_refused(Schedule::new().each(|_: Commands, _: Commands| ()), "takes `Commands` twice");
    assert_refused(Schedule::new().each(|_: Rng, _: Rng| ()), "takes `Rng` twice");
    assert_refused(Schedule::new().on(|_: On<Ping>, _: On<Ping>| ()), "takes `On` twice");
}

#[test]
fn a_missing_resource() {
    #[derive(Resource, Clone)]
    struct Wind;
    fn drift(_: Res<Wind>) {}
    assert_refused(Schedule::new().each(drift), "system `drift` needs the resource `Wind`");
}

#[test]
fn a_handler_added_as_a_row_system_and_the_reverse() {
    assert_refused(
        Schedule::new().each(hear),
        "system `hear` takes `On<Ping>`, so it is a handler; add it with `on`",
    );
    assert_refused(Schedule::new().on(|_: &A| ()), "takes no `On<Event>`");
}

#[test]
fn a_run_condition_that_writes() {
    assert_refused(
        Schedule::new().on(hear).run_if(|_: ResMut<Seen>| true),
        "the run condition of `hear` writes `Seen`",
    );
    assert_refused(
        Schedule::new().on(hear).run_if(|_: Commands| true),
        "issues commands, but may only read",
    );
}

#[test]
fn an_order_that_cannot_be_kept() {
    fn a() {}
    fn b() {}
    fn c() {}
    assert_refused(
        Schedule::new().system(a).after(c).system(b).after(a).before("c").system(c),
        "a cycle, `a` before `b` before `c` before `a`",
    );
    assert_refused(
        Schedule::new().system(a).after(b),
        "system `a` is to run after `b`, but no other system",
    );
    assert_refused(
        Schedule::new().system(a).after(b).stage("next").system(b),
        "the other way round",
    );
    assert_refused(Schedule::new().every(2).system(a), "adjusts the system just before it");
    assert_refused(Schedule::new().system(a).every(0), "system `a` cannot run every 0 steps");
}

#[test]
fn a_query_outside_a_system_that_needs_one_or_aliases() {
    let (mut world, _) = world_of(1);
    let error = world.query_filtered::<&A, Changed<A>>().err().unwrap().to_string();
    assert_eq!(error, "a query can use `Changed<A>` only as a system's parameter");
    assert!(world.query::<Previous<A>>().is_err());
    assert!(world.query::<(&mut A, &A)>().is_err());
}
