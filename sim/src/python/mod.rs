//! The Python module of any catalog of models.
//!
//! What users call is the Python in `package/`, which is compiled in and run when the module is imported. It calls
//! the `catalog` and the `handle` of each `run`, whose `work` is done without the GIL.
//! Invariant: Python gets only copies of a world's data, and a world only copies of Python's.

mod arrays;
mod catalog;
mod columns;
mod handle;
mod run;
mod work;

use pyo3::prelude::*;

use self::catalog::Models;
use crate::cli::Catalog;

/// Makes a crate the Python module of a [`Catalog`](crate::Catalog)'s models, under the name that `import` takes.
///
/// It needs the feature `python`. `throng new --python` writes a crate that uses it, with the files that `pip` needs.
///
/// ```no_run
/// # use throng_sim::Catalog;
/// # fn my_models() -> Catalog { Catalog::new() }
/// throng_sim::python_module!("villages", my_models());
/// ```
#[macro_export]
macro_rules! python_module {
    ($name:literal, $catalog:expr $(,)?) => {
        #[$crate::__private::pyo3::pymodule]
        #[pyo3(name = $name, crate = "::throng_sim::__private::pyo3")]
        fn throng_python_module(
            module: &$crate::__private::pyo3::Bound<'_, $crate::__private::pyo3::types::PyModule>,
        ) -> $crate::__private::pyo3::PyResult<()> {
            $crate::__private::fill_module(module, $catalog)
        }
    };
}

macro_rules! sources {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("package/", $name, ".py")))),+] };
}

/// Each imports only from those before it.
const SOURCES: [(&str, &str); 10] = sources![
    "_errors",
    "_words",
    "_progress",
    "_models",
    "_values",
    "_inputs",
    "_columns",
    "_run",
    "_sweep",
    "__init__"
];

/// Gives a module all that the package exports.
pub fn fill_module(module: &Bound<'_, PyModule>, catalog: Catalog) -> PyResult<()> {
    crate::io::panic_site::keep();
    let (py, package) = (module.py(), module.name()?);
    let add_part = |name: &str| {
        let part = PyModule::new(py, &format!("{package}.{name}"))?;
        part.setattr("__package__", &package)?;
        py.import("sys")?.getattr("modules")?.set_item(part.name()?, &part).map(|()| part)
    };
    let native = add_part("_native")?;
    native.add("catalog", Models(catalog))?;
    native.add_class::<handle::Handle>()?;
    native.add_function(wrap_pyfunction!(catalog::unguarded, &native)?)?;

    let mut parts = Vec::new();
    for (name, source) in SOURCES {
        parts.push(execute(add_part(name)?, name, source)?);
    }
    let (errors, exports) = (&parts[0], &parts[SOURCES.len() - 1]);
    work::use_exceptions_of(errors);
    for name in exports.getattr("__all__")?.extract::<Vec<String>>()? {
        module.add(&name, exports.getattr(&name)?)?;
    }
    module.setattr("__doc__", exports.getattr("__doc__")?)
}

/// Runs a file's source in a module, and keeps it for tracebacks.
fn execute<'py>(
    part: Bound<'py, PyModule>,
    name: &str,
    source: &str,
) -> PyResult<Bound<'py, PyModule>> {
    let (py, file) = (part.py(), format!("<throng>/{name}.py"));
    let lines = Vec::from_iter(source.split_inclusive('\n'));
    py.import("linecache")?.getattr("cache")?.set_item(&file, (0, py.None(), lines, &file))?;
    let builtins = py.import("builtins")?;
    let code = builtins.call_method1("compile", (source, file, "exec"))?;
    builtins.call_method1("exec", (code, part.dict())).map(|_| part)
}
