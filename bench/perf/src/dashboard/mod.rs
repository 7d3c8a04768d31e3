//! `dashboard`: a history as one page that asks nothing of the network.
//!
//! The charts are SVG, drawn here. The page's script only filters, switches the theme, and shows the
//! run under the pointer. Users' text reaches the page through templates that escape it.

mod canvas;
mod card;
mod charts;
mod findings;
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
use crate::history::{Run, Series, Store, UNKNOWN_MACHINE};
use crate::output;

const RACE: &str = "results/peers.json";
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

pub(crate) fn write(call: &Dashboard) -> Result<()> {
    let store = Store::at(&call.history);
    let race_file = call.race.as_deref().or(Some(Path::new(RACE)).filter(|path| path.exists()));
    let race = race_file.map(|path| Race::read(path, &call.out)).transpose()?;
    let out = store.claim_output(&call.out)?;
    let runs = store.runs()?;

    let cards = Series::all(&runs).into_iter().enumerate();
    let mut cards: Vec<_> =
        cards.map(|(id, series)| Card::new(id, series, call.threshold)).collect();
    cards.sort_by(|a, b| b.priority().total_cmp(&a.priority()));
    out.write(&page(&call.title, &runs, &cards, race.as_ref())?.into_string())?;
    output::tell("wrote", &call.out.display().to_string());
    Ok(())
}

fn page(title: &str, runs: &[Run], cards: &[Card], race: Option<&Race>) -> Result<Markup> {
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
                    (findings::sections(cards))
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
                script type="module" { (PreEscaped(include_str!("page.js"))) }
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
                        span { "latest " code { (last.short_commit()) } " " (last.date().strftime("%-d %b %Y")) }
                    }
                }
            }
            div.controls {
                input #filter type="search" placeholder="Filter by workload, system or machine"
                    aria-label="Filter" autocomplete="off";
                button #theme type="button" aria-label="Switch between light and dark" title="Light or dark" {}
            }
        }
    }
}

fn key() -> Markup {
    html! {
        p.key {
            span { i.run {} "a run" }
            span { i.band {} "the level, within its noise" }
            span { i.mark.worse {} i.mark.better {} "a lasting change" }
        }
    }
}

/// What the script needs to know of the whole page.
fn script_data(runs: &[Run]) -> String {
    let run = |run: &Run| {
        json!([
            run.short_commit(),
            run.subject,
            run.date().strftime("%-d %b %Y, %H:%M UTC").to_string()
        ])
    };
    json!({"runs": runs.iter().map(run).collect::<Vec<_>>(), "plot": charts::plot_area()})
        .to_string()
}
