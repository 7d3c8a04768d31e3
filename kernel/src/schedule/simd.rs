//! Telling code outside row systems which vector instructions it may use.
//!
//! A world keeps the setting of the schedule that was last prepared for it, and shows it through its
//! queries. So the setting holds between steps too, and no two worlds share one.

use crate::query::{Query, QueryData, QueryFilter};
use crate::system::Simd;
use crate::world::World;

/// Sets what [`simd_of`] gives, until a schedule is next prepared for the world.
#[inline]
pub fn set_simd(world: &mut World, simd: Simd) {
    world.state.core.is_baseline_only = simd == Simd::Baseline;
}

/// The vector instructions that are allowed for work on the query's world.
pub fn simd_of<D: QueryData, F: QueryFilter>(query: &Query<'_, D, F>) -> Simd {
    if query.is_baseline_only { Simd::Baseline } else { Simd::Auto }
}
