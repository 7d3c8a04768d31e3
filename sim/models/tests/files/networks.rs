//! The command line's options for networks.

use throng_testing::Folder;

use crate::calls::Calls;

fn folder() -> Folder {
    Folder::new()
        .with("days.csv", "day,infector,infectee\n101,1,2\n102,2,3\n102,2,4\n103,4,5\n")
        .with("matrix.csv", ",ann,bob,cy\nann,0,1,0\nbob,1,0,1\ncy,0,1,0\n")
}

#[test]
fn refusal_names_the_option_that_settles_it() {
    let folder = folder();
    for (file, option, nodes) in
        [("days.csv", "--columns 2,3", 5), ("matrix.csv", "--input-format matrix", 3)]
    {
        let call = format!("run epidemic --input {file}");
        folder.assert_refused(&call, option);
        assert_eq!(folder.json(&format!("{call} {option}"))["entities"], nodes);
    }
}

#[test]
fn options_that_would_have_no_effect_are_refused() {
    let atom = "\n1 atoms\n0 9 xlo xhi\n0 9 ylo yhi\n0 9 zlo zhi\nAtoms\n1 1 0 0 0\n";
    let folder = folder().with("a.data", atom);
    folder.assert_refused("run epidemic --columns 2,3", "--columns says how to read --input");
    folder.assert_refused("run lj --input a.data --input-format matrix", "takes no --input-format");
    folder.assert_refused("run epidemic --input days.csv --columns 2", "expected two columns");
    folder.assert_refused("run epidemic --input days.csv --columns 2,3,1", "edges carry nothing");
}

#[test]
fn resumed_run_and_sweep_keep_to_their_columns() {
    let (folder, input) = (folder(), "epidemic --input days.csv --set initial=1 --steps 1");
    folder.text(&format!("run {input} --columns 2,3 --checkpoint saved"));
    folder.text(&format!("run {input} --columns 2,3 --resume saved"));
    folder.assert_refused(
        &format!("run {input} --columns 1,2 --resume saved"),
        "leave out --columns",
    );

    let sweep = |columns| format!("sweep {input} --columns {columns} --out table.csv");
    folder.text(&sweep("2,3"));
    assert!(folder.text(&sweep("2,3")).contains("1 done before"));
    folder.assert_refused(&sweep("1,2"), "table.csv");
}

#[test]
fn ids_stay_with_their_agents_in_recordings_and_scenes() {
    let folder = Folder::new().with("papers.txt", "3466 937\n937 =ann\n");
    folder.text(
        "run epidemic --input papers.txt --set first=3466 --steps 0 --record rows.csv --save-scene start.yaml",
    );
    let rows = folder.read("rows.csv");
    assert!(rows.starts_with("step,entity,Health,IndexCase,Name,Neighbours\n"), "{rows}");
    assert!(rows.contains("\"Infectious\",true,\"3466\"") && rows.contains("\"'=ann\""), "{rows}");

    folder.text("run epidemic --scene start.yaml --steps 0 --record again.csv");
    assert_eq!(folder.read("again.csv"), rows);
}
