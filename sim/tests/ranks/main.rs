//! Divided models, with threads for ranks. `throng-models` has the tests under a real `mpirun`.

mod bazaar;
mod edges;
mod fixtures;
mod guild;
mod marsh;
mod mistakes;
mod networks;
mod parts;
mod sameness;
mod searches;
mod tallies;
mod traffic;
