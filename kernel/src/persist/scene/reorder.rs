//! Putting the roots of a saved scene in another order.

use crate::persist::Scene;

impl Scene {
    /// For `throng-sim`: moves each root of a scene that a world has saved, with its descendants, to the place
    /// that `places` gives for it.
    #[doc(hidden)]
    pub fn reorder_roots(&mut self, places: &[usize]) {
        let (mut places, mut place) = (places.iter().copied(), 0);
        let placed = self.entities.drain(..).map(|item| {
            if item.parent.is_none() {
                place = places.next().unwrap_or(usize::MAX);
            }
            (place, item)
        });
        let mut placed = Vec::from_iter(placed);
        placed.sort_by_key(|&(place, _)| place);
        self.entities.extend(placed.into_iter().map(|(_, item)| item));
    }
}
