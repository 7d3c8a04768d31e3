//! What the further columns of a network's file can give its edges.

use throng::Fields;

/// What an edge carries, if that can be read from a file: nothing, a weight of `f32` or `f64`, a [`Time`],
/// or a pair of those. Implement it for a type of your own to read other columns.
pub trait EdgeData {
    /// What a header calls each of its columns.
    fn columns() -> Vec<&'static str>;

    /// Makes it of a finite number from each of those.
    fn from_columns(numbers: &[f64]) -> Self;
}

/// When a contact took place, in the units of its file.
#[derive(Fields, Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Time(pub f64);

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
    Time: "time", Time;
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
