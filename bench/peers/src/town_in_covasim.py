"""Makes a population in Covasim and runs 120 days. It prints the seconds, and the number of infections."""

import sys
import time

import covasim


def run(people: int, cases: int) -> float:
    sim = covasim.Sim(pop_size=people, pop_infected=cases, pop_type="hybrid", n_days=120, verbose=0)
    sim.run()
    return float(sim.summary["cum_infections"])


run(1000, 10)  # Numba compiles what it has not cached.
start = time.perf_counter()
infections = run(*map(int, sys.argv[1:]))
print(time.perf_counter() - start, infections)
