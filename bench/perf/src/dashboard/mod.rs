//! `dashboard`: a history as one page that asks nothing of the network.
//!
//! The charts are SVG, drawn here. The page's script filters, sorts, and shows and compares single runs.
//! Users' text reaches the page through templates that escape it.

mod canvas;
mod card;
mod charts;
mod findings;
mod links;
mod race;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde_json::json;
use throng_common::numbers::counted;

use self::card::Card;
use self::race::Race;
use crate::arguments::Dashboard;
use crate::history::{History, Run, Series, Store, UNKNOWN_MACHINE};
use crate::output;

const RACE: &str = "results/peers.json";
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

pub(crate) fn write(call: &Dashboard) -> Result<()> {
    let store = Store::at(&call.history);
    let race_file = call.race.as_deref().or(Some(Path::new(RACE)).filter(|path| path.exists()));
    let race = race_file.map(|path| Race::read(path, &call.out)).transpose()?;
    let out = store.claim_output(&call.out)?;
    let mut history = store.read()?;
    links::settle_repositories(&mut history.runs, call.repository.as_deref());

    let card = |series| Card::new(series, &history.runs, call.threshold);
    let mut cards: Vec<_> = Series::all(&history.runs).into_iter().map(card).collect();
    cards.sort_by(|a, b| b.priority().total_cmp(&a.priority()));
    out.write(&page(call, &history, &cards, race.as_ref())?.into_string())?;
    output::tell("wrote", &call.out.display().to_string());
    Ok(())
}

fn page(
    call: &Dashboard,
    history: &History,
    cards: &[Card],
    race: Option<&Race>,
) -> Result<Markup> {
    let (title, runs) = (&call.title, &history.runs);
    Ok(html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body data-page=(script_data(runs)) {
                (header(title, runs, cards.len()))
                main {
                    p #lost.notice.doubt hidden { "This link names a chart or a run that the history does not have." }
                    p #old.notice.doubt hidden {}
                    (findings::sections(history, cards))
                    @if runs.len() > 1 { (comparison(call)) }
                    @if !cards.is_empty() {
                        section #trends {
                            h2 { "Trends" }
                            (key())
                            div.cards { @for card in cards { (card.markup()?) } }
                        }
                    }
                    @if let Some(race) = race { (race.section()) }
                    p #nothing hidden { "Nothing matches the filter." }
                }
                div #tip role="status" hidden {}
                script type="module" { (PreEscaped(script())) }
            }
        }
    })
}

fn header(title: &str, runs: &[Run], series: usize) -> Markup {
    let machines: BTreeSet<_> = runs.iter().map(|run| &run.machine).collect();
    html! {
        header {
            div {
                h1 { (title) }
                p.facts {
                    span { (counted(runs.len() as u64, "run", "runs")) }
                    span { (counted(series as u64, "series", "series")) }
                    @match machines.first() {
                        Some(only) if machines.len() == 1 && *only != UNKNOWN_MACHINE => span { (only) },
                        _ if machines.len() > 1 => span { (machines.len()) " machines" },
                        _ => {}
                    }
                    @if let Some(last) = runs.last() {
                        span { "latest " (links::commit(last)) " " (links::date(last)) }
                    }
                }
            }
            div.controls {
                input #filter type="search" placeholder="Workload, system or commit"
                    aria-label="Filter" autocomplete="off";
                select #sort aria-label="Sort" {
                    option value="" { "Worst first" }
                    option value="name" { "By name" }
                    option value="change" { "Latest change" }
                    option value="value" { "Largest value" }
                }
                button #theme type="button" aria-label="Switch between light and dark" title="Light or dark" {}
            }
        }
    }
}

/// The script fills it in.
fn comparison(call: &Dashboard) -> Markup {
    html! {
        section #compare data-threshold=(call.threshold.0) {
            h2 { "Compare two runs" }
            div.choices {
                @for (name, label) in [("a", "From"), ("b", "To")] {
                    label { (label) select name=(name) { option value="" { "Choose a run" } } }
                }
            }
            table hidden { thead { tr { th { "benchmark and system" } th { "from" } th { "to" } th { "change" } } } }
        }
    }
}

/// Its files as one module, since the page is one file.
fn script() -> String {
    let files = [
        include_str!("common.js"),
        include_str!("chart.js"),
        include_str!("compare.js"),
        include_str!("page.js"),
    ];
    files
        .iter()
        .flat_map(|file| file.split_inclusive('\n'))
        .filter(|line| !line.starts_with("import "))
        .collect()
}

fn key() -> Markup {
    html! {
        p.key {
            span { i.run {} "a run" }
            span { i.band {} "the level, within its noise" }
            span { i.mark.worse {} i.mark.better {} "a lasting change" }
            span { i.beyond {} "off the scale" }
            span #keys { "Click a run, or choose it with the arrow keys and Enter, to see its commit and all its systems." }
        }
    }
}

/// What the script needs to know of the whole page.
fn script_data(runs: &[Run]) -> String {
    let run = |run: &Run| {
        json!({
            "id": links::run_id(run),
            "commit": run.commit.as_deref().unwrap_or_default(),
            "short": run.short_commit(),
            "address": links::commit_address(run),
            "subject": run.subject,
            "date": run.date().strftime("%-d %b %Y, %H:%M UTC").to_string(),
            "machine": run.machine,
        })
    };
    json!({"runs": runs.iter().map(run).collect::<Vec<_>>(), "plot": charts::plot_area()})
        .to_string()
}
