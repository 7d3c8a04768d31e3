//! A run as Python holds it. `package/_native.pyi` has the types that its methods take and give.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use throng::__private::{Flat, Slot};
use throng::{Shape, World};

use super::arrays::{self, Column};
use super::columns::{self, Write};
use super::run::{Named, Run};
use super::work::Caller;
use crate::formats::column_name;
use crate::io::{Error, Result};
use crate::record::{Columns, read_cells};
use crate::space::Field;

type Array<'py, T> = Bound<'py, PyArray1<T>>;
/// A leaf's NumPy type, its offset, an array's length, and an enum's variants.
type Place = (String, usize, Option<usize>, Option<Vec<String>>);
/// A component's columns; and if all values have one size, that and where the columns lie.
type Layout = (Vec<String>, Option<(usize, Vec<Place>)>);

#[pyclass(frozen)]
pub(super) struct Handle {
    run: Mutex<Run>,
    caller: Caller,
}

#[derive(FromPyObject)]
enum NewValues<'py> {
    Cells(Vec<(usize, Vec<u64>, Vec<Option<String>>)>),
    /// Each with its offset in a record, and its size there.
    Strands(Vec<(usize, usize, PyReadonlyArray1<'py, u8>)>),
}

impl Handle {
    pub(super) fn new(run: Run, caller: Caller) -> Self {
        Self { run: run.into(), caller }
    }

    /// For what takes no time.
    pub(super) fn peek<T>(&self, py: Python<'_>, read: impl FnOnce(&Run) -> T) -> T {
        read(&self.run.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner))
    }

    fn work<T: Send>(
        &self,
        py: Python<'_>,
        task: impl FnOnce(&mut Run, &mut Vec<String>) -> Result<T> + Send,
    ) -> PyResult<T> {
        let lock = || self.run.lock().unwrap_or_else(PoisonError::into_inner);
        self.caller.work(py, |notes| task(&mut lock(), notes))
    }

    fn read<T: Send>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(&World) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.work(py, |run, _| read(&run.simulation.world))
    }
}

#[pymethods]
impl Handle {
    /// The steps taken, the step at which it stops, and the seed.
    fn clock(&self, py: Python<'_>) -> (u64, Option<u64>, u64) {
        self.peek(py, |Run { simulation: it, .. }| {
            (it.world.steps(), it.last_step, it.world.seed())
        })
    }

    fn parameters(&self, py: Python<'_>) -> Vec<(String, String)> {
        self.peek(py, |run| Vec::from_iter(run.simulation.origin.parameters.clone()))
    }

    fn is_as_set_up(&self, py: Python<'_>) -> bool {
        self.peek(py, |run| run.cache.is_some())
    }

    /// Those of its components, of its fields and of its resources.
    fn names(&self, py: Python<'_>) -> [Vec<String>; 3] {
        self.peek(py, |run| {
            let world = &run.simulation.world;
            [
                Columns::usual(world).map(|it| it.name().into()).collect(),
                world.held::<Field>().iter().map(|it| it.0.into()).collect(),
                run.resources().iter().map(|it| it.name().into()).collect(),
            ]
        })
    }

    fn is_finished(&self, py: Python<'_>) -> PyResult<bool> {
        self.work(py, |run, _| run.has_reached(None))
    }

    fn state_hash(&self, py: Python<'_>) -> PyResult<String> {
        self.read(py, |world| Ok(format!("{:016x}", world.state_hash())))
    }

    fn step(&self, py: Python<'_>) -> PyResult<()> {
        self.work(py, |run, notes| {
            run.step(notes).map(|()| notes.extend(run.simulation.world.notes()))
        })
    }

    fn advance(&self, py: Python<'_>, until: Option<u64>) -> PyResult<bool> {
        self.work(py, |run, notes| {
            let is_there = run.advance(until, notes)?;
            if is_there {
                notes.extend(run.simulation.world.notes());
            }
            Ok(is_there)
        })
    }

    fn branch(
        &self,
        py: Python<'_>,
        seed: Option<&str>,
        settings: Vec<(String, String)>,
    ) -> PyResult<Self> {
        let run =
            self.work(py, |run, _| run.branch(seed.map(parse_seed).transpose()?, &settings))?;
        let Caller { threads, tell } = &self.caller;
        Ok(Self::new(run, Caller { threads: *threads, tell: tell.clone_ref(py) }))
    }

    fn set_parameters(&self, py: Python<'_>, settings: Vec<(String, String)>) -> PyResult<()> {
        // A refusal changes nothing, so it does not end the run.
        self.work(py, |run, _| run.change("a change", |it| Ok(it.simulation.set_all(&settings)))?)
    }

    fn save_checkpoint(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.work(py, |run, _| run.save_checkpoint(&path))
    }

    fn metrics<'py>(&self, py: Python<'py>) -> PyResult<(u64, Named<Bound<'py, PyAny>>)> {
        let (first_step, all) = self.work(py, |run, _| run.metrics())?;
        Ok((first_step, all.into_iter().map(|it| (it.0, arrays::readings(py, &it.1))).collect()))
    }

    fn logs<'py>(&self, py: Python<'py>) -> PyResult<Vec<Column<'py>>> {
        let cause = "this run keeps no logs; load it with logs=True";
        let all = self.work(py, |run, _| {
            Ok(run.logs.as_ref().ok_or(Error::Usage(cause.into()))?.1.columns())
        });
        arrays::columns(py, all?)
    }

    fn layout(&self, py: Python<'_>, component: &str) -> PyResult<Layout> {
        self.read(py, |world| {
            let schema = columns::component(world, component)?;
            let names = schema.leaves().iter().map(|leaf| column_name(schema, leaf)).collect();
            let places = |flat: Flat| (flat.size, flat.slots.iter().map(place).collect());
            Ok((names, Flat::of(schema.shape()).map(places)))
        })
    }

    fn count(&self, py: Python<'_>, component: Option<&str>) -> PyResult<usize> {
        self.work(py, |run, _| run.count(component))
    }

    /// NumPy gives the memory, since it need not clear it, and asks for large pages.
    fn read_keys(
        &self,
        py: Python<'_>,
        component: Option<&str>,
        mut keys: PyReadwriteArray1<'_, u64>,
    ) -> PyResult<()> {
        let keys = keys.as_slice_mut()?;
        self.work(py, |run, _| run.read_keys(component, keys))
    }

    /// Each array comes with the offset in a record of what it is to hold, and the size of that.
    fn read_strands(
        &self,
        py: Python<'_>,
        component: &str,
        mut arrays: Vec<(usize, usize, PyReadwriteArray1<'_, u8>)>,
    ) -> PyResult<()> {
        let strands =
            arrays.iter_mut().map(|(at, size, all)| Ok((*at..*at + *size, all.as_slice_mut()?)));
        let strands = strands.collect::<PyResult<_>>()?;
        self.work(py, |run, _| run.read_strands(component, strands))
    }

    fn cells<'py>(
        &self,
        py: Python<'py>,
        component: &str,
        keys: PyReadonlyArray1<'py, u64>,
    ) -> PyResult<Vec<Column<'py>>> {
        let keys = keys.to_vec()?;
        let all = self.read(py, |world| {
            let entities = keys.into_iter().map(|key| columns::entity(world, key));
            let entities = entities.collect::<Result<Vec<_>>>()?;
            read_cells(world, columns::component(world, component)?, &entities)
        });
        arrays::columns(py, all?)
    }

    fn write(&self, py: Python<'_>, mut all: Vec<(String, NewValues<'_>)>) -> PyResult<()> {
        let writes = all.iter_mut().map(|(component, values)| match values {
            NewValues::Strands(arrays) => {
                let strands =
                    arrays.iter().map(|(at, size, all)| Ok((*at..at + size, all.as_slice()?)));
                Ok((&**component, Write::Strands(strands.collect::<PyResult<_>>()?)))
            }
            NewValues::Cells(cells) => Ok((&**component, Write::Cells(std::mem::take(cells)))),
        });
        let writes = writes.collect::<PyResult<_>>()?;
        self.work(py, |run, _| run.write(writes))
    }

    fn field_size(&self, py: Python<'_>, name: &str) -> PyResult<Vec<u32>> {
        self.work(py, |run, _| Ok(run.field(name)?.size().into()))
    }

    fn field<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Array<'py, f64>> {
        Ok(self.work(py, |run, _| Ok(run.field(name)?.values().to_vec()))?.into_pyarray(py))
    }

    fn set_field(&self, py: Python<'_>, name: &str, values: PyReadonlyArray1<f64>) -> PyResult<()> {
        let values = values.to_vec()?;
        self.work(py, |run, _| run.set_field(name, values))
    }

    fn resource<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        arrays::object(py, &self.work(py, |run, _| run.resource(name))?)
    }

    fn set_resource(&self, py: Python<'_>, name: &str, json: &str) -> PyResult<()> {
        self.work(py, |run, _| run.set_resource(name, json))
    }
}

fn parse_seed(text: &str) -> Result<u64> {
    crate::cli::count(text).map_err(|cause| Error::Usage(format!("invalid seed '{text}': {cause}")))
}

fn place(slot: &Slot) -> Place {
    let (kind, variants) = match &slot.item {
        Shape::Bool => ("?".into(), None),
        Shape::Integer { signed, bytes } => {
            (format!("<{}{bytes}", if *signed { 'i' } else { 'u' }), None)
        }
        Shape::F32 => ("<f4".into(), None),
        Shape::Enum(choice) => {
            ("i1".into(), Some(choice.variants.iter().map(|it| it.name.clone()).collect()))
        }
        _ => ("<f8".into(), None),
    };
    (kind, slot.bytes.start, slot.len, variants)
}
