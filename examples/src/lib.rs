//! Three models that are written as a user would write them, outside Throng's workspace.

pub mod market;
pub mod supply;
pub mod traffic;

/// The pages of the manual that have Rust, but for the guide and the page on Bevy.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../docs/ideas.md")]
    struct Ideas;

    #[doc = include_str!("../../docs/netlogo-and-mesa.md")]
    struct NetlogoAndMesa;

    #[doc = include_str!("../../docs/writing-a-model.md")]
    struct WritingAModel;

    #[doc = include_str!("../../docs/systems.md")]
    struct Systems;

    #[doc = include_str!("../../docs/agents.md")]
    struct Agents;

    #[doc = include_str!("../../docs/networks.md")]
    struct Networks;

    #[doc = include_str!("../../docs/space.md")]
    struct Space;

    #[doc = include_str!("../../docs/fields.md")]
    struct Fields;

    #[doc = include_str!("../../docs/component-model.md")]
    struct ComponentModel;

    #[doc = include_str!("../../docs/experiments.md")]
    struct Experiments;

    #[doc = include_str!("../../docs/models.md")]
    struct Models;

    #[doc = include_str!("../../docs/populations.md")]
    struct Populations;

    #[doc = include_str!("../../docs/scenes.md")]
    struct Scenes;

    #[doc = include_str!("../../docs/checkpoints.md")]
    struct Checkpoints;

    #[doc = include_str!("../../docs/clusters.md")]
    struct Clusters;

    #[doc = include_str!("../../docs/contributing.md")]
    struct Contributing;
}
