//! Undirected networks, read from edge lists as people save them.
//!
//! The text is cut into `lines`, and a sample of those decides the `separator` and the `header`. Then the
//! `splitter` cuts each line into fields, and the `reader` makes an edge of the two that hold an `id`.
//! Invariant: whatever had to be guessed is told in a note.

mod header;
mod id;
mod informal;
mod lines;
mod reader;
mod separator;
mod share;
mod splitter;
mod stripes;

use std::borrow::Cow;
use std::io::{BufReader, Read};
use std::path::Path;

use throng::{Key, Ranks};

use self::stripes::Stripes;
use crate::io::text::{self, Remark};
use crate::io::words::{nearest, quoted};
use crate::io::{Error, Result};

/// The fields of one line.
type Fields<'a> = Vec<Cow<'a, str>>;

/// An undirected network without repeated edges or self-loops.
///
/// Nodes are numbered from 0 in the order of their ids, shorter ids first, so the order of the
/// lines in the file makes no difference.
///
/// ```
/// use throng_sim::Network;
///
/// let file = "from;to\nGrace;Ada\nAda;Alan\nAda;Grace\n";
/// let network = Network::from_reader(file.as_bytes(), "friends.csv")?;
/// assert_eq!((network.node_count(), network.edge_count()), (3, 2));
///
/// let friends = network.neighbours(network.find("Ada")?);
/// assert!(friends.iter().map(|&node| network.id(node)).eq(["Alan", "Grace"]));
/// # Ok::<(), throng_sim::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Network {
    ranks: Ranks,
    node_count: u32,
    edge_count: usize,
    /// This rank's stretch of the ids, which begins with that of the node `first_id`.
    ids: Vec<Box<str>>,
    first_id: u32,
    /// The nth of this rank's nodes has the neighbours from `starts[n]` up to `starts[n + 1]`.
    starts: Vec<usize>,
    neighbours: Vec<u32>,
    notes: Vec<String>,
}

impl Network {
    /// Reads an edge list: two node ids a line, separated by spaces, tabs, commas or semicolons.
    ///
    /// `docs/command-line.md` lists the forms that are understood, and the limits. Show the user
    /// the [notes](Network::notes).
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_on(&Ranks::default(), path.as_ref())
    }

    /// Reads this rank's share.
    pub(crate) fn read_on(ranks: &Ranks, path: &Path) -> Result<Self> {
        let file = text::open_shared(path, ranks.count()).map_err(|fault| fault.error(path))?;
        match ranks.are_several() {
            true => Self::parse(Stripes::new(BufReader::new(file), ranks.clone()), path, ranks),
            false => Self::parse(file, path, ranks),
        }
    }

    /// Reads an edge list from anywhere. Errors and notes call it `name`.
    pub fn from_reader(source: impl Read, name: impl AsRef<Path>) -> Result<Self> {
        let name = name.as_ref();
        Self::parse(text::unpacked(source).map_err(|it| it.error(name))?, name, &Ranks::default())
    }

    fn parse(source: impl Read, name: &Path, ranks: &Ranks) -> Result<Self> {
        let mut notes = Vec::new();
        let text = text::read(source, &mut notes).map_err(|fault| fault.error(name))?;
        let list = reader::read(&text, &mut notes).map_err(|fault| fault.error(name))?;
        notes.sort_by_key(|note| note.line);
        let notes = notes.iter().map(|note| note.note(name));
        match ranks.are_several() {
            true => Self::shared(ranks, &list.ids, list.edges, notes.collect()),
            false => Ok(Self::new(&list.ids, list.edges, notes.collect())),
        }
    }

    fn new(ids: &[impl AsRef<str>], mut edges: Vec<[u32; 2]>, notes: Vec<String>) -> Self {
        let mut sorted: Vec<_> = ids.iter().map(AsRef::as_ref).zip(0..).collect();
        sorted.sort_unstable_by_key(|&(id, _)| order(id));
        let mut renumbered = vec![0; ids.len()];
        for (node, &(_, as_read)) in (0..).zip(&sorted) {
            renumbered[as_read] = node;
        }
        for edge in &mut edges {
            *edge = edge.map(|as_read| renumbered[as_read as usize]);
            edge.sort_unstable();
        }
        edges.retain(|[a, b]| a != b);
        edges.sort_unstable();
        edges.dedup();

        let mut starts = vec![0; ids.len() + 1];
        for &node in edges.as_flattened() {
            starts[node as usize] += 1;
        }
        for node in 1..starts.len() {
            starts[node] += starts[node - 1];
        }
        // Each entry is now where its list ends. Filling backwards leaves it where the list starts.
        let mut neighbours = vec![0; 2 * edges.len()];
        for (node, neighbour) in edges.iter().rev().flat_map(|&[a, b]| [(a, b), (b, a)]) {
            starts[node as usize] -= 1;
            neighbours[starts[node as usize]] = neighbour;
        }
        Self {
            ranks: Ranks::default(),
            node_count: ids.len() as u32,
            edge_count: edges.len(),
            ids: sorted.iter().map(|&(id, _)| id.into()).collect(),
            first_id: 0,
            starts,
            neighbours,
            notes,
        }
    }

    /// How many nodes there are: at least one.
    pub fn node_count(&self) -> u32 {
        self.node_count
    }

    /// How many pairs of nodes are joined.
    pub fn edge_count(&self) -> usize {
        self.edge_count
    }

    /// The nodes joined to `node`, in rising order. Panics if there is no such node, or if another rank
    /// owns its number as a key.
    pub fn neighbours(&self, node: u32) -> &[u32] {
        assert!(self.ranks.owns(Key(node.into())), "node {node} is on another rank");
        let nth = node as usize / self.ranks.count();
        &self.neighbours[self.starts[nth]..self.starts[nth + 1]]
    }

    /// What the file calls `node`. Panics if there is no such node, or there are several ranks.
    pub fn id(&self, node: u32) -> &str {
        assert!(!self.ranks.are_several(), "on several ranks, none has all ids");
        &self.ids[node as usize]
    }

    /// The node that the file calls `id`. The error suggests the nearest id. On several ranks it is
    /// collective.
    pub fn find(&self, id: &str) -> Result<u32> {
        let wanted = id::canonical(id).map_err(Error::Usage)?;
        let found = self.ranks.gather("a node", self.look_up(&wanted))?;
        if let Some(node) = found.into_iter().flatten().next() {
            return Ok(node);
        }
        let folded = id::folded(&wanted);
        let nearest_of = |ids: &[Box<str>]| {
            let ids = || ids.iter().map(|id| &**id);
            let near = ids().find(|id| id::folded(id) == folded).or_else(|| nearest(id, ids()));
            Vec::from_iter(near.map(Box::<str>::from))
        };
        let near =
            nearest_of(&self.ranks.gather("the nearest id", nearest_of(&self.ids))?.concat());
        let hint = near
            .first()
            .map(|id| format!("; the nearest id is {}", quoted(id)))
            .unwrap_or_default();
        Err(Error::Usage(format!("the network has no node {}{hint}", quoted(id))))
    }

    /// Among this rank's ids.
    fn look_up(&self, id: &str) -> Option<u32> {
        let position = self.ids.binary_search_by_key(&order(id), |id| order(id)).ok()?;
        Some(self.first_id + position as u32)
    }

    /// What was skipped or had to be guessed, each with its file and line.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// Shorter ids first, which puts plain numbers in their own order.
fn order(id: &str) -> (usize, &str) {
    (id.len(), id)
}
