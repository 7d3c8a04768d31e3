//! Races Throng against its peers. `scripts/race` runs all of it, and `--help` tells how to run a part.

fn main() -> std::process::ExitCode {
    throng_track::main(throng_peers::SIDES)
}
