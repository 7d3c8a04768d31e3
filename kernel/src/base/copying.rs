//! Copying and growing long lists on all threads.

use super::Threads;

/// Bytes that are worth a task to copy.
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

/// Makes room for `capacity` values. `None` if there is no such memory.
///
/// The first touch of a new page takes several times as long as filling it, so all threads of the caller's pool do that.
pub(crate) fn grow<T: Copy + Send + Sync>(list: &mut Vec<T>, capacity: usize) -> Option<()> {
    const PAGE_BYTES: usize = 4096;
    // Outside a pool, starting the global one would keep the user from setting it up.
    let has_help = rayon::current_thread_index().is_some() && rayon::current_num_threads() > 1;
    let (mut grown, size) = (Vec::new(), size_of::<T>());
    // A list may be able to grow where there is no room for a second.
    if !has_help
        || list.len() * size <= 4 * TASK_BYTES
        || grown.try_reserve_exact(capacity).is_err()
    {
        return list.try_reserve_exact(capacity - list.len()).ok();
    }
    let room = &mut grown.spare_capacity_mut()[..list.len()];
    Threads::of_current_pool().for_each_chunk(room, TASK_BYTES.div_ceil(size), &|_, cells| {
        cells
            .iter_mut()
            .step_by(PAGE_BYTES.div_ceil(size))
            .for_each(|cell| _ = cell.write(list[0]));
    });
    grown.extend_from_slice(list);
    *list = grown;
    Some(())
}

#[cfg(test)]
mod tests {
    use super::grow;

    #[test]
    #[cfg_attr(miri, ignore = "it has too many values")]
    fn a_list_that_grows_keeps_its_values_even_if_there_is_no_room() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        for len in [0, 9, 300_001] {
            let mut list = Vec::from_iter(0..len);
            assert_eq!(pool.install(|| grow(&mut list, 2 * len + 1)), Some(()));
            assert_eq!(pool.install(|| grow(&mut list, usize::MAX / 2)), None);
            assert!(list.capacity() > 2 * len && list.into_iter().eq(0..len));
        }
    }
}
