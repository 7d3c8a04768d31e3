//! Throng, side by side with its peers.
//!
//! [`SIDES`] and [`throng_track::workloads`] are all there is to the race. The `race` binary and the
//! criterion benchmarks both run them.

mod classics;
mod diffusion;
mod epidemic;
mod ours;
mod programs;
mod space;
mod town;
mod wolf_sheep;

use throng_rivals::{bevy, broadcast, evenio, flecs, hand, hecs, legion};
use throng_track::{Form, Job, Side};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Everyone in the race.
pub const SIDES: &[Side] = &[
    Side { name: "throng", forms: ours::forms },
    Side { name: "hand", forms: hand_forms },
    Side { name: "bevy_ecs", forms: bevy_forms },
    Side { name: "flecs_ecs", forms: flecs::forms },
    Side { name: "hecs", forms: hecs::forms },
    Side { name: "legion", forms: legion::forms },
    Side { name: "evenio", forms: evenio::forms },
    Side { name: "broadcast", forms: broadcast::forms },
    Side { name: "lammps", forms: space::lammps::forms },
    Side { name: "gromacs", forms: space::gromacs::forms },
    Side { name: "epiworld", forms: epidemic::epiworld::forms },
    Side { name: "krabmaga", forms: space::krabmaga::forms },
    Side { name: "mesa", forms: classics::mesa::forms },
    Side { name: "covasim", forms: town::covasim_forms },
];

fn hand_forms(job: Job) -> Vec<Form> {
    [hand::forms, epidemic::hand::forms, wolf_sheep::forms, diffusion::hand_forms]
        .into_iter()
        .flat_map(|it| it(job))
        .collect()
}

fn bevy_forms(job: Job) -> Vec<Form> {
    bevy::forms(job).into_iter().chain(epidemic::bevy::forms(job)).collect()
}
