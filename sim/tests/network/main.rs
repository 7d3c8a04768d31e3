//! The reader of networks gives the network that was meant, or says what it guessed, or says where
//! it stopped.

mod columns;
mod declarations;
mod edge_data;
mod edge_lists;
mod generators;
mod large;
mod layers;
mod layouts;
#[cfg(feature = "parquet")]
mod parquet;

use throng_sim::{Network, Options};
use throng_testing::Folder;

const NUMBERS: &str = "1~2 2~3";
const NAMES: &str = "ann~bob bob~cat";
const IGNORED: &str = "further columns are ignored";

fn read(file: impl AsRef<[u8]>) -> Network {
    let file = file.as_ref();
    Network::from_reader(file, "f").unwrap_or_else(|e| panic!("{}: {e}", file.escape_ascii()))
}

fn refusal(file: impl AsRef<[u8]>) -> String {
    let error =
        Network::from_reader(file.as_ref(), "f").map(|network| edges(&network)).unwrap_err();
    assert_eq!(error.exit_status(), 2);
    error.to_string()
}

/// Every edge once, in the network's order: `1~2 2~3`.
fn edges(network: &Network) -> String {
    let pairs = (0..network.node_count())
        .flat_map(|a| network.neighbours(a).iter().map(move |&b| (a, b)))
        .filter(|(a, b)| a < b);
    pairs.map(|(a, b)| format!("{}~{}", network.id(a), network.id(b))).collect::<Vec<_>>().join(" ")
}

/// Each file gives `expected`, and exactly the notes that hold the given words.
#[track_caller]
fn assert_read<F: AsRef<[u8]>>(files: &[F], expected: &str, notes: &[&str]) {
    for file in files {
        let network = read(file);
        let context = format!("{} with {:?}", file.as_ref().escape_ascii(), network.notes());
        assert_eq!(edges(&network), expected, "{context}");
        assert_eq!(network.notes().len(), notes.len(), "{context}");
        assert!(network.notes().iter().zip(notes).all(|(a, b)| a.contains(b)), "{context}");
    }
}

/// The network in a file called `name`, or the refusal.
fn read_named(name: &str, file: impl AsRef<[u8]>, options: Options) -> Result<Network, String> {
    let folder = Folder::new();
    let network = options.input(folder.write(name, file).path(name)).read_network();
    network.map(Option::unwrap).map_err(|error| {
        assert_eq!(error.exit_status(), 2);
        error.to_string()
    })
}

fn read_with(file: impl AsRef<[u8]>, options: Options) -> Result<Network, String> {
    read_named("f", file, options)
}

#[track_caller]
fn assert_says(message: &str, words: &str) {
    assert!(message.contains(words), "{message}");
}
