//! A wrong call or a bad input file ends with status 2 and its cause, and harms no file.

use throng_testing::{Folder, assert_failed};

use crate::calls::Calls;

#[test]
fn unknown_name_gets_the_nearest() {
    let folder = Folder::new();
    folder.assert_refused("run epidemci", "did you mean `epidemic`?");
    folder.assert_refused("run weather", "the models are: epidemic, particles");
    folder.assert_refused("run epidemic --set transmitt=1", "did you mean `transmit`?");
    folder.assert_refused("run epidemic --entites 5", "--entities");
    folder.assert_refused("model", "models");
}

#[test]
fn incomplete_call_says_what_is_missing() {
    let folder = Folder::new();
    folder.assert_refused("", "Usage:");
    folder.assert_refused("run", "name a model to run: epidemic, particles");
    folder.assert_refused("run epidemic --set transmit", "an equals sign");
}

#[test]
fn value_out_of_range_gets_the_range() {
    let folder = Folder::new();
    for value in ["1.5", "-0.1", "nan", "inf", "0,5", "half", ""] {
        folder.assert_refused(
            &format!("run epidemic --set transmit={value}"),
            "a number from 0 to 1",
        );
    }
    for value in ["-1", "2.5", "1e30"] {
        folder.assert_refused(&format!("run epidemic --set contacts={value}"), "from 0 to 1000");
    }
    for value in ["0", "-1", "1M"] {
        folder.assert_refused(&format!("run epidemic --threads {value}"), "from 1 to 1024");
    }
    for option in ["--entities -5", "--entities 1.5", "--steps many", "--seed 1e20"] {
        folder.assert_refused(&format!("run epidemic {option}"), "a whole number from 0 to");
    }
    folder.assert_refused("run epidemic --entities 0", "at least 1");
    folder.assert_refused("run epidemic --entities 50 --set initial=51", "from 0 to 50");
    folder.assert_refused("run epidemic --entities 50 --set first=50", "from 0 to 49");
    folder.assert_refused("run epidemic --simd sse9", "auto, baseline");
}

#[test]
fn run_that_could_never_end_asks_for_a_last_step() {
    Folder::new().assert_refused("run epidemic --entities 50 --set recover=0", "--steps");
}

#[test]
fn population_beyond_memory_is_refused() {
    for call in ["run epidemic --entities 1e13", "run particles --entities 18446744073709551615"] {
        Folder::new().assert_refused(call, "of memory, but");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn population_beyond_a_resource_limit_is_refused() {
    let script = r#"ulimit -v 2000000 && exec "$0" run epidemic --entities 50M --threads 1"#;
    let mut shell = std::process::Command::new("sh");
    let output = shell.args(["-c", script, env!("CARGO_BIN_EXE_throng")]).output().unwrap();
    assert_failed(&output, 2, "of memory, but");
}

#[test]
fn bad_input_gets_its_file_line_and_cause() {
    let folder = Folder::new().with("bad.txt", "ann bob\nalice\n").with("good.txt", "ann bob\n");
    let cause = r#"bad.txt:2: expected two node ids, found one ("alice")"#;
    folder.assert_refused("run epidemic --input bad.txt", cause);
    folder.assert_refused("run epidemic --input none.txt", "error: none.txt: ");
    folder.assert_refused("run epidemic --input .", "error: .: ");
    folder
        .assert_refused("run epidemic --input good.txt --set first=anne", "nearest id is \"ann\"");
    folder.assert_refused("run epidemic --input good.txt --entities 5", "leave out --entities");
    folder.assert_refused("run particles --input good.txt", "reads no --input");
}

#[test]
fn unwritable_output_is_refused_before_the_input_is_read() {
    for output in ["--metrics none/m.csv", "--trace none/t.json", "--metrics ."] {
        let call = format!("run epidemic --input missing {output}");
        Folder::new().assert_refused(&call, &format!("cannot write {output}: "));
    }
}

#[test]
fn output_may_not_overwrite_the_input_or_another_output_under_any_name() {
    let folder = Folder::new().with("net", "1 2\n");
    std::fs::hard_link(folder.path("net"), folder.path("link")).unwrap();
    for output in ["--metrics net", "--metrics ./net", "--trace link"] {
        let call = format!("run epidemic --input net {output}");
        folder.assert_refused(&call, "would overwrite the file of --input");
    }
    assert_eq!(folder.read("net"), "1 2\n");
    folder.assert_refused("run epidemic --metrics out --trace ./out", "the file of --metrics");

    let file = std::fs::File::create(folder.path("out")).unwrap();
    let output = folder.command("run epidemic --metrics out").stdout(file).output().unwrap();
    assert_failed(&output, 2, "standard output goes to the same file");
}

#[test]
fn refused_call_leaves_files_as_they_were() {
    let folder = Folder::new().with("bad", "1\n").with("m.csv", "earlier results");
    folder.assert_refused("run epidemic --input bad --metrics m.csv --trace t.json", "bad:1:");
    assert_eq!(folder.read("m.csv"), "earlier results");
    assert!(!folder.path("t.json").exists());
}

#[test]
#[cfg(unix)]
fn argument_that_is_not_text_is_refused() {
    use std::os::unix::ffi::OsStrExt;

    let argument = std::ffi::OsStr::from_bytes(b"\xff");
    assert_failed(&Folder::new().command("run").arg(argument).output().unwrap(), 2, "UTF-8");
}

#[test]
#[cfg(unix)]
fn file_past_the_limit_is_refused_by_its_size_alone() {
    for (call, file) in [
        ("run epidemic --input", "large.txt"),
        ("run lj --input", "large.data"),
        ("run particles --scene", "large.csv"),
        ("run particles --resume", "large.checkpoint"),
    ] {
        // It is one hole, which takes no room. Read, its zeros would get another message.
        let folder = Folder::new();
        std::fs::File::create(folder.path(file)).unwrap().set_len(1 << 43).unwrap();
        folder.assert_refused(&format!("{call} {file}"), &format!("{file}: this is larger than"));
    }
    // A scene may have any size, and is refused at the first piece that is no text.
    let folder = Folder::new();
    std::fs::File::create(folder.path("large.yaml")).unwrap().set_len(1 << 43).unwrap();
    folder.assert_refused("scene check large.yaml", "large.yaml:1: a zero byte");
}
