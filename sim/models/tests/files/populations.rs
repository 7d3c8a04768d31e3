//! A CSV file gives a population, however it was saved, or says what is wrong with it.

use throng_testing::Folder;

use crate::calls::Calls;

const CLEAN: &str = "\
Position.x,Position.y,Position.z,Age,Mist,Name
1234.5,-2,0,0.25,true,Zoë
0,0.5,0,,false,\"a, b\"
";

/// The population as it is recorded.
fn read(table: &str) -> String {
    let folder = Folder::new().with("p.csv", table);
    let components = "--record-components Position,Age,Mist,Name";
    folder.json(&format!("run particles --scene p.csv --steps 0 --record r.csv {components}"));
    folder.read("r.csv")
}

#[test]
fn each_row_is_an_entity_and_an_empty_cell_leaves_its_component_out() {
    let recorded = read(CLEAN);
    let mut rows: Vec<_> = recorded.lines().skip(1).collect();
    rows.sort();
    assert_eq!(
        rows,
        [r#"0,0,1234.5,-2.0,0.0,0.25,true,"Zoë""#, r#"0,1,0.0,0.5,0.0,,false,"a, b""#]
    );
}

#[test]
fn table_reads_the_same_as_people_and_spreadsheets_save_it() {
    let expected = read(CLEAN);
    for table in [
        &format!("\u{feff}{}", CLEAN.replace('\n', "\r\n").trim_end()),
        &format!("Fountain, first trial\n\n{CLEAN},,,,,\n# the end\n"),
        "sep=;\nx (m);y (m);AGE;mist;name\n1.234,5;−2;0,25;WAHR;Zoë\n0;0,5;;FALSCH;a, b\n",
        "position_x\tposition y\tage\tmist\tname\t\n1 234.5\t-2\t.25\tx\tZoë\t\n0\t5E-1\tNA\t\ta, b\t\n",
        ",id,Name,Mist,Age,y,x\n7,0,Zoë,True,0.25,-2.0,\"1,234.5\"\n8,1,\"a, b\",False,,0.5,0.0\n",
        &format!("```csv\n{CLEAN}```\n"),
        "x; y; age; mist; name\n1234.5; -2; 0.25; true; Zoë\n0; 0.5; ; false; \"a, b\"\n",
        &expected,
    ] {
        assert_eq!(read(table), expected, "{table}");
    }
}

#[test]
fn recording_gives_the_population_of_its_last_step() {
    let folder = Folder::new();
    for model in ["epidemic", "flock", "particles", "wolf-sheep"] {
        let ended = folder.json(&format!("run {model} --entities 90 --steps 4 --record r.csv"));
        let begun = folder.json(&format!("run {model} --scene r.csv --steps 0"));
        assert_eq!(begun["metrics"], ended["metrics"]);
    }
}

#[test]
fn epidemic_counts_those_who_start_recovered() {
    let table = "health\nrecovered\nInfectious\nSusceptible\nRecovered\n";
    let folder = Folder::new().with("p.csv", table);
    let certain = "--set transmit=1 --set recover=1 --set contacts=99";
    folder.json(&format!("run epidemic --scene p.csv {certain} --metrics m.csv"));
    assert!(folder.read("m.csv").ends_with("recovered\n0,1,1,2\n1,0,1,3\n2,0,0,4\n"));
}

#[test]
fn bad_table_gets_its_line_and_cause() {
    for (table, cause) in [
        ("1,2\n3,4\n", "p.csv: expected a header"),
        ("Age\n", "p.csv:1: there is no row"),
        ("Age,x\n1,2\n3\n", "p.csv:3: expected 2 cells as in the header, found 1"),
        ("Age\n1,5\n", "p.csv:2: expected 1 cell"),
        ("Age\n1\nold\n", "p.csv:3: entity 1: `Age`: expected a number"),
        ("Age;x\n1,234;1\n", "p.csv:2: column \"Age\": \"1,234\" could be 1234 or 1.234"),
        ("x,Position.x\n1,2\n", "p.csv:1: the columns \"x\" and \"Position.x\" are the same"),
        ("Mist\nperhaps\n", "p.csv:2: column \"Mist\": expected true or false"),
        ("id,Age\n1,1\n1,2\n", "p.csv:3: "),
        ("id,Age\n9.22337E+18,1\n", "a spreadsheet has rounded"),
        ("Age,Name\n1,\"a\n2,b\n", "p.csv:2: a quotation mark is not closed"),
        (&format!("Age{}\n1\n", ",a".repeat(16_384)), "p.csv:1: there are more than 16384 columns"),
        (&format!("Age{}\n1\n", ".a".repeat(100_000)), "is longer than 1000 bytes"),
        (&format!("Age{}\n1\n", ".a".repeat(400)), "p.csv:2: lists and maps are nested beyond"),
    ] {
        Folder::new().with("p.csv", table).assert_refused("run particles --scene p.csv", cause);
    }
}

#[test]
fn unknown_column_is_reported_with_the_nearest_name() {
    let folder = Folder::new().with("p.csv", "Age,Lifetme\n1,2\n");
    let notes = folder.notes("run particles --scene p.csv --steps 0");
    assert!(
        notes.contains("\"Lifetme\" is unknown") && notes.contains("mean `Lifetime`"),
        "{notes}"
    );
}

#[test]
fn table_converts_to_a_scene_with_numbers_and_keys() {
    let folder = Folder::new().with("p.csv", "id;Energy;Name\n7;8,5;12\n");
    folder.text("scene convert p.csv s.json");
    let scene: serde_json::Value = serde_json::from_str(&folder.read("s.json")).unwrap();
    let expected = serde_json::json!([{"Entity": 7, "Key": 7, "Energy": 8.5, "Name": "12"}]);
    assert_eq!(scene["Entities"], expected);
    folder.assert_refused("scene check p.csv --scene Yard", "a table has no named scenes");
}

#[test]
fn position_that_is_not_finite_is_an_error_that_names_the_entity() {
    let folder = Folder::new().with("p.csv", "id,x,y,vx\n4,1,2,1\n7,NaN,3,1\n");
    for (model, field) in [("flock", "BirdPosition.x"), ("lj --entities 108", "AtomPosition.x")] {
        let cause = format!("p.csv:3: entity 7: `{field}`: expected a number that is finite");
        folder.assert_refused(&format!("run {model} --scene p.csv"), &cause);
    }
}
