//! One entity's edges: a run of the adjacency arrays that it shares with its network's other nodes.
//!
//! An entity whose edges are changed gets arrays of its own, so the shared ones never change.
//! Invariant: a run is in the order of the keys at its far ends.

use std::fmt::{self, Debug};
use std::ops::Range;
use std::sync::Arc;

use throng::__private::{Decoder, Enclosing, Encoder, Fault, prefetch};
use throng::{Fields, Key, Rng, Shape};

/// The far ends of some edges, and what each carries.
#[derive(Clone, Debug)]
pub(crate) struct Arrays<W> {
    /// Each end's key, or its lower half.
    pub(crate) nodes: Vec<u32>,
    /// The upper halves. It is empty while all are 0, as those of a network's nodes are.
    upper: Vec<u32>,
    data: Vec<W>,
}

impl<W> Arrays<W> {
    pub(crate) fn new(nodes: Vec<u32>, data: Vec<W>) -> Self {
        Self { nodes, upper: Vec::new(), data }
    }

    #[inline(always)]
    fn key(&self, at: usize) -> Key {
        let upper = self.upper.get(at).map_or(0, |&upper| u64::from(upper) << 32);
        Key(upper | u64::from(self.nodes[at]))
    }

    fn insert(&mut self, at: usize, Key(key): Key, data: W) {
        if key >> 32 != 0 || !self.upper.is_empty() {
            self.upper.resize(self.nodes.len(), 0);
            self.upper.insert(at, (key >> 32) as u32);
        }
        self.nodes.insert(at, key as u32);
        self.data.insert(at, data);
    }

    fn remove(&mut self, run: Range<usize>) {
        if !self.upper.is_empty() {
            self.upper.drain(run.clone());
        }
        self.nodes.drain(run.clone());
        self.data.drain(run);
    }
}

/// An entity's edges in one [layer](crate::layer!) of a network, each of which carries a `W`.
///
/// They come in the order of the keys that they lead to. Reading them allocates nothing. In a file they are
/// a list of keys, or of pairs of a key and a `W`.
///
/// ```
/// # use throng::prelude::*;
/// # use throng_sim::{Edges, Network, layer};
/// layer! { struct Roads(Edges<f64>); }
///
/// let network = Network::from_edges(&throng::Ranks::default(), 3, [[0, 2], [0, 1]])?;
/// let roads = network.layer_with::<Roads>(|_, to| if to == 1 { 0.0 } else { 9.0 })?(0);
/// assert_eq!((roads.count(), roads.to(Key(2))), (2, Some(9.0)));
/// assert!(roads.keys().eq([Key(1), Key(2)]) && roads.iter().eq([(Key(1), 0.0), (Key(2), 9.0)]));
///
/// let mut rng = World::new().rng("drive");
/// assert!(roads.any(&mut rng).is_some());
/// assert_eq!(roads.any_by(&mut rng, |width| width), Some(Key(2)));
/// # Ok::<(), throng_sim::Error>(())
/// ```
#[derive(Clone)]
pub struct Edges<W = ()> {
    arrays: Option<Arc<Arrays<W>>>,
    run: Range<u32>,
}

impl<W> Default for Edges<W> {
    fn default() -> Self {
        Self { arrays: None, run: 0..0 }
    }
}

impl<W: Copy> Edges<W> {
    pub(crate) fn of(arrays: &Arc<Arrays<W>>, run: Range<usize>) -> Self {
        let narrow = |at| u32::try_from(at).expect("a stretch of nodes has fewer than 2³² edges");
        Self { arrays: Some(arrays.clone()), run: narrow(run.start)..narrow(run.end) }
    }

    fn of_sorted(edges: impl ExactSizeIterator<Item = (Key, W)>) -> Self {
        let count = edges.len();
        let mut arrays = Arrays::new(Vec::with_capacity(count), Vec::with_capacity(count));
        edges.enumerate().for_each(|(at, (key, data))| arrays.insert(at, key, data));
        if count == 0 { Self::default() } else { Self::of(&arrays.into(), 0..count) }
    }

    /// How many there are: the entity's degree.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.run.len()
    }

    /// The keys that they lead to.
    #[inline(always)]
    pub fn keys(&self) -> impl ExactSizeIterator<Item = Key> + Clone {
        self.iter().map(|(key, _)| key)
    }

    /// Each one's key and data.
    #[inline(always)]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Key, W)> + Clone {
        let run = self.run.start as usize..self.run.end as usize;
        let (nodes, upper, data): (&[u32], &[u32], &[W]) = match self.arrays.as_deref() {
            Some(Arrays { nodes, upper, data }) => {
                (&nodes[run.clone()], upper.get(run.clone()).unwrap_or(&[]), &data[run])
            }
            None => (&[], &[], &[]),
        };
        nodes.iter().zip(data).enumerate().map(move |(at, (&node, &data))| {
            // This test is the same for all, so the compiler takes it out of a loop.
            let upper = if upper.is_empty() { 0 } else { upper[at] };
            (Key(u64::from(upper) << 32 | u64::from(node)), data)
        })
    }

    /// What the edge to a key carries, if there is one. Of several, it is the first.
    #[inline]
    pub fn to(&self, key: Key) -> Option<W> {
        Some(self.nth(self.run_to(key).next()?)?.1)
    }

    /// The key that any of them leads to, each with the same chance, unless there is none.
    #[inline(always)]
    pub fn any(&self, rng: &mut Rng) -> Option<Key> {
        Some(self.nth(rng.below(self.count() as u64) as usize)?.0)
    }

    /// The same, with chances in proportion to a `weight`. An edge whose weight is not above 0 is never drawn.
    #[inline]
    pub fn any_by(&self, rng: &mut Rng, weight: impl Fn(W) -> f64) -> Option<Key> {
        let weighted = self.iter().map(|(key, data)| (key, weight(data))).filter(|it| it.1 > 0.0);
        let mut left = rng.uniform() * weighted.clone().map(|it| it.1).sum::<f64>();
        let mut drawn = None;
        for (key, weight) in weighted {
            (drawn, left) = (Some(key), left - weight);
            if left < 0.0 {
                break;
            }
        }
        drawn
    }

    #[inline(always)]
    fn nth(&self, nth: usize) -> Option<(Key, W)> {
        let (arrays, at) = (self.arrays.as_deref()?, self.run.clone().nth(nth)? as usize);
        Some((arrays.key(at), arrays.data[at]))
    }

    /// The positions, from 0, of those that lead to a key, or where one would be.
    fn run_to(&self, key: Key) -> Range<usize> {
        let (mut start, mut end) = (0, self.count());
        while start < end {
            let middle = start.midpoint(end);
            match self.nth(middle).is_some_and(|it| it.0 < key) {
                true => start = middle + 1,
                false => end = middle,
            }
        }
        start
            ..start + (start..).take_while(|&at| self.nth(at).is_some_and(|it| it.0 == key)).count()
    }

    /// Puts one edge with this `data`, or none, in place of all that lead to a key.
    pub(super) fn set(&mut self, key: Key, data: Option<W>) {
        let (old, count) = (self.run_to(key), self.count());
        if old.is_empty() && data.is_none() {
            return;
        }
        if self.arrays.as_ref().is_some_and(|it| it.nodes.len() != count) {
            *self = Self::of_sorted(self.iter());
        }
        let none = || Arrays::new(Vec::new(), Vec::new()).into();
        let arrays = Arc::make_mut(self.arrays.get_or_insert_with(none));
        arrays.remove(old.clone());
        data.into_iter().for_each(|data| arrays.insert(old.start, key, data));
        self.run = 0..arrays.nodes.len() as u32;
    }
}

impl<W: Copy + Debug> Debug for Edges<W> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_map().entries(self.iter()).finish()
    }
}

/// `()` has no encoding, so edges that carry nothing are encoded just as their keys are.
impl<W: Fields + Copy> Fields for Edges<W> {
    fn shape(enclosing: &mut Enclosing) -> Shape {
        match std::any::TypeId::of::<W>() == std::any::TypeId::of::<()>() {
            true => Vec::<Key>::shape(enclosing),
            false => Vec::<(Key, W)>::shape(enclosing),
        }
    }

    fn encode(&self, out: &mut Encoder<'_>) {
        out.list(self.iter(), |edge, out| edge.encode(out));
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, Fault> {
        let mut edges = Vec::<(Key, W)>::decode(input)?;
        edges.sort_by_key(|&(key, _)| key);
        Ok(Self::of_sorted(edges.into_iter()))
    }

    /// Both ends of its run, which is all of most.
    #[inline(always)]
    fn prefetch_contents(&self) {
        let Some(arrays) = &self.arrays else { return };
        for at in [self.run.start, self.run.end.saturating_sub(1)].map(|at| at as usize) {
            prefetch(arrays.nodes.as_ptr().wrapping_add(at));
            prefetch(arrays.data.as_ptr().wrapping_add(at));
        }
    }
}
