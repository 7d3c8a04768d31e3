//! A user's program, written against the public API of release 0.1.0, and the results that it gave.
//!
//! Every later version must build it and give the same results. So when a test here fails, mend
//! Throng: change neither the test nor its files. `docs/testing.md` says how to add one.
//!
//! The models use only arithmetic that is the same on every platform.

#![cfg(test)]

mod built_in;
mod expected;
mod fleet;
mod market;
mod outbreak;
mod pond;
mod saving;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// It has to compile. `scripts/check-api` compares the traits of all other types.
const _: fn() = || {
    fn may_be_shared_across_a_panic<T: std::panic::RefUnwindSafe>() {}
    may_be_shared_across_a_panic::<throng::Sender<'_, u8>>();
};
