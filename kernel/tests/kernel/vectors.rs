//! A row system runs in the loop for the instructions that it asks for, and that the settings allow.
//!
//! All loops give the same bits, so only the stack tells which one runs.
#![cfg(target_arch = "x86_64")]

use std::backtrace::Backtrace;

use throng::Simd;

use crate::*;

#[derive(Component, Clone, Default)]
struct Stack(String);

#[system]
fn plain(key: Key, stack: &mut Stack) {
    if key == Key(0) {
        stack.0 = Backtrace::force_capture().to_string();
    }
}

#[system(avx512)]
fn marked(key: Key, stack: &mut Stack) {
    plain::call(key, stack);
}

fn loop_of(mut schedule: Schedule, simd: Simd) -> &'static str {
    let mut world = World::new();
    let first = world.spawn_batch((0..1000).map(|key| (Key(key), Stack::default()))).unwrap()[0];
    schedule.settings_mut().simd = simd;
    run(&mut schedule, &mut world, 1);
    let Stack(stack) = world.get(first).unwrap();
    let is_on_stack = |name: &&str| stack.contains(&format!("{name}_loop"));
    ["baseline", "avx2", "avx512"].into_iter().find(is_on_stack).expect(stack)
}

#[test]
#[cfg_attr(
    any(miri, not(debug_assertions)),
    ignore = "it needs the frames of an unoptimised build"
)]
fn only_a_marked_system_runs_in_avx512_and_only_where_that_is_allowed() {
    let usual = Simd::Auto.instruction_set();
    let has_avx512 =
        is_x86_feature_detected!("avx512vbmi2") && is_x86_feature_detected!("avx512dq");
    let widest = if has_avx512 { "avx512" } else { usual };
    assert_eq!(loop_of(Schedule::new().each(plain), Simd::Auto), usual);
    assert_eq!(loop_of(Schedule::new().each(marked), Simd::Auto), widest);
    assert_eq!(loop_of(Schedule::new().each(marked), Simd::Baseline), "baseline");
}
