//! Each kind of input reads the same when it is compressed, or comes through standard input.

use std::fs::File;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;
use throng_testing::{Folder, messages};

use crate::calls::Calls;

const ATOMS: &str =
    "\n2 atoms\n0 6 xlo xhi\n0 6 ylo yhi\n0 6 zlo zhi\nAtoms\n1 1 1 1 1\n2 1 2.5 1 1\n";

/// A call, and the name and the contents of the file that ends it.
const INPUTS: [(&str, &str, &str); 4] = [
    ("run epidemic --set first=b --input", "edges.txt", "a b\nb c\nc d\n"),
    ("run lj --input", "atoms.data", ATOMS),
    ("run particles --scene", "scene.yaml", "Entities:\n- {Entity: 1, Name: one}\n- {Entity: 2}\n"),
    ("run particles --scene", "table.csv", "id,Position.x\n0,1.5\n1,2.5\n"),
];

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 0).unwrap()
}

type Pack = fn(&[u8]) -> Vec<u8>;
const PACKERS: [(&str, &str, Pack); 2] = [("gzip", "gz", gzip), ("zstd", "zst", zstd)];

#[test]
fn compressed_file_reads_as_the_plain_one_also_if_it_was_joined_from_parts() {
    for (call, name, contents) in INPUTS {
        let folder = Folder::new().with(name, contents);
        let hash =
            |name: &str| folder.json(&format!("{call} {name} --steps 2"))["state_hash"].take();
        let (start, end) = contents.as_bytes().split_at(7);
        for (_, ending, pack) in PACKERS {
            let packed = format!("{name}.{ending}");
            folder.write(&packed, [pack(start), pack(end)].concat());
            assert_eq!(hash(&packed), hash(name), "{packed}");
        }
    }
}

#[test]
fn compressed_file_that_is_cut_short_is_refused() {
    for (call, name, contents) in INPUTS {
        for (format, _, pack) in PACKERS {
            let (folder, packed) = (Folder::new(), pack(contents.as_bytes()));
            folder.write(name, &packed[..packed.len() - 3]);
            let words = format!("{name}: this cannot be unpacked as {format}");
            folder.assert_refused(&format!("{call} {name}"), &words);
        }
    }
}

#[test]
fn dash_is_standard_input() {
    for (call, name, contents) in &INPUTS {
        let folder = Folder::new().with(name, contents);
        folder.write("packed", gzip(contents.as_bytes()));
        let expected = folder.json(&format!("{call} {name} --steps 2"))["state_hash"].take();
        for given in [name, "packed"] {
            let mut command = folder.command(&format!("{call} - --steps 2 --json"));
            let output = command.stdin(File::open(folder.path(given)).unwrap()).output().unwrap();
            assert!(output.status.success(), "{}", messages(&output));
            let report: Value = serde_json::from_slice(&output.stdout).unwrap();
            assert_eq!(report["state_hash"], expected, "{call}");
        }
    }
    Folder::new().assert_refused("sweep epidemic --input - --out t.csv", "so it must be a file");
}
