//! The inspector, through its routes and through its page, on a model that only these tests know.

#[expect(dead_code, reason = "the dashboard's tests use the rest")]
#[path = "../../../bench/perf/tests/cli/browser.rs"]
mod browser;
mod client;
mod editing;
mod guards;
mod page;
mod served;
mod time;
mod user;
mod views;
mod yard;
