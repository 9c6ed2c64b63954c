"""What a `.blend` keeps of Pratfall's work. It is plain JSON on the source armature, so that the
file opens, and builds, without the extension."""

import json
from collections.abc import Mapping
from typing import Any

import bpy

from ...exporters.documents import Entry, parse_json
from ...exporters.manifest import FORMAT_VERSION, check_version
from ...exporters.manifest_ragdoll import ragdoll_document, read_ragdoll
from ...rigs.character import Character
from ...rigs.ragdoll.model import Ragdoll
from ...rigs.recipe import Recipe

SETTINGS, RAGDOLL = "pratfall_settings", "pratfall_ragdoll"


def _load(armature: bpy.types.Object, key: str) -> Entry | None:
    if key not in armature:
        return None
    entry = Entry(parse_json(str(armature[key])), key)
    check_version(entry)
    return entry.entry("values")


def _store(armature: bpy.types.Object, key: str, values: Mapping[str, Any]) -> None:
    armature[key] = json.dumps({"format_version": FORMAT_VERSION, "values": values})


def load_recipe(armature: bpy.types.Object, overrides: Mapping[str, Any]) -> Recipe:
    """The armature's own settings, under those from flags and the recipe file."""
    entry = _load(armature, SETTINGS)
    return Recipe().updated(entry.values if entry else {}).updated(overrides)


def store_recipe(armature: bpy.types.Object, recipe: Recipe) -> None:
    _store(armature, SETTINGS, recipe.settings())


def load_ragdoll(armature: bpy.types.Object, source: Character) -> Ragdoll | None:
    """The armature's own ragdoll. `source` is the armature as read."""
    entry = _load(armature, RAGDOLL)
    return read_ragdoll(entry) if entry else None


def store_ragdoll(armature: bpy.types.Object, source: Character, ragdoll: Ragdoll) -> None:
    _store(armature, RAGDOLL, ragdoll_document(ragdoll))
