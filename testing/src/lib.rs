//! What the tests of several packages share: a folder to work in, checks of a program's output, and
//! the drivers of Chromium, the inspector and `mpirun`. Everything here panics when it fails.

mod browser;
mod client;
mod folder;
mod mpirun;
mod output;
mod running;
mod user;

use std::env;
use std::path::PathBuf;

use serde_json::Value;

pub use browser::Browser;
pub use client::Client;
pub use folder::Folder;
pub use mpirun::{assert_one_error, mpirun};
pub use output::{assert_failed, assert_has, assert_refused, messages, stdout, succeed};
pub use running::{Running, signal};
pub use user::User;

/// A file among the real data. A test that calls this must name `THRONG_TEST_DATA` in its
/// `#[ignore = ".."]`, so that CI can skip it where there is no data.
pub fn real_data(path: &str) -> PathBuf {
    PathBuf::from(env::var_os("THRONG_TEST_DATA").expect("THRONG_TEST_DATA is set")).join(path)
}

/// One field of each item of a list.
pub fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}
