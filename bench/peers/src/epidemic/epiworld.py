"""Runs epiworld's SIR model with free mixing. It prints the seconds, and how many were ever infected."""

import sys
import time

from epiworldpy import epimodels


def main(agents: int, cases: int, days: int, contacts: float, transmit: float, recover: float) -> None:
    model = epimodels.ModelSIRCONN("epidemic", agents, cases / agents, contacts, transmit, recover)
    model.verbose_off()
    start = time.perf_counter()
    model.run(days, 0)
    seconds = time.perf_counter() - start
    susceptible = model.get_db().get_today_total()["counts"][0]
    print(seconds, agents - susceptible)


agents, cases, days = map(int, sys.argv[1:4])
main(agents, cases, days, *map(float, sys.argv[4:]))
