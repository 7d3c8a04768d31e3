//! What the further columns of a network's file can give its edges.

use throng::Fields;

/// What an edge carries, if that can be read from a file: nothing, a weight of `f32` or `f64`, a [`EdgeTime`],
/// or a pair of those. Implement it for a type of your own to read other columns.
///
/// ```
/// #[derive(throng::Fields, Clone, Copy)]
/// struct Road { km: f32, lanes: u8 }
///
/// impl throng_sim::EdgeData for Road {
///     fn columns() -> Vec<&'static str> {
///         vec!["km", "lanes"]
///     }
///
///     fn from_columns(numbers: &[f64]) -> Self {
///         Self { km: numbers[0] as f32, lanes: numbers[1] as u8 }
///     }
/// }
/// ```
pub trait EdgeData {
    /// What a header calls each of its columns.
    fn columns() -> Vec<&'static str>;

    /// Makes it of a finite number from each of those.
    fn from_columns(numbers: &[f64]) -> Self;
}

/// When a contact took place, in the units of its file.
///
/// ```
/// # use throng::prelude::*;
/// # use throng_sim::{EdgeTime, Edges, layer};
/// layer! { struct Meetings(Edges<EdgeTime>); }
///
/// fn met_on(meetings: &Meetings, day: f64) -> impl Iterator<Item = Key> {
///     meetings.iter().filter(move |&(_, EdgeTime(time))| time.floor() == day).map(|(other, _)| other)
/// }
/// ```
#[derive(Fields, Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct EdgeTime(pub f64);

impl EdgeData for () {
    fn columns() -> Vec<&'static str> {
        Vec::new()
    }

    fn from_columns(_: &[f64]) {}
}

macro_rules! one_column {
    ($($type:ty: $name:literal, $from:expr;)+) => {$(
        impl EdgeData for $type {
            fn columns() -> Vec<&'static str> {
                vec![$name]
            }

            fn from_columns(numbers: &[f64]) -> Self {
                $from(numbers[0])
            }
        }
    )+};
}

one_column! {
    f32: "weight", |weight| weight as f32;
    f64: "weight", f64::from;
    EdgeTime: "time", EdgeTime;
}

impl<A: EdgeData, B: EdgeData> EdgeData for (A, B) {
    fn columns() -> Vec<&'static str> {
        [A::columns(), B::columns()].concat()
    }

    fn from_columns(numbers: &[f64]) -> Self {
        let (first, second) = numbers.split_at(A::columns().len());
        (A::from_columns(first), B::from_columns(second))
    }
}
