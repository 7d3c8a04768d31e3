//! Three models that are written as a user would write them, outside Throng's workspace.

pub mod market;
pub mod supply;
pub mod traffic;

/// The pages of the manual whose code is tested.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../docs/tutorial.md")]
    struct Tutorial;

    #[doc = include_str!("../../docs/systems.md")]
    struct Systems;

    #[doc = include_str!("../../docs/agents.md")]
    struct Agents;

    #[doc = include_str!("../../docs/experiments.md")]
    struct Experiments;

    #[doc = include_str!("../../docs/networks.md")]
    struct Networks;

    #[doc = include_str!("../../docs/fields.md")]
    struct Fields;
}
