"""Throng's simulations, driven from Python.

    base = throng.load("epidemic", entities=100_000, seed=1, transmit=0.125)
    run = base.fork(seed=2, transmit=0.2).run(steps=50)
    run.metrics.plot()

`models` lists what can be loaded, a `Run` is one simulation, and `sweep` does many.
All of them give the same results as the command line, on any number of threads.
"""

from ._errors import Error, Note, UsageError
from ._models import Model, Parameter, models
from ._run import Run, load
from ._sweep import sweep

__all__ = ["Error", "Model", "Note", "Parameter", "Run", "UsageError", "load", "models", "sweep"]

# Tracebacks, `help` and `pickle` then name them as users do.
for name in __all__:
    globals()[name].__module__ = __name__.partition(".")[0]
