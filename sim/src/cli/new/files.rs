//! What a new crate's files say.
//!
//! Its model is this crate's example, so whatever tests the example tests the new crate's code.

use super::source::Source;

const MODEL: &str = include_str!("../../../examples/wealth.rs");
const STUBS: &str = include_str!("../../python/module.pyi");

/// A path within the crate, and its text.
pub(super) type File = (String, String);

pub(super) fn program(name: &str, source: &Source) -> Vec<File> {
    vec![
        ("src/main.rs".into(), MODEL.into()),
        ("Cargo.toml".into(), manifest(name, source, "")),
        (".gitignore".into(), "/target\n".into()),
    ]
}

/// The same program, with its model in a library that is also a Python module.
pub(super) fn package(name: &str, source: &Source) -> Vec<File> {
    let module = module_name(name);
    let export = format!(
        "#[cfg(feature = \"python\")]\n\
         throng_sim::python_module!(\"{module}\", throng_sim::Catalog::new().with::<Economy>());\n\n\
         pub fn main()"
    );
    let library = format!(
        r#"
[lib]
name = "{module}_model"
crate-type = ["cdylib", "rlib"]

# `pip install` turns it on, so Cargo alone needs no Python.
[features]
python = ["throng-sim/python", "mimalloc/local_dynamic_tls"]
"#
    );
    let main = format!("fn main() -> std::process::ExitCode {{\n    {module}_model::main()\n}}\n");
    vec![
        ("src/lib.rs".into(), MODEL.replace("fn main()", &export)),
        ("src/main.rs".into(), main),
        ("Cargo.toml".into(), manifest(name, source, &library)),
        ("pyproject.toml".into(), project(name, &module)),
        (format!("{module}.pyi"), STUBS.into()),
        (".gitignore".into(), "/target\n".into()),
    ]
}

pub(super) fn module_name(crate_name: &str) -> String {
    crate_name.replace('-', "_")
}

fn manifest(name: &str, source: &Source, library: &str) -> String {
    let [kernel, sim] = ["kernel", "sim"].map(|folder| source.locate(folder));
    let patches = source.patches();
    format!(
        r#"[package]
name = "{name}"
version = "0.1.0"
edition = "2024"
{library}
[dependencies]
mimalloc = "0.1"
throng = {{ {kernel} }}
throng-sim = {{ {sim}, features = ["parquet", "inspector"] }}
{patches}
# Throng's command line uses these, but no step does, so optimising them would only lengthen the build.
# If your model comes to use one, remove its line.
[profile.release.package]
clap_builder.opt-level = 0
indicatif.opt-level = 0
plotters.opt-level = 0
rustix.opt-level = 0

# This crate stands alone, also in a folder below another workspace.
[workspace]
"#
    )
}

fn project(name: &str, module: &str) -> String {
    format!(
        r#"[project]
name = "{name}"
requires-python = ">=3.11"
dependencies = ["numpy>=2", "pandas>=2.2", "pyarrow>=16", "tqdm>=4.60"]
dynamic = ["version"]

[build-system]
requires = ["maturin>=1.10,<2"]
build-backend = "maturin"

[tool.maturin]
bindings = "pyo3"
features = ["python"]
module-name = "{module}"
"#,
        name = name.trim_end_matches('_')
    )
}
