//! Divided models, with threads for ranks. `throng-models` has the tests under a real `mpirun`.

mod bazaar;
mod mistakes;
mod networks;
mod sameness;
mod searches;
mod tallies;
