//! The manual's experiments on `town`: a branch, and the tree of infections.

use throng_testing::Folder;

use crate::calls::Calls;

const TOWN: &str = "town --entities 3000 --set initial=10";

#[test]
fn closing_the_schools_from_a_checkpoint_is_as_if_that_had_been_set_from_the_start() {
    let folder = Folder::new();
    let whole =
        folder.json(&format!("run {TOWN} --steps 60 --set schools_close=30 --metrics whole.csv"));
    folder.json(&format!("run {TOWN} --steps 29 --checkpoint c --metrics m.csv"));
    let branch =
        folder.json("run town --resume c --steps 60 --set schools_close=30 --metrics m.csv");
    assert_eq!(folder.read("m.csv"), folder.read("whole.csv"));
    assert_eq!(branch["state_hash"], whole["state_hash"]);
    folder.assert_refused("run town --resume c --set initial=11", "`initial` cannot change");

    folder.text(
        "sweep town --resume c --steps 60 --vary schools_close=,30 --paired-seeds --out s.csv",
    );
    let susceptible = folder.numbers("s.csv", "susceptible");
    assert!(susceptible[0] < susceptible[1] && whole["metrics"]["susceptible"] == susceptible[1]);
}

#[test]
#[ignore = "needs Python with pandas and pyarrow"]
fn manuals_code_finds_the_parent_of_each_infection_and_reinfection() {
    let folder = Folder::new();
    folder.json(&format!(
        "run {TOWN} --set immunity=10 --metrics m.csv --record-events infections.parquet"
    ));
    let manual = include_str!("../../../../docs/experiments.md");
    let section = manual.split_once("### Who infected whom").unwrap().1;
    let code = section.split("```").nth(1).unwrap().trim_start_matches("python");
    let checks = "
assert len(tree) == pd.read_csv('m.csv').filter(like='cases.').to_numpy().sum() == len(cases) - 10
assert cases['person'].duplicated().sum() > 50 and cases['offspring'].sum() == len(tree)
parents = cases.loc[tree['parent']].reset_index()
assert (parents['person'] == tree['source']).all()
assert (tree['step'] - parents['step']).between(2, 30).all()
";
    folder.python(&format!("{code}{checks}"));
}
