//! The k nearest, by searching ever wider until there are enough.

use throng::Key;

use super::{Cells, Neighbour, Space, Vector};

/// `among` gives the keys, wrapped positions and data in a span of cells. Reading all of them costs about as much
/// as finding `most_spans` spans.
pub(super) fn nearest<V: Vector, T, Entries: Iterator<Item = (Key, V, T)>>(
    count: usize,
    excluded: Option<Key>,
    (space, point): (Space<V>, V),
    (cells, most_spans): (&Cells<V>, usize),
    among: impl Fn(u64, u64) -> Entries,
) -> Vec<Neighbour<V, T>> {
    assert!(point.is_finite(), "nobody is nearest to {point}");
    let (wrapped, mut found) = (space.wrap(point), Vec::new());
    let (images, mut radius) = (space.image_finder(wrapped), cells.least_width());
    loop {
        let spans = cells.spans_within(wrapped, radius, most_spans);
        let (is_all, all) = (spans.is_none(), vec![(0, cells.last_number())]);
        for (first, last) in spans.unwrap_or(all) {
            let neighbours = among(first, last).map(|(key, position, data)| {
                let offset = images.offset_to(position);
                Neighbour { key, offset, distance_squared: offset.length_squared(), data }
            });
            let is_near =
                |it: &Neighbour<V, T>| is_all || it.distance_squared.into() <= radius * radius;
            found.extend(neighbours.filter(|it| is_near(it) && Some(it.key) != excluded));
        }
        if is_all || found.len() >= count {
            break;
        }
        found.clear();
        radius *= 2.0;
    }
    let distance = |it: &Neighbour<V, T>| -> f64 { it.distance_squared.into() };
    found.sort_unstable_by(|a, b| distance(a).total_cmp(&distance(b)).then(a.key.cmp(&b.key)));
    found.truncate(count);
    found
}
