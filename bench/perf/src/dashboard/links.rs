//! Links: to commits on the web, and to the page's own charts and runs.
//!
//! Invariant: a chart's or run's id follows from what it is, and not from its place on the page, so a link still
//! holds when the page is made again from a longer history.

use maud::{Markup, html};
use xxhash_rust::xxh3::xxh3_64;

use crate::history::{Point, Run, Unit, short};
use crate::web::web_address;

const LONGEST_SLUG: usize = 40;

/// A name in letters and hyphens, and a hash of all that tells it from its like.
pub(super) fn id(name: &str, identity: &[&str]) -> String {
    let words = name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    let slug: String =
        words.flat_map(|word| word.chars().chain(['-'])).take(LONGEST_SLUG).collect();
    format!(
        "{}{:08x}",
        slug.to_lowercase(),
        xxh3_64(format!("{name:?}{identity:?}").as_bytes()) as u32
    )
}

/// That of its series, under the name that it had in this run.
pub(super) fn chart_id(Point { run, measurement, .. }: &Point) -> String {
    let unit = Unit::of(&measurement.unit);
    id(&measurement.name, &[&run.machine, &run.suite, unit.kind(), measurement.better.word()])
}

pub(super) fn run_id(run: &Run) -> String {
    let commit = run.commit.as_deref().unwrap_or_default();
    let names = run.measurements.iter().map(|it| &*it.name).take(1);
    let time = run.time.to_string();
    id(short(commit), &Vec::from_iter([&*time].into_iter().chain(run.origin()).chain(names)))
}

/// The comparison of two runs.
pub(super) fn comparison(a: &Run, b: &Run) -> String {
    format!("#compare?a={}&b={}", run_id(a), run_id(b))
}

/// Gives every run an address that is safe to link to: that of the call, its own, or else the latest of its source.
pub(super) fn settle_repositories(runs: &mut [Run], given: Option<&str>) {
    let mut latest = std::collections::HashMap::new();
    for run in runs.iter_mut().rev() {
        let known = latest.entry(run.source.clone()).or_insert(None);
        run.repository =
            given.or(run.repository.as_deref()).and_then(web_address).or(known.clone());
        *known = known.take().or(run.repository.clone());
    }
}

/// GitHub, GitLab and Gitea all answer to this.
pub(super) fn commit_address(run: &Run) -> Option<String> {
    Some(format!("{}/commit/{}", run.repository.as_ref()?, linkable(run)?))
}

fn linkable(run: &Run) -> Option<&str> {
    run.commit
        .as_deref()
        .filter(|id| id.chars().all(|it| it.is_ascii_alphanumeric() || "._-".contains(it)))
}

pub(super) fn commit(run: &Run) -> Markup {
    html! {
        @match commit_address(run) {
            Some(address) => a href=(address) { code { (run.short_commit()) } },
            None => code title=[&run.commit] { (run.short_commit()) },
        }
    }
}

/// When something began. Any commit since the last `good` run may be the cause, also one that was not measured.
pub(super) fn since(good: Option<&Run>, first: &Run) -> Markup {
    let good = good.filter(|it| it.commit.is_some() && it.commit != first.commit);
    let range = good.and_then(|good| {
        Some(format!(
            "{}/compare/{}...{}",
            first.repository.as_ref()?,
            linkable(good)?,
            linkable(first)?
        ))
    });
    html! {
        "since " (date(first))
        @if first.commit.is_some() {
            ", first seen at " (commit(first))
            @if let Some(good) = good {
                @let words = html! { "the commits after " span.commit { (good.short_commit()) } };
                br;
                @if let Some(range) = range { "in " a href=(range) { (words) } } @else { "in " (words) }
            }
        }
    }
}

pub(super) fn date(run: &Run) -> Markup {
    html! { time datetime=(run.date()) { (run.date().strftime("%-d %b %Y")) } }
}

pub(super) fn to_chart(id: &str, name: &str) -> Markup {
    html! { a.link href={ "#" (id) } aria-label={ "Link to " (name) } title="Link to this chart" { "#" } }
}

/// A name that may be broken after its separators, so that a narrow screen need not break it within a word.
pub(super) fn breakable(name: &str) -> Markup {
    html! { @for (nth, part) in name.split_inclusive(['/', '_', ':', '.', '=']).enumerate() { @if nth > 0 { wbr; } (part) } }
}
