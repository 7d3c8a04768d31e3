//! Ids as 32-bit tokens while a file is read on many threads, and the nodes that the tokens become.
//!
//! A small plain number is its own token. Any other id is a *name*, and gets its token from a table.
//! Invariant: tokens depend on the threads' timing, but nodes are numbered by their ids alone.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};

use indexmap::IndexMap;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::ids::{Ids, order};

pub(super) type Token = u32;
/// Pairs of tokens or of nodes, in the pieces in which they were read.
pub(super) type Edges = Vec<Vec<[u32; 2]>>;

/// The first token of a name. A bit for each number below it takes 32 MB.
pub(super) const FIRST_NAME: Token = 1 << 28;
/// The table has so many parts, each with a lock, that threads seldom wait for each other.
const SHARDS: usize = 256;
/// What a name takes besides its text, in the table and while it is sorted.
pub(super) const NAME_BYTES: u64 = 120;

/// Each name with the first line that has it.
type Shard = IndexMap<Box<str>, usize>;

pub(super) struct Tokens {
    shards: Vec<Mutex<Shard>>,
    bytes: AtomicU64,
}

/// The nodes whose ids are names, in order, each with the first line that has it.
pub(super) type Names = Vec<(u32, usize)>;

impl Tokens {
    pub(super) fn new() -> Self {
        Self { shards: (0..SHARDS).map(|_| Mutex::default()).collect(), bytes: AtomicU64::new(0) }
    }

    /// The token of an id that is a plain number, or has been added.
    pub(super) fn get(&self, id: &str, line: usize) -> Option<Token> {
        plain_number(id).or_else(|| {
            let (number, mut shard) = self.shard(id);
            let (index, _, first) = shard.get_full_mut(id)?;
            *first = line.min(*first);
            name_token(number, index)
        })
    }

    /// `id` must be canonical.
    pub(super) fn add(&self, id: &str, line: usize) -> Result<Token, String> {
        if let Some(token) = self.get(id, line) {
            return Ok(token);
        }
        self.bytes.fetch_add(NAME_BYTES + 2 * id.len() as u64, Relaxed);
        let (number, mut shard) = self.shard(id);
        let entry = shard.entry(id.into());
        let index = entry.index();
        entry.and_modify(|first| *first = line.min(*first)).or_insert(line);
        name_token(number, index).ok_or_else(|| "there are too many different ids".into())
    }

    /// About how much memory the names take.
    pub(super) fn bytes(&self) -> u64 {
        self.bytes.load(Relaxed)
    }

    fn shard(&self, id: &str) -> (usize, MutexGuard<'_, Shard>) {
        let number = xxh3_64(id.as_bytes()) as usize % SHARDS;
        (number, self.shards[number].lock().expect("nothing panics under the lock"))
    }

    /// Numbers the nodes in the order of their ids, and replaces each token in `edges` by its node.
    pub(super) fn into_nodes(self, edges: &mut Edges) -> (Ids, Names) {
        let shards =
            self.shards.into_iter().map(|it| it.into_inner().expect("it was not poisoned"));
        let shards: Vec<Shard> = shards.collect();
        let mut sorted = Vec::with_capacity(shards.iter().map(Shard::len).sum());
        for (number, shard) in shards.iter().enumerate() {
            let entries = shard.iter().enumerate();
            sorted
                .extend(entries.map(|(index, (id, &line))| (&**id, index * SHARDS + number, line)));
        }
        sorted.par_sort_unstable_by_key(|&(id, ..)| order(id));

        let numbers = NumberSet::of(edges);
        let (mut ids, mut names) = (Ids::default(), Names::with_capacity(sorted.len()));
        let mut of_name = vec![0; SHARDS * shards.iter().map(Shard::len).max().unwrap_or(0)];
        let mut of_number = Vec::new();
        let mut sorted = sorted.into_iter().peekable();
        for number in numbers.iter().map(|number| Some(number.to_string())).chain([None]) {
            let precedes =
                |id: &str| number.as_ref().is_none_or(|number| order(id) < order(number));
            while let Some((id, slot, line)) = sorted.next_if(|&(id, ..)| precedes(id)) {
                of_name[slot] = ids.push(id);
                names.push((of_name[slot], line));
            }
            of_number.extend(number.map(|number| ids.push(&number)));
        }

        let node = |token: Token| match token.checked_sub(FIRST_NAME) {
            Some(slot) => of_name[slot as usize],
            None if names.is_empty() => numbers.count_below(token),
            None => of_number[numbers.count_below(token) as usize],
        };
        let ends = edges.par_iter_mut().map(|edges| edges.as_flattened_mut());
        ends.for_each(|ends| ends.iter_mut().for_each(|end| *end = node(*end)));
        (ids, names)
    }
}

/// `007` is a name.
fn plain_number(id: &str) -> Option<Token> {
    if !matches!(id.as_bytes(), [b'0'] | [b'1'..=b'9', ..]) || id.len() > 9 {
        return None;
    }
    let append =
        |sum: u32, byte: u8| byte.is_ascii_digit().then(|| 10 * sum + u32::from(byte - b'0'));
    id.bytes().try_fold(0, append).filter(|&number| number < FIRST_NAME)
}

fn name_token(shard: usize, index: usize) -> Option<Token> {
    Token::try_from(index * SHARDS + shard).ok()?.checked_add(FIRST_NAME)
}

/// The plain numbers that occur: a word of bits for each 64, with how many precede it.
struct NumberSet(Vec<(u64, u32)>);

impl NumberSet {
    fn of(edges: &Edges) -> Self {
        fn numbers(edges: &[[Token; 2]]) -> impl Iterator<Item = Token> {
            edges.as_flattened().iter().copied().filter(|&token| token < FIRST_NAME)
        }
        let greatest = edges.par_iter().filter_map(|edges| numbers(edges).max()).max();
        let words = Vec::from_iter((0..=greatest.unwrap_or(0) / 64).map(|_| AtomicU64::new(0)));
        edges.par_iter().for_each(|edges| {
            for number in numbers(edges) {
                let (word, bit) = (&words[number as usize / 64], 1 << (number % 64));
                if word.load(Relaxed) & bit == 0 {
                    word.fetch_or(bit, Relaxed);
                }
            }
        });
        let counted = words.into_iter().map(AtomicU64::into_inner).scan(0, |count, word| {
            Some((word, std::mem::replace(count, *count + word.count_ones())))
        });
        Self(counted.collect())
    }

    fn iter(&self) -> impl Iterator<Item = u32> {
        let words = (0..).step_by(64).zip(&self.0).filter(|(_, (word, _))| *word != 0);
        words.flat_map(|(first, &(word, _))| {
            (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| first + bit)
        })
    }

    fn count_below(&self, number: u32) -> u32 {
        let (word, before) = self.0[number as usize / 64];
        before + (word & ((1 << (number % 64)) - 1)).count_ones()
    }
}
