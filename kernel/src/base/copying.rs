//! Copying and filling long lists on all threads.

use super::Threads;

/// Bytes that are worth a task to write.
const TASK_BYTES: usize = 1 << 18;

/// Makes `copy` equal to `values`, reusing its memory, on all threads if there is enough to do.
pub(crate) fn copy_slice<T: Clone + Send + Sync>(values: &[T], copy: &mut Vec<T>) {
    copy.truncate(values.len());
    let (overwritten, new) = values.split_at(copy.len());
    overwrite(overwritten, copy);
    copy.extend_from_slice(new);
}

/// The same for a `copy` that is as long as `values`.
pub(crate) fn overwrite<T: Clone + Send + Sync>(values: &[T], copy: &mut [T]) {
    if size_of_val(values) <= TASK_BYTES || values.len() < 2 {
        return copy.clone_from_slice(values);
    }
    let (values, copy) = (values.split_at(values.len() / 2), copy.split_at_mut(copy.len() / 2));
    Threads::of_current_pool().join(|| overwrite(values.0, copy.0), || overwrite(values.1, copy.1));
}

/// Sets all `places` to one `value`, on all threads if there is enough to do.
pub(crate) fn fill<T: Copy + Send + Sync>(places: &mut [T], value: T) {
    if size_of_val(places) <= TASK_BYTES || places.len() < 2 {
        return places.fill(value);
    }
    let (first, second) = places.split_at_mut(places.len() / 2);
    Threads::of_current_pool().join(|| fill(first, value), || fill(second, value));
}
