//! Bringing the captured rows of all ranks to the first.
//!
//! Invariant: they come in the order of one process. The exception are those of a general system with a query,
//! which have no sender to go by, and come in the order of their values.

use xxhash_rust::xxh3::Xxh3;

use super::{CapturedRows, Captures, Head, Part, Rows, Run, Tap};
use crate::base::fields::{Bytes, Fields, Scalar};
use crate::base::{Error, Ranks, Result};

#[derive(Fields)]
struct SentPart {
    /// That of its type, and whether that is a log.
    name: (String, bool),
    step: u64,
    run: u64,
    place: u64,
    heads: Vec<Head>,
    values: Bytes,
}

impl Captures {
    /// On the first rank, the rows of all ranks, and none on the others. It is collective.
    pub(crate) fn take_from_all(&mut self, ranks: &Ranks) -> Result<CapturedRows> {
        let (own, mut parts): (Vec<_>, Vec<_>) =
            self.take_parts(None)?.into_iter().partition(|part| part.run.is_divided);
        check_common(&parts, ranks)?;
        parts.retain(|_| ranks.number() == 0);

        let mut outgoing = ranks.lists();
        outgoing[0].extend(own.into_iter().map(
            |Part { row_type, step, run, tap, rows, .. }| {
                let (name, values) =
                    ((row_type.name.clone(), row_type.is_log), Bytes(rows.values.bytes));
                SentPart {
                    name,
                    step,
                    run: run.number,
                    place: tap.place,
                    heads: rows.heads,
                    values,
                }
            },
        ));
        for sent in ranks.exchange("the captured rows", outgoing)?.into_iter().flatten() {
            parts.push(self.part_of(sent)?);
        }
        parts.iter_mut().for_each(|it| (it.phase, it.tap.order) = (it.run.number, it.tap.place));

        let mut rows = CapturedRows::of(parts);
        let mut order = std::mem::take(&mut rows.order);
        let run = |&(part, _): &(usize, usize)| (rows.parts[part].run, rows.parts[part].tap.place);
        for of_run in order.chunk_by_mut(|a, b| run(a) == run(b)) {
            let first = &rows.parts[of_run[0].0];
            if first.run.is_divided && first.rows.heads[0].sender.is_none() {
                of_run.sort_by_cached_key(|&(part, row)| leaves_of(&rows.parts[part], row));
            }
        }
        Ok(CapturedRows { order, ..rows })
    }

    fn part_of(
        &self,
        SentPart { name, step, run, place, heads, values }: SentPart,
    ) -> Result<Part> {
        let mut types = self.known.iter().filter_map(|known| known.row_type.clone());
        let row_type = types.find(|it| (&it.name, it.is_log) == (&name.0, name.1));
        let unknown = || Error::Invalid(format!("only some ranks capture `{}`", name.0));
        let (row_type, mut rows) =
            (row_type.ok_or_else(unknown)?, Rows { heads, ..Rows::default() });
        rows.values.bytes = values.0;
        let tap = Tap { known: 0, order: place, place, is_serial: false };
        Ok(Part {
            row_type,
            step,
            phase: run,
            run: Run { number: run, is_divided: true },
            tap,
            rows,
        })
    }
}

/// Fails unless all ranks have these rows, of which only the first rank's are kept.
fn check_common(parts: &[Part], ranks: &Ranks) -> Result<()> {
    let digest = |Part { row_type, rows, .. }: &Part| {
        let mut hasher = Xxh3::new();
        let recipients = rows.heads.iter().map(|head| head.recipient.map_or(0, |key| key.0));
        recipients.for_each(|key| hasher.update(&key.to_le_bytes()));
        hasher.update(&rows.values.bytes);
        (row_type.name.clone(), hasher.digest())
    };
    let own = Vec::from_iter(parts.iter().map(digest));
    let (first, Some((rank, other))) = ranks.compare("the common rows", own)? else {
        return Ok(());
    };
    let at = first.iter().zip(&other).take_while(|(a, b)| a == b).count();
    let (name, _) = first.get(at).unwrap_or_else(|| &other[at]);
    Err(Error::Invalid(format!(
        "outside systems, rank {rank} has written other rows of `{name}` than rank 0; write the same \
         on all ranks, or write those of a rank's own entities from a system"
    )))
}

/// What a row sorts by.
fn leaves_of(part: &Part, row: usize) -> Vec<(u128, String)> {
    let (bytes, mut leaves) = (&part.rows.values.bytes[part.rows.heads[row].start..], Vec::new());
    let of_float =
        |real: f64| real.to_bits() ^ ((real.to_bits().cast_signed() >> 63) as u64 | 1 << 63);
    // A row that cannot be read is reported when it is written.
    let _ = part.row_type.read_leaves(bytes, &mut |leaf| {
        leaves.push(match leaf {
            Scalar::Bool(truth) => (truth.into(), String::new()),
            Scalar::Signed(number) => (number.cast_unsigned() ^ 1 << 127, String::new()),
            Scalar::Unsigned(number) => (number, String::new()),
            Scalar::F32(real) => (of_float(real.into()).into(), String::new()),
            Scalar::F64(real) => (of_float(real).into(), String::new()),
            other => (0, format!("{other:?}")),
        });
    });
    leaves
}
