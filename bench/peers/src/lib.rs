//! Throng, side by side with its peers.
//!
//! [`SIDES`] and [`throng_track::workloads`] are all there is to the race. The `race` binary and the
//! criterion benchmarks both run them.

mod epidemic;
mod ours;

use throng_rivals::{bevy, broadcast, evenio, flecs, hand, hecs, legion};
use throng_track::{Form, Side};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Everyone in the race.
pub const SIDES: &[Side] = &[
    Side { name: "throng", forms: ours::forms },
    Side { name: "hand", forms: |job| join(hand::forms(job), epidemic::hand::forms(job)) },
    Side { name: "bevy_ecs", forms: |job| join(bevy::forms(job), epidemic::bevy::forms(job)) },
    Side { name: "flecs_ecs", forms: flecs::forms },
    Side { name: "hecs", forms: hecs::forms },
    Side { name: "legion", forms: legion::forms },
    Side { name: "evenio", forms: evenio::forms },
    Side { name: "broadcast", forms: broadcast::forms },
];

fn join(mut forms: Vec<Form>, more: Vec<Form>) -> Vec<Form> {
    forms.extend(more);
    forms
}
