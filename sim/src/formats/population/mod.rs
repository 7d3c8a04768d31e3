//! A population from a table in `text` or in `parquet`: an entity a row, with `columns` matched to fields.
//!
//! The rows are read twice, and never all held. The first time they are counted, since the model's set-up
//! needs their number. The second time they go into the world, with the defaults, ranges and errors of
//! scenes. Invariant: a cell that could mean two things is an error, and what fills the `gaps` is told.

mod columns;
mod gaps;
#[cfg(feature = "parquet")]
mod parquet;
mod text;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use throng::__private::Cell;
use throng::{Number, Scene, Schema, Shape, Unknown, Value, World};
use throng_common::numbers::{bytes, grouped};

pub(crate) use self::columns::column_name;
use self::columns::{KnownColumns, Meaning};
use self::gaps::Gaps;
use self::text::TextTable;
use super::entity_copy::{self, EntityCopy};
use crate::io::error::in_file;
use crate::io::numerals::Numerals;
use crate::io::sheet::{Row, Sheet};
use crate::io::text::{Input, Remark, is_pipe, open};
use crate::io::words::quoted;
use crate::io::{Error, Result, memory};

/// About how much memory a cell takes in a table that has become a scene.
const BYTES_PER_CELL: u64 = 400;
/// A spreadsheet's limit. Reading a row takes time that grows with the square of its columns.
const MOST_COLUMNS: usize = 16_384;
/// It limits the depth of nesting, since each dot in a column's name adds a level.
const LONGEST_NAME: usize = 1000;
const PARQUET_OPENING: &[u8] = b"PAR1";

pub(crate) struct Population {
    path: PathBuf,
    table: Table,
    survey: Survey,
}

enum Table {
    Text(TextTable),
    #[cfg(feature = "parquet")]
    Parquet(parquet::ParquetTable),
}

/// What the first reading finds.
#[derive(Default)]
struct Survey {
    /// How many rows are entities.
    entities: usize,
    /// In a recording, the column of the step, and the last step.
    step: Option<(usize, String)>,
    /// The line of a row of units below the header.
    units: Option<usize>,
    /// Those of each column.
    numerals: Vec<Numerals>,
}

enum Fault {
    InFile(Remark),
    Kernel(throng::Error),
    /// The text cannot be read piece by piece.
    NotPlain,
}

impl Population {
    /// Whether a file that has no ending to tell is a table, by its first bytes.
    pub(crate) fn starts_like_one(bytes: &[u8]) -> bool {
        let opening = &bytes[..bytes.len().min(1 << 16)];
        let text = throng_common::text::decode(opening.into()).text;
        let is_scene = text.trim_start().starts_with('{')
            || ["Entities:", "Templates:"].iter().any(|it| text.contains(it));
        let has_header = |all| {
            let known = KnownColumns::new(all, &[]);
            Sheet::find(&text, |name| known.knows(name))
                .is_some_and(|it| !it.header.cells[0].contains(':'))
        };
        opening.starts_with(PARQUET_OPENING) || (!is_scene && Schema::all().is_ok_and(has_header))
    }

    /// `input` is the file, if it has been opened already.
    pub(crate) fn read(path: &Path, input: Option<Input>, notes: &mut Vec<String>) -> Result<Self> {
        let (known, mut remarks) = (KnownColumns::new(Schema::all()?, &[]), Vec::new());
        let outcome = survey_file(path, input, &known, &mut remarks);
        notes.extend(remarks.iter().map(|remark| remark.note(path)));
        let (table, survey) = outcome.map_err(|fault| fault.error(path))?;
        Ok(Self { path: path.into(), table, survey })
    }

    pub(crate) fn len(&self) -> usize {
        self.survey.entities
    }

    /// Adds the entities to an empty world, among whose components short column names are looked up.
    /// Returns the components whose cells are all empty in some row. It fills the `copy`, if that fits.
    pub(crate) fn load(
        self,
        world: &mut World,
        keeps_unknown: bool,
        copy: Option<&mut Option<EntityCopy>>,
        notes: &mut Vec<String>,
    ) -> Result<Vec<&'static Schema>> {
        let meanings = self.interpret(world.components(), notes)?;
        let mut gaps = Gaps::new(&meanings);
        let unknown = self.fill(world, &meanings, keeps_unknown, copy, &mut gaps);
        let unknown = unknown.map_err(|fault| fault.error(&self.path))?;
        let unknown = unknown.iter().map(|it| Remark { line: it.line, text: it.to_string() });
        let remarks = unknown.chain(gaps.notes(world).into_iter().map(Remark::on_file));
        notes.extend(remarks.map(|remark| remark.note(&self.path)));
        Ok(gaps.left_empty())
    }

    /// Without a model, short column names are looked up among all components.
    pub(crate) fn into_scene(self, notes: &mut Vec<String>) -> Result<Scene> {
        let meanings = self.interpret(Schema::all()?, notes)?;
        self.scene(&meanings, &mut Gaps::new(&[])).map_err(|fault| fault.error(&self.path))
    }

    fn interpret(
        &self,
        own: Vec<&'static Schema>,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Meaning>> {
        let (known, header) = (KnownColumns::new(own, &Schema::all()?), self.table.header());
        let meanings = known.interpret(header).map_err(|fault| placed(fault).error(&self.path))?;
        notes
            .extend(known.note_on_matches(header, &meanings).map(|it| placed(it).note(&self.path)));
        Ok(meanings)
    }

    fn fill(
        &self,
        world: &mut World,
        meanings: &[Meaning],
        keeps_unknown: bool,
        copy: Option<&mut Option<EntityCopy>>,
        gaps: &mut Gaps,
    ) -> Result<Vec<Unknown>, Fault> {
        let columns: Vec<_> = meanings.iter().map(Meaning::path).collect();
        let Some(mut loader) = world.load_table(&columns, self.len(), keeps_unknown)? else {
            let scene = self.scene(meanings, gaps)?;
            let loaded = match copy.filter(|_| entity_copy::fits(self.bytes_as_scene(meanings))) {
                Some(copy) => EntityCopy::keep(scene, world, copy),
                None => world.load_scene(&scene),
            };
            return Ok(loaded?.unknown);
        };
        if copy.is_some() {
            loader.keep_copy();
        }
        if meanings.iter().any(|it| matches!(it, Meaning::Field(_, shape) if may_refer(shape))) {
            let mut keys = Vec::new();
            self.for_each_entity(meanings, |key, _, _| {
                keys.push(key);
                Ok(())
            })?;
            loader.announce(keys);
        }
        self.for_each_entity(meanings, |key, line, cells| {
            gaps.count(key, cells);
            Ok(loader.push(key, line, cells)?)
        })?;
        let (unknown, made) = loader.finish()?;
        if let Some(copy) = copy {
            *copy = made.map(EntityCopy::Table);
        }
        Ok(unknown)
    }

    fn bytes_as_scene(&self, meanings: &[Meaning]) -> u64 {
        BYTES_PER_CELL * (meanings.len() as u64 + 2) * self.len() as u64
    }

    fn scene(&self, meanings: &[Meaning], gaps: &mut Gaps) -> Result<Scene, Fault> {
        let needed = self.bytes_as_scene(meanings);
        if let available = memory::available()
            && needed > available
        {
            let [needed, available] = [needed, available].map(|it| bytes(it as f64));
            let rows = grouped(self.len() as u64);
            let cause = format!(
                "as a scene, its {rows} rows need about {needed} of memory, but {available} is available"
            );
            return Err(Remark::on_file(cause).into());
        }
        let mut items = Vec::new();
        self.for_each_entity(meanings, |key, line, cells| {
            gaps.count(key, cells);
            let mut item =
                Value::Map(vec![("Entity".into(), key.into()), ("Key".into(), key.into())]);
            for (cell, meaning) in cells.iter().zip(meanings).filter(|(cell, _)| !cell.is_empty()) {
                match (meaning, &mut item) {
                    (Meaning::Other(name), Value::Map(entries)) => {
                        entries.push((name.clone(), cell.to_value()))
                    }
                    _ => item.set(meaning.path().expect("other cells are empty"), cell.to_value()),
                }
            }
            items.push((line, item));
            Ok(())
        })?;
        Ok(Scene::from_items(items)?)
    }

    /// Shows `visit` the key, the line and the cells of each row that is an entity.
    fn for_each_entity(
        &self,
        meanings: &[Meaning],
        mut visit: impl FnMut(u64, usize, &[Cell]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let Survey { entities, step, units, numerals } = &self.survey;
        let numeric = numerals.iter().zip(meanings).filter(|(_, meaning)| meaning.is_number());
        let numerals = numeric.fold(Numerals::default(), |all, (&column, _)| all.and(column));
        let key_column = meanings.iter().position(|meaning| matches!(meaning, Meaning::Key));
        let mut count = 0;
        self.table.for_each_row(None, &mut |Row { line, cells }| {
            if Some(*line) == *units
                || step.as_ref().is_some_and(|(column, last)| cells[*column].trim() != last)
            {
                return Ok(());
            }
            let refuse = |column: usize, cause: String| {
                let name = quoted(self.table.header().cells[column].trim());
                Remark::on_line(*line, format!("column {name}: {cause}"))
            };
            let key = match key_column {
                Some(column) => key(&cells[column], numerals).map_err(|it| refuse(column, it))?,
                None => count as u64,
            };
            let mut read = Vec::with_capacity(meanings.len());
            for (column, meaning) in meanings.iter().enumerate() {
                let cell = meaning.read(cells.get(column).unwrap_or_default(), numerals);
                read.push(cell.map_err(|cause| refuse(column, cause))?);
            }
            count += 1;
            visit(key, *line, &read)
        })?;
        if count == *entities { Ok(()) } else { Err(Fault::NotPlain) }
    }
}

fn survey_file(
    path: &Path,
    input: Option<Input>,
    known: &KnownColumns,
    notes: &mut Vec<Remark>,
) -> Result<(Table, Survey), Fault> {
    let surveyed =
        |table: Table, notes: &mut _| Survey::of(&table, known, notes).map(|it| (table, it));
    let input = match input {
        None if is_pipe(path) => Some(open(path)?),
        input => input,
    };
    let input = input
        .map(|it| crate::io::text::peek(it, PARQUET_OPENING.len()))
        .transpose()
        .map_err(Remark::from)?;
    if crate::io::text::ending(path) == "parquet"
        || input.as_ref().is_some_and(|it| it.0 == PARQUET_OPENING)
    {
        #[cfg(feature = "parquet")]
        return surveyed(
            Table::Parquet(parquet::ParquetTable::open(
                path,
                input.map(|it| Box::new(it.1) as _),
                known,
            )?),
            notes,
        );
        #[cfg(not(feature = "parquet"))]
        return Err(Remark::on_file(
            "this program was built without throng-sim's feature `parquet`",
        )
        .into());
    }
    let input: Input = match input {
        Some((_, input)) => Box::new(input),
        None => {
            match TextTable::open(path, known).and_then(|it| surveyed(Table::Text(it), notes)) {
                Err(Fault::NotPlain) => open(path)?,
                outcome => return outcome,
            }
        }
    };
    surveyed(Table::Text(TextTable::hold(input, known, notes)?), notes)
}

impl Survey {
    fn of(table: &Table, known: &KnownColumns, notes: &mut Vec<Remark>) -> Result<Self, Fault> {
        let header = table.header();
        let refuse = |cause: String| Err(Remark::on_line(header.line, cause).into());
        let names = || header.cells.iter().map(str::trim);
        if names().skip(MOST_COLUMNS).any(|name| !name.is_empty()) {
            return refuse(format!("there are more than {MOST_COLUMNS} columns"));
        } else if let Some(name) = names().find(|name| name.len() > LONGEST_NAME) {
            return refuse(format!(
                "the name {} is longer than {LONGEST_NAME} bytes",
                quoted(name)
            ));
        }
        let step_column = names()
            .position(|name| name == "step")
            .or_else(|| names().position(|name| known.is_step(name)));
        let likely: Vec<_> = names().map(|name| known.likely_meaning(name)).collect();
        let is_text = matches!(table, Table::Text(_));

        let numeric: Vec<_> = names().map(|name| is_text && known.may_be_number(name)).collect();

        let mut survey =
            Self { numerals: vec![Numerals::default(); likely.len()], ..Self::default() };
        let (mut rows, mut rows_by_step) = (0, BTreeMap::<String, usize>::new());
        let (mut step, mut units) = (String::new(), None);
        table.for_each_row(Some(step_column.unwrap_or(0)), &mut |row @ Row { line, cells }| {
            if is_text && rows == 0 && units.is_none() && is_of_units(row, &likely) {
                let first =
                    cells.iter().map(str::trim).find(|it| !it.is_empty()).unwrap_or_default();
                let note = format!(
                    "this row was taken for units, such as {}, and left out",
                    quoted(first)
                );
                units = Some(Remark::on_line(*line, note));
                return Ok(());
            }
            rows += 1;
            if let Some(cell) =
                step_column.map(|column| cells[column].trim()).filter(|&it| it != step)
            {
                let before = std::mem::replace(&mut step, cell.into());
                *rows_by_step.entry(before).or_default() += std::mem::take(&mut survey.entities);
            }
            survey.entities += 1;
            for ((numerals, cell), _) in
                survey.numerals.iter_mut().zip(cells).zip(&numeric).filter(|it| *it.1)
            {
                *numerals = numerals.with(cell);
            }
            Ok(())
        })?;
        if rows == 0 {
            return refuse("there is no row below this header".into());
        }
        survey.entities += rows_by_step.get(&step).unwrap_or(&0);
        survey.units = units.as_ref().and_then(|note| note.line);
        notes.extend(units);
        if survey.entities < rows {
            let note =
                format!("this is a recording, and only the rows of its step {step} are read");
            notes.push(Remark::on_file(note));
        }
        Ok(Self { step: step_column.map(|column| (column, step)), ..survey })
    }
}

impl Table {
    fn header(&self) -> &Row {
        match self {
            Self::Text(table) => &table.sheet.header,
            #[cfg(feature = "parquet")]
            Self::Parquet(table) => &table.header,
        }
    }

    /// If `only` one column is wanted, a table that stores them apart may leave the others out.
    fn for_each_row(
        &self,
        #[cfg_attr(not(feature = "parquet"), expect(unused_variables))] only: Option<usize>,
        visit: &mut dyn FnMut(&Row) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        match self {
            Self::Text(table) => table.for_each_row(visit),
            #[cfg(feature = "parquet")]
            Self::Parquet(table) => table.for_each_row(only, visit),
        }
    }
}

/// Whether no cell is a value of its column, and one that should be a number is a word.
fn is_of_units(row: &Row, meanings: &[Meaning]) -> bool {
    let cells =
        || meanings.iter().zip(&row.cells).map(|(meaning, cell)| meaning.takes_as_unit(cell));
    cells().all(|(may_be, _)| may_be) && cells().any(|(_, must_be)| must_be)
}

fn key(cell: &str, numerals: Numerals) -> Result<u64, String> {
    if let Ok(key) = cell.parse() {
        return Ok(key);
    }
    let number = match cell.trim() {
        "" => return Err("every row needs its key".into()),
        trimmed => Number::parse(&numerals.read(trimmed, true)?),
    };
    let wrong = || format!("expected an id from 0 to {}, found {}", u64::MAX, quoted(cell.trim()));
    number.and_then(|number| number.as_integer()).ok_or_else(wrong)
}

/// Whether a value may hold a reference to another row.
fn may_refer(shape: &Shape) -> bool {
    match shape {
        Shape::Bool | Shape::Integer { .. } | Shape::F32 | Shape::F64 | Shape::Text => false,
        Shape::Enum(choice) => choice.variants.iter().any(|variant| !variant.fields.is_empty()),
        _ => true,
    }
}

/// The header of a Parquet file is on no line, which 0 stands for.
fn placed(remark: Remark) -> Remark {
    Remark { line: remark.line.filter(|&line| line > 0), ..remark }
}

impl Fault {
    fn error(self, path: &Path) -> Error {
        match self {
            Self::InFile(remark) => placed(remark).error(path),
            Self::Kernel(error) => in_file(path)(error),
            Self::NotPlain => Remark::on_file("this changed while it was read").error(path),
        }
    }
}

impl From<Remark> for Fault {
    fn from(remark: Remark) -> Self {
        Self::InFile(remark)
    }
}

impl From<throng::Error> for Fault {
    fn from(error: throng::Error) -> Self {
        Self::Kernel(error)
    }
}
