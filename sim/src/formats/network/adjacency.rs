//! Adjacency lists: each line has a node, and then all its neighbours.

use std::collections::HashSet;

use throng_common::digits::is_digits;

use super::Fields;
use super::collector::Collector;
use super::spelling::is_number;

pub(super) fn add(collector: &mut Collector, row: &Fields, line: usize) -> Result<(), String> {
    let mut ids = row.iter().filter(|id| !id.is_empty());
    let Some(first) = ids.next() else { return Ok(()) };
    // `ann: bob, cy` has no separator after its first id.
    let (id, next) =
        first.split_once(": ").unwrap_or((first.strip_suffix(':').unwrap_or(first), ""));
    if id.trim().is_empty() {
        return Err("expected a node id before the colon".into());
    }
    let node = collector.token(id.trim(), line)?;
    collector.edges.push([node, node]);
    for id in
        [next.trim()].into_iter().chain(ids.map(|id| &**id)).filter(|id| !matches!(*id, "" | ":"))
    {
        let neighbour = collector.token(id, line)?;
        collector.edges.push([node, neighbour]);
    }
    Ok(())
}

/// Whether the first `rows` of a file, or all if it `is_whole`, are more like this than like an edge list.
pub(super) fn is_likely(rows: &[Fields], is_whole: bool) -> bool {
    let is_regular = |row: &Fields| !row.is_empty() && row.iter().all(|field| !field.is_empty());
    let heads: HashSet<&str> = rows.iter().filter_map(|row| Some(&**row.first()?)).collect();
    if rows.len() < 2 || heads.len() < rows.len() || !rows.iter().all(is_regular) {
        return false;
    }
    let pairs = |from: usize, count: usize| {
        rows.iter()
            .flat_map(move |row| row.iter().skip(from).take(count).map(|id| (&*row[0], &**id)))
    };
    let seconds: HashSet<&str> = pairs(1, 1).map(|(_, id)| id).collect();
    let arcs: HashSet<_> = pairs(1, usize::MAX).collect();
    let listed: HashSet<&str> = arcs.iter().map(|&(_, id)| id).collect();
    if heads.iter().all(|head| head.ends_with(':') || head.contains(": "))
        && heads.iter().any(|head| head.split_once(':').is_some_and(|(id, _)| listed.contains(id)))
        || rows.iter().any(|row| row.len() == 1 && listed.contains(&*row[0]))
    {
        return true;
    }

    // What an edge list would leave out.
    let edges: HashSet<_> = pairs(1, 1).flat_map(|(a, b)| [(a, b), (b, a)]).collect();
    let lost: Vec<&str> =
        pairs(2, usize::MAX).filter(|it| !edges.contains(it)).map(|it| it.1).collect();
    let widths: HashSet<usize> = rows.iter().map(Vec::len).collect();
    let is_answered = |&(a, b): &(&str, &str)| match heads.contains(b) {
        true => a != b && arcs.contains(&(b, a)),
        false => !is_whole,
    };
    let is_named_node = |id: &str| !is_number(id) && (heads.contains(id) || seconds.contains(id));
    let is_symmetric = lost.iter().any(|id| heads.contains(id)) && arcs.iter().all(is_answered);
    // Two widths of numbers may be edges with and without a weight.
    is_symmetric
        || (widths.len() >= 2
            && 2 * lost.iter().filter(|id| is_named_node(id)).count() > lost.len())
        || (widths.len() >= 3 && !lost.is_empty() && listed.iter().all(|id| is_digits(id)))
}
