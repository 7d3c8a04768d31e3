//! Events and the rows of logs as rows of a table, in the order in which the world has captured them.

use std::ops::Range;

use rayon::prelude::*;
use throng::__private::{CapturedRows, RowType};
use throng::{Captured, Key, Scalar, World};

use super::batch::Batch;
use super::columns::{Column, Kind};
use super::table::{Layout, column, filler};
use super::{BATCH_ROWS, WAVE};
use crate::io::{Error, Result};

pub(super) fn leading() -> Vec<Column> {
    vec![
        column("step", Kind::Signed, false),
        column("event", Kind::Text, false),
        column("sender", Kind::Unsigned, true),
        column("recipient", Kind::Unsigned, true),
        column("due", Kind::Signed, true),
    ]
}

/// All logs. Events are so many that they are recorded only by name.
pub(super) fn usual(all: Vec<RowType>) -> Result<Vec<RowType>> {
    let (logs, events): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it.is_log);
    match &*events.iter().map(|it| &*it.name).collect::<Vec<_>>().join(", ") {
        _ if !logs.is_empty() => Ok(logs),
        "" => Err(Error::Usage("this model has no logs and no events".into())),
        events => Err(Error::Usage(format!(
            "this model has no logs, so name some of its events in --events: {events}"
        ))),
    }
}

/// Hands what the world has captured to `write`. Returns notes on the types that have no columns.
pub(super) fn take(
    layout: &Layout,
    world: &mut World,
    mut write: impl FnMut(Vec<Batch>) -> Result<()>,
) -> Result<Vec<String>> {
    let captured = world.take_captured_rows()?;
    let (world, mut left_out) = (&*world, Vec::new());
    for start in (0..captured.count()).step_by(WAVE * BATCH_ROWS) {
        let end = captured.count().min(start + WAVE * BATCH_ROWS);
        let starts = (start..end).into_par_iter().step_by(BATCH_ROWS);
        let batches = starts.map(|at| read(layout, &captured, at..end.min(at + BATCH_ROWS), world));
        let batches = batches.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;
        let (batches, names): (Vec<_>, Vec<_>) = batches.into_iter().unzip();
        left_out.extend(names.into_iter().flatten());
        write(batches)?;
    }
    let advice = "to record it, let a system take it as `Log`, or write to it in the set-up";
    let note = |name| format!("the log `{name}` appeared after the recording began; {advice}");
    Ok(left_out.into_iter().map(note).collect())
}

fn read(
    layout: &Layout,
    captured: &CapturedRows,
    rows: Range<usize>,
    world: &World,
) -> Result<(Batch, Vec<String>)> {
    let (mut kept, mut left_out) = (Vec::with_capacity(rows.len()), Vec::new());
    for row in rows {
        let own = captured.get(row).value;
        match layout.types.iter().find(|(recorded, _)| recorded.is(own)) {
            Some(&(_, first)) => kept.push((row, first)),
            None if left_out.contains(&own.name) => {}
            None => left_out.push(own.name.clone()),
        }
    }
    let mut batch = Batch::empty(&layout.columns, kept.len());
    for (at, (row, first)) in kept.into_iter().enumerate() {
        let Captured { step, sender, recipient, due, value, .. } = captured.get(row);
        let number = |it: Option<u64>| it.map_or(Scalar::Absent, |it| Scalar::Unsigned(it.into()));
        let [sender, recipient] = [sender, recipient].map(|key| number(key.map(|Key(key)| key)));
        let due = number(due.map(|due| due.min(i64::MAX.cast_unsigned())));
        let leading = [number(Some(step)), Scalar::Text(&value.name), sender, recipient, due];
        leading.into_iter().for_each(filler(&mut batch, at, 0, world));
        captured.read_leaves(row, &mut filler(&mut batch, at, first, world))?;
    }
    Ok((batch, left_out))
}
