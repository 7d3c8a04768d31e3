//! What pandas, pyarrow and ASE read.

use throng_testing::Folder;

use crate::calls::Calls;

#[test]
#[ignore = "needs Python with pandas, pyarrow and ase"]
fn all_formats_hold_the_same_rows_and_parquet_says_which_run_it_is() {
    let folder = Folder::new();
    for file in ["r.csv", "r.xyz", "r.parquet --checkpoint c --checkpoint-every 2"] {
        let run = "run wolf-sheep --entities 2000 --steps 5 --seed 9 --set regrowth=7";
        folder.json(&format!("{run} --record {file}"));
    }
    folder.python(include_str!("formats.py"));
}

#[test]
#[ignore = "needs Python with pandas and pyarrow"]
fn parquet_holds_the_same_rows_as_csv_across_row_groups() {
    let folder = Folder::new();
    for (name, run) in [
        ("text", "epidemic --entities 30k --set transmit=0.9"),
        ("gaps", "wolf-sheep --entities 7k"),
    ] {
        for ending in ["csv", "parquet"] {
            folder.json(&format!("run {run} --steps 5 --record {name}.{ending}"));
        }
    }
    folder.python(
        "
import pandas as pd, pyarrow.parquet as pq
for name in ['text', 'gaps']:
    assert pq.read_metadata(f'{name}.parquet/part-00000000.parquet').num_row_groups > 1, name
    expected = pd.read_csv(f'{name}.csv', dtype={'entity': 'uint64'}, float_precision='round_trip')
    assert pd.read_parquet(f'{name}.parquet').to_csv() == expected.to_csv(), name
",
    );
}

#[test]
#[ignore = "needs Python with pandas and pyarrow"]
fn after_kills_and_resumes_pandas_reads_the_records_of_an_unbroken_run() {
    let folder = Folder::new();
    let run = "run wolf-sheep --entities 300";
    let call = format!("{run} --record r.parquet --metrics m.csv --checkpoint c");
    let mut lines = 0;
    for options in ["4", "1 --resume c", "1000 --resume c", "3ms --resume c --threads 3"] {
        let running = folder.start(&format!("{call} --steps 1e9 --checkpoint-every {options}"));
        folder.await_lines("m.csv", lines + 10);
        drop(running);
        lines = folder.read("m.csv").lines().count();
        folder.python("import pandas; assert len(pandas.read_parquet('r.parquet')) > 0");
    }
    let end = format!("--steps {}", lines + 3);
    folder.json(&format!("{call} {end} --resume c"));
    folder.json(&format!("{run} {end} --record whole.parquet --metrics whole.csv"));
    assert_eq!(folder.read("m.csv"), folder.read("whole.csv"));
    folder.python("import pandas as pd; assert pd.read_parquet('r.parquet').equals(pd.read_parquet('whole.parquet'))",
    );
}

#[test]
#[ignore = "needs Python with pandas, pyarrow and ase"]
fn pandas_gets_exact_keys_beside_empty_cells_and_ase_gets_velocities() {
    let scene = "Entities: [{Entity: 1, Key: 12345678901234567891, Age: 1}, {Entity: 2, Age: 1}]";
    let folder = Folder::new().with("s.yaml", scene);
    folder.json(
        "run particles --scene s.yaml --steps 0 --record r.parquet --record-components Key,Age",
    );
    for file in ["f.csv", "f.xyz"] {
        folder.json(&format!("run flock --entities 5 --steps 0 --record {file}"));
    }
    folder.python(
        "
import ase.io, pandas as pd
rows = pd.read_parquet('r.parquet')
assert list(rows) == ['step', 'entity', 'Key', 'Age'] and rows['Key'].isna().sum() == 1
assert [int(key) for key in rows['Key'].dropna()] == [12345678901234567891]
assert len(rows.merge(rows, left_on='Key', right_on='entity')) == 1
birds = pd.read_csv('f.csv', float_precision='round_trip')
assert list(ase.io.read('f.xyz').get_velocities()[:, 1]) == list(birds['BirdVelocity.y'])
",
    );
}

#[test]
#[ignore = "needs Python with pandas and pyarrow"]
fn population_that_pandas_writes_reads_the_same_from_parquet_and_from_csv() {
    let folder = Folder::new();
    folder.python(
        "
import pandas as pd
rows = pd.DataFrame({'id': pd.array([2**64 - 1, 3], 'uint64'), 'x': [0.1, 2], 'y': [1, 2], 'Age': [None, 1.234],
    'Mist': [True, False], 'Name': pd.Categorical(['a, b', 'Zoë'])}, index=[7, 5])
rows.to_csv('p.csv')
for compression in ['snappy', 'gzip', 'zstd']:
    rows.to_parquet(f'{compression}.parquet', compression=compression)
rows.assign(Position=rows[['x', 'y']].to_dict('records')).drop(columns=['x', 'y']).to_parquet('struct.parquet')
",
    );
    let call = |file: &str| format!("run particles --steps 0 --scene {file}");
    let expected = folder.hash(&call("p.csv"));
    for name in ["snappy", "gzip", "zstd", "struct"] {
        assert_eq!(folder.hash(&call(&format!("{name}.parquet"))), expected, "{name}");
    }
    let mut piped = folder.command(&(call("-") + " --json"));
    piped.stdin(std::fs::File::open(folder.path("zstd.parquet")).unwrap());
    assert!(
        String::from_utf8(throng_testing::succeed(&mut piped).stdout).unwrap().contains(&expected)
    );
}

#[test]
#[ignore = "needs Python with pandas and pyarrow"]
fn events_and_resources_are_the_same_in_parquet_and_csv_across_a_resume() {
    let folder = Folder::new();
    let run = "run epidemic --entities 3000 --seed 4 --events Exposure --resources Epidemic";
    let files = |ending| format!("--record-events e.{ending} --record-resources r.{ending}");
    folder.json(&format!("{run} {} --steps 12", files("csv")));
    folder.json(&format!("{run} {} --steps 5 --checkpoint c", files("parquet")));
    folder.json(&format!("{run} {} --steps 12 --resume c", files("parquet")));
    folder.python(
        "
import pandas as pd, pyarrow.parquet as pq
events = pd.read_parquet('e.parquet')
assert len(events) > 500 and events.sender.notna().all() and events.sender.dtype == 'UInt64'
assert events.to_csv(index=False) == open('e.csv').read().replace('\"', '')
assert pd.read_parquet('r.parquet').to_csv() == pd.read_csv('r.csv').to_csv()
assert pq.read_metadata('e.parquet/part-00000001.parquet').metadata[b'seed'] == b'4'
",
    );
}
