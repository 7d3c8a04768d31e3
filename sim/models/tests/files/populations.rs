//! A CSV file gives a population, however it was saved, or says what is wrong with it.

use throng_testing::{Folder, assert_has};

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
        "x y age mist name\n1234.5 -2 0.25 true Zoë\n  0   0.5 NA  false \"a, b\"\n",
        "\"x\" \"y\" \"Age\" \"Mist\" \"Name\"\n\"1\" 1234.5 -2 0.25 TRUE \"Zoë\"\n\"2\" 0 0.5 NA FALSE \"a, b\"\n",
        "# x (m) y (m) age mist name\n1.2345e+03 -2 0.25 1 Zoë\n0 0.5 \"\" 0 \"a, b\"\n",
        &CLEAN.replacen('\n', "\nm,m,[m],1/s,yes/no,\n", 1),
        &CLEAN.replacen('\n', "\n-,-,-,-,,\n", 1),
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
        ("Age,Name\nold,Al\n1,Bo\n", "p.csv:2: entity 0: `Age`: expected a number"),
        ("id,Age\n-1,1\n", "p.csv:2: column \"id\": expected an id"),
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

/// What `wolf-sheep` says of a table, and the metrics that it starts with.
fn pasture(table: &str) -> (String, serde_json::Value) {
    let (folder, call) =
        (Folder::new().with("p.csv", table), "run wolf-sheep --scene p.csv --steps 0");
    (folder.notes(call), folder.json(call)["metrics"].take())
}

#[test]
fn recording_is_known_by_its_step_in_any_spelling() {
    for step in ["step", "Step", "STEP", "step (days)"] {
        let rows = "0,1,1,2,6.0,True\n0,2,3,4,7.0,True\n1,1,2,2,5.0,True\n1,2,3,5,6.0,True\n";
        let (notes, metrics) = pasture(&format!("{step},AgentID,x,y,Energy,Sheep\n{rows}"));
        assert_eq!(metrics["sheep"], 2);
        assert!(notes.contains("rows of its step 1") && !notes.contains("mean `Sheep`"), "{notes}");
    }
}

#[test]
fn no_value_is_missing_in_silence() {
    let (notes, _) = pasture("id,x,y,Energy,Sheep\n0,1,1,,true\n1,1,NA,5,true\n2,2,nan,NaN,true\n");
    assert_has(
        &notes,
        &[
            "`Energy` is empty for 1 of these entities, which therefore lack it",
            "`GridPosition.y` is missing in 2 rows; 0 is used",
            "`Energy` is NaN in 1 row",
            "some of the model's own entities have `Grass`, but none of these has it",
        ],
    );
    let (notes, _) = pasture("x,Sheep\n1,true\n2,true\n");
    assert_has(
        &notes,
        &[
            "`GridPosition.y` has no column, so it is missing in 2 rows; 0 is used",
            "own entities of their kind have `Energy`, but 2 of these lack it",
        ],
    );
}

#[test]
fn models_own_recording_gets_no_note_on_its_empty_cells() {
    let folder = Folder::new();
    for model in ["particles", "wolf-sheep"] {
        folder.json(&format!("run {model} --entities 90 --steps 0 --record r.csv"));
        let notes = folder.notes(&format!("run {model} --scene r.csv --steps 0"));
        assert!(notes.lines().all(|note| note.contains("this gives no `Bounds`")), "{notes}");
        assert!(!notes.contains("outside"), "{notes}");
    }
}

#[test]
fn column_that_only_ends_like_a_field_or_is_another_models_is_told() {
    let (notes, _) = pasture("x,y,energy (J),Sheep,grow,age\n1,1,5,true,3,40\n");
    assert_has(
        &notes,
        &[r#"p.csv:1: the columns were read so: "grow" as `Grass.steps_to_grow`, "age" as `Age`;"#],
    );
}

#[test]
fn entities_outside_the_box_are_counted_and_the_advice_works() {
    let folder = Folder::new().with("p.csv", "x,y,vx,vy\n100,100,1,0\n5,3,1,0\n900,900,0,1\n");
    let notes = folder.notes("run flock --scene p.csv --steps 0 --save-scene s.json");
    assert_has(
        &notes,
        &["2 entities lie outside that box, which wraps around", "edit its `Bounds`"],
    );
    assert!(!folder.notes("run flock --scene p.csv --entities 20k --steps 0").contains("outside"));
    let mut scene: serde_json::Value = serde_json::from_str(&folder.read("s.json")).unwrap();
    scene["Bounds"]["high"] = serde_json::json!([1000, 1000, 0]);
    folder.write("s.json", scene.to_string());
    folder.json("run flock --scene s.json --steps 1 --record r.csv --record-at last");
    assert_eq!(folder.numbers("r.csv", "BirdPosition.x"), [6.0, 101.0, 900.0]);
}

#[test]
fn large_table_reads_the_same_in_any_encoding_and_names_a_late_fault() {
    let rows = (0..20_000).map(|row| format!("{row},{row}.5,\"Zoë\n{row}\"\n"));
    let table = "id,Age,Name\n".to_owned() + &rows.collect::<String>();
    let folder = Folder::new().with("p.csv", &table);
    let call = "run particles --scene p.csv --steps 0";
    let expected = folder.json(call);
    assert_eq!(expected["entities"], 20_000);
    let utf16 = format!("\u{feff}{}", table.replace('\n', "\r\n"));
    let latin = table.chars().map(|letter| letter as u8).collect::<Vec<_>>();
    for bytes in [utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(), latin] {
        assert_eq!(folder.write("p.csv", bytes).json(call)["state_hash"], expected["state_hash"]);
    }
    for (row, cause) in [("7,1,a", "entity 7: an earlier row"), ("20000,1,\u{1}", "byte 0x01")] {
        folder
            .write("p.csv", format!("{table}{row}\n"))
            .assert_refused(call, &format!("p.csv:40002: {cause}"));
    }
}

#[test]
fn parquet_recording_gives_the_population_that_its_csv_does() {
    let folder = Folder::new();
    for model in ["epidemic", "flock", "particles", "wolf-sheep"] {
        let hashes = ["r.csv", "r.parquet"].map(|file| {
            let parts = "--checkpoint c --checkpoint-every 2";
            folder.json(&format!("run {model} --entities 90 --steps 4 --record {file} {parts}"));
            folder.hash(&format!("run {model} --scene {file} --steps 2"))
        });
        assert_eq!(hashes[0], hashes[1], "{model}");
    }
    let part = std::fs::read(folder.path("r.parquet/part-00000000.parquet")).unwrap();
    folder.write("cut.parquet", &part[..part.len() / 2]);
    folder.assert_refused("run flock --scene cut.parquet", "cannot be read as Parquet");
}

#[test]
fn unknown_column_is_kept_by_a_run_that_can_write_it_back() {
    let (folder, call) =
        (Folder::new().with("p.csv", "Age,zip\n1,N1\n"), "run particles --steps 0");
    assert_has(
        &folder.notes(&format!("{call} --scene p.csv")),
        &["\"zip\" is unknown, and is left out"],
    );
    assert_has(&folder.notes(&format!("{call} --scene p.csv --checkpoint c")), &["kept as it is"]);
    folder.json(&format!("{call} --resume c --save-scene s.yaml"));
    assert_has(&folder.read("s.yaml"), &["zip: N1"]);
}
