//! An edge list in Parquet reads as its CSV does.

use std::sync::Arc;

use parquet::data_type::{ByteArrayType, DoubleType, Int64Type};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use throng_sim::{Network, Options};

use crate::{IGNORED, NAMES, NUMBERS, assert_read, assert_says, edges, read_with, refusal};

/// `columns` are like `int64 a;binary b`, and `rows` like `1,x 2,`. Each two rows are a row group.
fn file(columns: &str, rows: &str) -> Vec<u8> {
    let fields: String = columns.split(';').map(|column| format!("optional {column};")).collect();
    let schema = Arc::new(parse_message_type(&format!("message m {{ {fields} }}")).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    for rows in Vec::from_iter(rows.split(' ')).chunks(2) {
        let mut group = writer.next_row_group().unwrap();
        for (position, column) in columns.split(';').enumerate() {
            let cells = rows.iter().map(|row| row.split(',').nth(position).unwrap());
            let levels = Vec::from_iter(cells.clone().map(|cell| i16::from(!cell.is_empty())));
            let (cells, levels) = (cells.filter(|cell| !cell.is_empty()), Some(&levels[..]));
            let mut out = group.next_column().unwrap().unwrap();
            let written = if column.starts_with("int64") {
                let values = Vec::from_iter(cells.map(|it| it.parse::<i128>().unwrap() as i64));
                out.typed::<Int64Type>().write_batch(&values, levels, None)
            } else if column.starts_with("double") {
                let values = Vec::from_iter(cells.map(|it| it.parse::<f64>().unwrap()));
                out.typed::<DoubleType>().write_batch(&values, levels, None)
            } else {
                out.typed::<ByteArrayType>().write_batch(
                    &Vec::from_iter(cells.map(Into::into)),
                    levels,
                    None,
                )
            };
            written.unwrap();
            out.close().unwrap();
        }
        group.close().unwrap();
    }
    writer.into_inner().unwrap()
}

#[test]
fn numbers_and_text_are_ids() {
    assert_read(&[file("int64 a;double b", "1,2 2,1 2,3")], NUMBERS, &[]);
    assert_read(&[file("binary wer (UTF8);binary wen (UTF8)", "ann,bob bob,cat")], NAMES, &[]);
    assert_read(&[file("double w;int64 to;int64 from", "0.5,1,2 ,2,3")], NUMBERS, &[IGNORED]);
    let large = file("int64 a (UINT_64);int64 b", "18446744073709551615,-1");
    assert_read(&[large], "-1~18446744073709551615", &[]);
}

#[test]
fn columns_are_asked_for_and_taken() {
    let contacts = file("int64 day;int64 infector;int64 infectee", "101,1,2 102,2,3 102,3,4");
    assert_says(&refusal(&contacts), "--columns 2,3");
    for options in [Options::new().columns(2, 3), Options::new().columns("infector", "infectee")] {
        assert_eq!(edges(&read_with(&contacts, options).unwrap()), "1~2 2~3 3~4");
    }
    assert_says(&read_with(&contacts, Options::new().columns(1, 4)).unwrap_err(), "column 4");
}

#[test]
fn missing_id_gets_its_row_and_damage_is_refused() {
    assert_says(&refusal(file("int64 a;int64 b", "1,2 2,3 3,")), "f:3: expected two node ids");
    let whole = file("int64 a;binary b (UTF8)", "1,2 2,3 3,4");
    assert_says(&refusal(&whole[..whole.len() - 1]), "cannot be read as Parquet");
    for at in 0..whole.len() {
        let mut damaged = whole.clone();
        damaged[at] ^= 0x11;
        if let Err(error) = Network::from_reader(&damaged[..], "f") {
            assert_eq!(error.exit_status(), 2);
        }
    }
}
