//! Networks, read from files as people save them.
//!
//! A text comes in `blocks` of `lines`. The first lines and the user's `reading` decide the `plan`: the
//! `separator`, the `header`, and whether it is an edge list, an `adjacency` list or a `matrix`. On all
//! threads, the `reader` then has the `splitter` cut lines into fields, and a `collector` turn those into
//! pairs of `tokens`. At the end, `load` numbers the nodes and builds their `lists` of neighbours.
//! Invariant: whatever had to be guessed is told in a note, and a guess that the file speaks against is an error.

mod adjacency;
mod blocks;
mod collector;
mod declaration;
mod doubts;
mod further;
mod header;
mod ids;
mod informal;
mod layers;
mod lines;
mod lists;
mod load;
mod made;
mod matrix;
#[cfg(feature = "parquet")]
mod parquet;
mod parts;
mod plan;
mod reader;
mod reading;
mod rival;
mod separator;
mod share;
mod spelling;
mod splitter;
mod tokens;

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use throng::{Key, Name, Ranks};

use self::ids::Ids;
pub(crate) use self::layers::is_directed;
use self::lists::Lists;
use self::load::Load;
use self::plan::Plan;
pub use self::reading::InputFormat;
pub(crate) use self::reading::Reading;
use crate::io::text::{self, Remark};
use crate::io::words::{nearest, quoted};
use crate::io::{Error, Result, machine};

/// A file that is so many times the size of the memory is not worth trying.
const HOPELESS: u64 = 4;

/// The fields of one line.
type Fields<'a> = Vec<Cow<'a, str>>;

/// A network from a file or a generator, before its nodes are entities. [`layer`](Self::layer) gives those their edges.
///
/// It has no self-loops. It is undirected and has no repeated edges, unless it was read
/// [for a layer](crate::Setup::read_layer) that is directed or carries data.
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
    /// Those of this rank's nodes, as the lists are.
    ids: Ids,
    lists: Lists,
    /// The edges that arrive at each node, if it is directed.
    reverse: Option<Lists>,
    /// The names of the further columns that were read.
    columns: Vec<&'static str>,
    notes: Vec<String>,
}

impl Network {
    /// Reads an edge list: two node ids a line, in text or Parquet, compressed or not.
    ///
    /// `docs/networks.md` has the forms that are understood. For other columns or layouts, use
    /// [`Options::read_network`](crate::Options::read_network). Show the user the [notes](Network::notes).
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_on(&Ranks::default(), path.as_ref(), &Reading::default())
    }

    /// Reads this rank's share. It is collective.
    pub(crate) fn read_on(ranks: &Ranks, path: &Path, reading: &Reading) -> Result<Self> {
        let mut reading = reading.clone();
        match (&reading.columns, reading.format) {
            (Some(_), Some(format)) if format != InputFormat::Edges => {
                return Err(Error::Usage(format!(
                    "--columns is for edge lists, not --input-format {format}"
                )));
            }
            (None, None) if text::ending(path) == "adjlist" => {
                reading.format = Some(InputFormat::Adjacency)
            }
            _ => {}
        }
        reading.check().map_err(Error::Usage)?;
        let room = machine::memory(ranks)?;
        let mut load = Load::new(path, ranks, Some(room), &reading);
        let file = text::open_within(path, room.saturating_mul(HOPELESS * ranks.count() as u64));
        let plan = file.and_then(|file| read_into(&mut load, file, &reading));
        let network = load.finish(plan)?;
        match &reading.parts {
            Some(parts) => network.in_parts(parts),
            None => Ok(network),
        }
    }

    /// Reads an edge list from anywhere. Errors and notes call it `name`.
    pub fn from_reader(source: impl Read, name: impl AsRef<Path>) -> Result<Self> {
        let (ranks, reading) = Default::default();
        let mut load = Load::new(name.as_ref(), &ranks, None, &reading);
        let plan = text::unpacked(source).and_then(|it| read_into(&mut load, it, &reading));
        load.finish(plan)
    }

    fn whole(ids: Ids, lists: Lists, reverse: Option<Lists>) -> Self {
        let node_count = ids.len() as u32;
        let edge_count = lists.entries() / if reverse.is_some() { 1 } else { 2 };
        let (ranks, columns, notes) = Default::default();
        Self { ranks, node_count, edge_count, ids, lists, reverse, columns, notes }
    }

    /// How many nodes there are: at least one.
    pub fn node_count(&self) -> u32 {
        self.node_count
    }

    /// How many edges there are.
    pub fn edge_count(&self) -> usize {
        self.edge_count
    }

    /// The nodes that edges lead to from `node`, in rising order. Panics if there is no such node, or if another rank
    /// owns its number as a key. To give them to its entity, take [`layer`](Self::layer).
    pub fn neighbours(&self, node: u32) -> &[u32] {
        self.lists.get(self.position(node) as usize)
    }

    /// What the file calls `node`. It panics as [`neighbours`](Self::neighbours) does.
    pub fn id(&self, node: u32) -> &str {
        self.ids.get(self.position(node))
    }

    /// The node's [id](Self::id) as a component. An agent that is spawned with it shows the file's id in
    /// recordings, scenes and the inspector.
    ///
    /// ```
    /// use throng::{Key, Name, World};
    ///
    /// let network = throng_sim::Network::from_reader(&b"3466 937"[..], "papers.txt")?;
    /// let (mut world, nodes) = (World::new(), 0..network.node_count());
    /// world.spawn_batch(nodes.map(|node| (Key(node.into()), network.name(node))))?;
    /// assert_eq!(world.get::<Name>(world.find(Key(1)).unwrap()).unwrap().0, "3466");
    /// # Ok::<(), throng_sim::Error>(())
    /// ```
    pub fn name(&self, node: u32) -> Name {
        self.id(node).into()
    }

    /// Among this rank's nodes.
    fn position(&self, node: u32) -> u32 {
        assert!(node < self.node_count, "there is no node {node}");
        assert!(self.ranks.owns(Key(node.into())), "node {node} is on another rank");
        self.ranks.owned_below(Key(node.into())) as u32
    }

    /// The node that the file calls `id`. The error suggests the nearest id. On several ranks it is
    /// collective.
    pub fn find(&self, id: &str) -> Result<u32> {
        let wanted = spelling::canonical(id).map_err(Error::Usage)?;
        let own = self.ids.position(&wanted).map(|it| self.ranks.own_key(it.into()).0 as u32);
        if let Some(node) = self.ranks.reduce("a node", own, Option::or)? {
            return Ok(node);
        }
        let folded = spelling::folded(&wanted);
        let nearest_of = |ids: &Ids| {
            let near = ids.iter().find(|id| spelling::folded(id) == folded);
            near.or_else(|| nearest(id, ids.iter())).map(String::from)
        };
        let near = self.ranks.gather("the nearest id", nearest_of(&self.ids))?;
        let mut near = Vec::from_iter(near.into_iter().flatten());
        near.sort_by(|a, b| ids::order(a).cmp(&ids::order(b)));
        let hint = nearest_of(&Ids::from_iter(near))
            .map(|id| format!("; the nearest id is {}", quoted(&id)));
        Err(Error::Usage(format!(
            "the network has no node {}{}",
            quoted(id),
            hint.unwrap_or_default()
        )))
    }

    /// What was skipped or had to be guessed, each with its file and line.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

fn read_into(load: &mut Load, source: impl Read, reading: &Reading) -> Result<Plan, Remark> {
    let (opening, source) = text::peek(source, 5)?;
    match opening[..] {
        // No text goes on with a control character, as the first page's header does.
        #[cfg(feature = "parquet")]
        [b'P', b'A', b'R', b'1', ..b'\t' | 0x0e..b' '] => parquet::read(source, reading, load),
        #[cfg(not(feature = "parquet"))]
        [b'P', b'A', b'R', b'1', ..b'\t' | 0x0e..b' '] => {
            Err(Remark::on_file("this program was built without throng-sim's feature `parquet`"))
        }
        _ => reader::read(source, reading, load),
    }
}

/// An edge as each of its ends sees it. A self-loop is no edge.
fn both_ways([a, b]: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
    [[a, b], [b, a]].into_iter().filter(move |_| a != b)
}

fn filled(fields: &Fields) -> usize {
    fields.iter().filter(|field| !field.is_empty()).count()
}

fn no_edges() -> Remark {
    Remark::on_file("there are no edges in this file")
}
