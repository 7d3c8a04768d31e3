//! Throng's command line, with the three models.

use std::process::ExitCode;

use throng_examples::market::Market;
use throng_examples::supply::Supply;
use throng_examples::traffic::Traffic;
use throng_sim::Catalog;

fn main() -> ExitCode {
    Catalog::new().with::<Traffic>().with::<Supply>().with::<Market>().main()
}
