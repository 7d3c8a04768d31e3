//! Propagating transforms where a node's parent follows from its index: no links, and no look-ups.

use glam::Affine3A;
use rayon::prelude::*;
use throng_track::{BRANCHING, Clock, Pose, transform_digest};

/// The least number of families in one parallel task.
const TASK: usize = 256;

pub(super) fn time(nodes: usize, clock: Clock) {
    let mut poses: Vec<Pose> = (0..nodes).map(Pose::new).collect();
    let run = |globals: &mut Vec<Affine3A>| {
        poses[0].translation.x += 1.0;
        globals[0] = poses[0].under(None);
        let mut level = 0..1;
        while level.end < nodes {
            let (done, rest) = globals.split_at_mut(level.end);
            let families =
                rest.par_chunks_mut(BRANCHING).zip(poses[level.end..].par_chunks(BRANCHING));
            families.zip(&done[level.clone()]).with_min_len(TASK).for_each(
                |((globals, poses), parent)| {
                    globals
                        .iter_mut()
                        .zip(poses)
                        .for_each(|(global, pose)| *global = pose.under(Some(parent)));
                },
            );
            level = level.end..level.end + BRANCHING * level.len();
        }
    };
    clock.time(vec![Affine3A::IDENTITY; nodes], run, |globals| {
        transform_digest(globals.iter().copied())
    });
}
