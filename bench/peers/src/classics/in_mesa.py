"""The three comparison models in Mesa.

The arguments are a model's name, the number of seeds and its parameters. For each seed it prints the seconds that
making and running the model took, and then its metrics.
"""

# mypy: allow-subclassing-any

import math
import sys
import time
from typing import Any

import numpy as np
from mesa import Model
from mesa.discrete_space import CellAgent, OrthogonalMooreGrid
from mesa.experimental.continuous_space import ContinuousSpace, ContinuousSpaceAgent


class Resident(CellAgent):
    def __init__(self, model: Model, cell: Any, group: int) -> None:
        super().__init__(model)
        self.cell, self.group, self.is_happy = cell, group, False

    def step(self) -> None:
        model, group = self.model, self.group
        others = self.cell.get_neighborhood(radius=model.radius).agents
        self.is_happy = len([other for other in others if other.group == group]) >= model.alike
        if not self.is_happy:
            self.cell = model.grid.select_random_empty_cell()


class Schelling(Model):
    STEPS = 20

    def __init__(self, seed: int, count: float, density: float, radius: float, alike: float) -> None:
        super().__init__(seed=seed)
        side = math.ceil(math.sqrt(count / density))
        self.grid = OrthogonalMooreGrid((side, side), torus=False, capacity=1, random=self.random)
        self.radius, self.alike = int(radius), int(alike)
        for number, cell in enumerate(self.random.sample(self.grid.all_cells.cells, int(count))):
            Resident(self, cell, number % 2)

    def step(self) -> None:
        self.agents.shuffle_do("step")

    def metrics(self) -> list[float]:
        return [sum(resident.is_happy for resident in self.agents)]


class Bird(ContinuousSpaceAgent):
    def __init__(self, model: Model, side: float, sight: float) -> None:
        super().__init__(model.space, model)
        angle = math.tau * self.random.random()
        self.position = [side * self.random.random(), side * self.random.random()]
        self.velocity = np.array([math.cos(angle), math.sin(angle)])
        self.sight, self.speed, self.too_close = sight, 1.0, 1.0
        self.cohesion, self.alignment, self.separation = 0.03, 0.05, 0.015

    def step(self) -> None:
        others, distances = self.get_neighbors_in_radius(self.sight)
        if others:
            offsets = self.space.calculate_difference_vector(self.position, agents=others)
            velocities = np.array([other.velocity for other in others])
            steering = (
                self.cohesion * offsets.sum(axis=0)
                + self.alignment * velocities.sum(axis=0)
                - self.separation * offsets[distances < self.too_close].sum(axis=0)
            )
            velocity = self.velocity + steering / len(others)
            self.velocity = velocity / math.hypot(*velocity)
        self.position = self.position + self.speed * self.velocity


class Flocking(Model):
    STEPS = 100

    def __init__(self, seed: int, count: float, side: float, sight: float) -> None:
        super().__init__(seed=seed)
        self.space = ContinuousSpace([[0, side], [0, side]], torus=True, random=self.random, n_agents=int(count))
        for _ in range(int(count)):
            Bird(self, side, sight)

    def step(self) -> None:
        self.agents.shuffle_do("step")

    def metrics(self) -> list[float]:
        velocity = np.mean([bird.velocity for bird in self.agents], axis=0)
        company = [len(bird.get_neighbors_in_radius(bird.sight)[0]) for bird in self.agents]
        return [math.hypot(*velocity), sum(company) / len(company)]


class Animal(CellAgent):
    def __init__(self, model: Model, cell: Any, energy: float) -> None:
        super().__init__(model)
        self.cell, self.energy = cell, energy

    def walk(self) -> None:
        self.cell = self.cell.neighborhood.select_random_cell()
        self.energy -= 1

    def die_or_breed(self, least: float, chance: float) -> None:
        if self.energy < least:
            self.remove()
        elif self.random.random() < chance:
            self.energy /= 2
            type(self)(self.model, self.cell, self.energy)


class Sheep(Animal):
    def step(self) -> None:
        model = self.model
        self.walk()
        if model.grass[self.cell.coordinate] == 0:
            model.grass[self.cell.coordinate] = model.regrowth
            self.energy += model.sheep_gain
        self.die_or_breed(1, model.sheep_birth)


class Wolf(Animal):
    def step(self) -> None:
        self.walk()
        sheep = [other for other in self.cell.agents if isinstance(other, Sheep)]
        if sheep:
            self.random.choice(sheep).remove()
            self.energy += self.model.wolf_gain
        self.die_or_breed(0, self.model.wolf_birth)


class WolfSheep(Model):
    STEPS = 100

    def __init__(self, seed: int, sheep: float, wolves: float, side: float, regrowth: float, *births: float) -> None:
        super().__init__(seed=seed)
        size = (int(side), int(side))
        self.grid = OrthogonalMooreGrid(size, torus=False, random=self.random)
        self.regrowth, self.sheep_gain, self.wolf_gain = int(regrowth), 5, 13
        self.sheep_birth, self.wolf_birth = births
        self.grass = self.rng.integers(1, self.regrowth + 1, size) * (self.rng.random(size) < 0.5)
        for kind, count, gain in (Sheep, sheep, self.sheep_gain), (Wolf, wolves, self.wolf_gain):
            for _ in range(int(count)):
                kind(self, self.grid.all_cells.select_random_cell(), self.random.uniform(1, 2 * gain))

    def step(self) -> None:
        self.agents_by_type[Sheep].shuffle_do("step")
        self.agents_by_type[Wolf].shuffle_do("step")
        self.grass -= self.grass > 0

    def metrics(self) -> list[float]:
        return [len(self.agents_by_type[Sheep]), len(self.agents_by_type[Wolf]), int((self.grass == 0).sum())]


def main(name: str, seeds: str, *parameters: str) -> None:
    kind = {"Schelling": Schelling, "Flocking": Flocking, "WolfSheep": WolfSheep}[name]
    for seed in range(int(seeds)):
        start = time.perf_counter()
        model = kind(seed, *map(float, parameters))
        for _ in range(model.STEPS):
            model.step()
        print(time.perf_counter() - start, *model.metrics())


main(*sys.argv[1:])
