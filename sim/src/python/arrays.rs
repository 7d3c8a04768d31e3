//! What Python gets for a column of cells, for a metric's readings and for a value.

use numpy::{Element, IntoPyArray};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt};
use throng::Value;

use crate::model::Reading;
use crate::record::Cells;

/// A column's name, its values, and for each whether it is missing. Text is a list instead, with `None` in its gaps.
pub(super) type Column<'py> = (String, Bound<'py, PyAny>, Option<Bound<'py, PyAny>>);

pub(super) fn columns(py: Python<'_>, all: Vec<(String, Cells)>) -> PyResult<Vec<Column<'_>>> {
    let column = |(name, cells)| {
        let (values, gaps) = match cells {
            Cells::Bool(cells) => masked(py, &cells),
            Cells::Signed(cells) => masked(py, &cells),
            Cells::Unsigned(cells) => masked(py, &cells),
            Cells::F32(cells) => masked(py, &cells),
            Cells::F64(cells) => masked(py, &cells),
            Cells::Text(cells) => (cells.into_bound_py_any(py)?, None),
        };
        Ok((name, values, gaps))
    };
    all.into_iter().map(column).collect()
}

fn masked<'py, T: Element + Copy + Default>(
    py: Python<'py>,
    cells: &[Option<T>],
) -> (Bound<'py, PyAny>, Option<Bound<'py, PyAny>>) {
    let values = array(py, cells.iter().map(|cell| cell.unwrap_or_default()));
    (values, Some(array(py, cells.iter().map(Option::is_none))))
}

fn array<T: Element>(py: Python<'_>, items: impl IntoIterator<Item = T>) -> Bound<'_, PyAny> {
    Vec::from_iter(items).into_pyarray(py).into_any()
}

/// Counts are signed if they can be, so that their differences do not wrap.
pub(super) fn readings<'py>(py: Python<'py>, readings: &[Reading]) -> Bound<'py, PyAny> {
    let count = |&reading| if let Reading::Count(count) = reading { Some(count) } else { None };
    match readings.iter().map(count).collect::<Option<Vec<_>>>() {
        Some(counts) if counts.iter().any(|&it| i64::try_from(it).is_err()) => array(py, counts),
        Some(counts) => array(py, counts.into_iter().map(u64::cast_signed)),
        None => array(py, readings.iter().map(|reading| reading.as_f64())),
    }
}

pub(super) fn object<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(truth) => truth.into_bound_py_any(py),
        Value::Number(real) if real.as_str().contains('.') => real.as_f64().into_bound_py_any(py),
        Value::Number(whole) => py.get_type::<PyInt>().call1((whole.as_str(),)),
        Value::Text(text) => text.into_bound_py_any(py),
        Value::List(items) => items
            .iter()
            .map(|it| object(py, it))
            .collect::<PyResult<Vec<_>>>()?
            .into_bound_py_any(py),
        Value::Map(entries) => {
            let map = PyDict::new(py);
            entries.iter().try_for_each(|(name, it)| map.set_item(name, object(py, it)?))?;
            Ok(map.into_any())
        }
    }
}
