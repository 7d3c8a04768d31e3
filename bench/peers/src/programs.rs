//! Running the peers that are programs of their own.

use std::env;
use std::process::Command;

pub(crate) fn is_installed(program: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).any(|folder| folder.join(program).is_file())
}

/// What a program prints. It panics, with that, if the program fails.
pub(crate) fn output_of(command: &mut Command) -> String {
    let output =
        command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let [log, errors] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{command:?} failed with {}:\n{log}{errors}", output.status);
    log.into_owned()
}

/// Whether `python3` has a package.
pub(crate) fn can_import(package: &str) -> bool {
    let code = format!("import importlib.util as it; assert it.find_spec('{package}')");
    Command::new("python3").args(["-c", &code]).output().is_ok_and(|output| output.status.success())
}

/// The numbers on each line that a Python program prints, with `arguments` that spaces separate.
pub(crate) fn numbers_from_python(code: &str, arguments: &str) -> Vec<Vec<f64>> {
    let text = output_of(Command::new("python3").args(["-c", code]).args(arguments.split(' ')));
    let numbers = |line: &str| line.split_whitespace().map(|it| it.parse().ok()).collect();
    text.lines().filter_map(numbers).collect()
}
