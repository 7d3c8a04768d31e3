//! A field's file is refused as a bad input, or gives a field that is written and read back unchanged.
#![no_main]

use throng_fuzz::{as_file, files_in, seed};
use throng_sim::space::Field;

const TESTS: &str = include_str!("../../../sim/tests/space/field_files.rs");

libfuzzer_sys::fuzz_target!(init: seed("field", files_in(TESTS)), |input: &[u8]| {
    match Field::read(as_file("field.csv", input)) {
        Ok(field) => {
            let path = as_file("field-again.csv", &[]);
            field.write(&path).unwrap();
            let again = Field::read(path).unwrap();
            assert_eq!((again.size(), again.values()), (field.size(), field.values()));
        }
        Err(error) => assert_eq!(error.exit_status(), 2, "{error}"),
    }
});
