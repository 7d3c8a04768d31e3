//! A field's file reads the same however it was saved, or is refused with its line.

use throng_sim::space::Field;
use throng_testing::Folder;

use crate::*;

fn read(file: impl AsRef<[u8]>) -> Result<Field, String> {
    let folder = Folder::new();
    Field::read(folder.write("f.csv", file).path("f.csv")).map_err(|error| error.to_string())
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    for file in [
        "0,1.5,-2\n3e2,4,5\n",
        "\u{feff}0, 1.5, -2,\r\n\"300\",4,5,\r\n,,,\r\n",
        "sep=;\n0;1,5;-2\n300;4;5",
        "# made by numpy\n0.0e+00 1.5e+00 -2.0e+00\n  3.0e+02   4.0e+00 5.0e+00\n",
        "0\t1,5\t-2\r\r\n300\t4\t5\r\r\n",
    ] {
        let field = read(file).unwrap();
        assert_eq!(
            (field.size(), field.values()),
            (&[3, 2][..], &[0.0, 1.5, -2.0, 300.0, 4.0, 5.0][..])
        );
        assert_eq!(field.at(Vec2::new(0.5, 1.5)), 300.0);
    }
}

#[test]
fn what_is_written_reads_back_exactly() {
    let (folder, mut rng) = (Folder::new(), Rng::new(0, 0, "values"));
    let mut field = Field::new(any_space::<Vec3>(&mut rng, 5.0), &[4, 3, 2]).unwrap();
    field.values_mut().fill_with(|| rng.lognormal(0.0, 50.0));
    field.write(folder.path("f.csv")).unwrap();
    let again = Field::read(folder.path("f.csv")).unwrap();
    assert_eq!((again.size(), again.values()), (field.size(), field.values()));
}

#[test]
fn a_fault_names_its_line() {
    for (file, words) in [
        ("", "no numbers"),
        ("1,2\n3\n", ":2: expected 2 numbers, found 1"),
        ("1,2\n3,NA\n", ":2: expected a number, found \"NA\""),
        ("1,2\n#DIV/0!,4\n5,6\n", ":2: expected a number, found \"#DIV/0!\""),
        ("x,y\n3,4\n", ":1: expected a number, found \"x\""),
        ("0,1,2\n7,8,9\n", ":1: this may be a header"),
        ("1,2\n3,4\n\n5,6\n", ":4: an empty line begins a plane"),
    ] {
        let message = read(file).err().unwrap();
        assert!(message.contains(words), "{message}");
    }
}
