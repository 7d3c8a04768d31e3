"""Checks that each value of the scene files in THRONG_TEST_DATA is in their conversions.

The conversions of FILE's scene NAME are FILE.NAME.yaml and FILE.NAME.json.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

Map = dict[str, Any]


class Loader(yaml.SafeLoader):
    """Reads 1e-8 as a number, as YAML 1.2 does."""

    def construct_scalar_as_json(self, node: yaml.ScalarNode) -> Any:
        """Only plain scalars may be anything but text."""
        try:
            return node.value if node.style else json.loads(node.value)
        except ValueError:
            return node.value


Loader.add_constructor("tag:yaml.org,2002:str", Loader.construct_scalar_as_json)


def read(path: Path) -> Map:
    """Parses a file without Throng."""
    text = path.read_text(encoding="utf-8")
    return json.loads(text) if path.suffix == ".json" else yaml.load(text, Loader)


def descend(actors: list[Map], parent: str | None = None) -> Iterator[tuple[Map, str | None]]:
    """Each of dacha's actors, with the id of its parent."""
    for actor in actors:
        yield actor, parent
        yield from descend(actor.get("children", []), actor["id"])


def compare_actors(actors: list[Map], items: list[Map]) -> int:
    """Returns how many components were compared."""
    by_uuid = {item["ImportedId"]: item for item in items}
    compared = 0
    for actor, parent in descend(actors):
        item = by_uuid[actor["id"]]
        assert item["Name"] == actor["name"]
        assert item.get("Parent") == (parent and by_uuid[parent]["Entity"])
        for component in actor["components"]:
            assert item[component["name"]] == component["config"], (actor["id"], component)
            compared += 1
    return compared


compared = 0
folder = Path(os.environ["THRONG_TEST_DATA"]) / "scenes"
for source in [*folder.glob("*.hazel"), *folder.glob("*.json")]:
    original = read(source)
    conversions = [read(path) for path in Path().glob(f"{source.name}.*")]
    assert len(conversions) == 2 * len(original.get("scenes", [original])), source
    for converted in conversions:
        if source.suffix == ".hazel":
            assert converted == original | {"Format": 1}, source
            continue
        (scene,) = (it for it in original["scenes"] if it["name"] == converted["Scene"])
        compared += compare_actors(scene["actors"], converted["Entities"])
        compared += compare_actors(original["templates"], converted["Templates"])
assert compared > 1000
