//! The tree of transforms that every side propagates.

use glam::{Affine3A, Quat, Vec3};

use crate::mix;

/// The children of each inner node. Node `i` is a child of node `(i - 1) / BRANCHING`.
pub const BRANCHING: usize = 4;

/// A node's place relative to its parent.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Pose {
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

impl Pose {
    /// The starting pose of a node.
    pub fn new(node: usize) -> Self {
        let amount = (node % 1000) as f32 / 1000.0;
        let translation = Vec3::new(amount, 1.0, -amount);
        Self { translation, rotation: Quat::from_rotation_y(amount), scale: Vec3::splat(0.9) }
    }

    /// The node's transform, given its parent's.
    #[inline]
    pub fn under(self, parent: Option<&Affine3A>) -> Affine3A {
        let own =
            Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation);
        parent.map_or(own, |parent| *parent * own)
    }
}

/// A hash of some transforms that does not depend on their order.
pub fn transform_digest(transforms: impl IntoIterator<Item = Affine3A>) -> u64 {
    let hash = |transform: Affine3A| {
        transform.to_cols_array().iter().fold(0, |hash, float| mix(hash, float.to_bits().into()))
    };
    transforms.into_iter().map(hash).fold(0, u64::wrapping_add)
}
