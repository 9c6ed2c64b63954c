"""Opens a source file in Blender."""

import json
import shutil
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy
import numpy as np

from ...exporters.glb import node_matrix
from ...rigs.findings import InputError
from ...rigs.transforms import decompose, invert
from .access import TO_Z_UP, as_array, changed, names_freed, scratch
from .poses import DEFAULT_POSE

SOURCE_SUFFIXES = (".blend", ".fbx", ".glb", ".gltf")
CLIP_SUFFIXES = (*SOURCE_SUFFIXES, ".bvh")


def open_file(path: Path) -> None:
    """Replaces all that Blender holds with the file's content. Its scripts are not run."""
    with _reading(path, SOURCE_SUFFIXES):
        if path.suffix.lower() == ".blend":
            bpy.ops.wm.open_mainfile(filepath=str(path.resolve()), use_scripts=False, load_ui=False)
            if bpy.context.object and bpy.context.object.mode != "OBJECT":
                bpy.ops.object.mode_set(mode="OBJECT")
        else:
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
            _import(path)


@contextmanager
def borrowed(path: Path) -> Iterator[list[bpy.types.Object]]:
    """Brings a file's objects into the open one for a while, under their own names."""
    own = [*bpy.data.objects, *bpy.data.actions, *bpy.data.shape_keys]
    with names_freed(own), scratch(), changed(bpy.context.scene.unit_settings, scale_length=1.0):
        with _reading(path, CLIP_SUFFIXES):
            (_append if path.suffix.lower() == ".blend" else _import)(path)
        yield [obj for obj in bpy.context.scene.objects if obj not in own]


@contextmanager
def _reading(path: Path, suffixes: tuple[str, ...]) -> Iterator[None]:
    if not path.is_file():
        raise InputError("There is no such file.", "Check the path.", path)
    if path.suffix.lower() not in suffixes:
        raise InputError("This kind of file cannot be read.", f"Use {', '.join(suffixes)}.", path)
    try:
        yield
    except (RuntimeError, OSError) as error:
        raise InputError(
            f"Blender cannot read it ({_last_line(error)}).",
            "It may be damaged or cut short: export or copy it again.",
            path,
        ) from error


def _import(path: Path) -> None:
    name, suffix, render = str(path.resolve()), path.suffix.lower(), bpy.context.scene.render
    render.fps, render.fps_base = 30, 1
    if suffix == ".fbx":
        bpy.ops.import_scene.fbx(filepath=name)
    elif suffix == ".bvh":
        bpy.ops.import_anim.bvh(filepath=name, update_scene_fps=True)
    else:
        before = set(bpy.data.objects)
        bpy.ops.import_scene.gltf(filepath=name, disable_bone_shape=True)
        _note_default_poses(_gltf_document(path), set(bpy.data.objects) - before)


def _append(path: Path) -> None:
    with TemporaryDirectory() as folder:
        # Blender appends neither from the open file nor cleanly from one that is linked.
        copy = shutil.copyfile(path, Path(folder, "borrowed.blend"))
        with bpy.data.libraries.load(str(copy)) as (offered, taken):
            taken.scenes, taken.actions = offered.scenes, offered.actions
    here = bpy.context.scene
    for scene in sorted(filter(None, taken.scenes), key=lambda scene: -len(scene.objects))[:1]:
        here.render.fps, here.render.fps_base = scene.render.fps, scene.render.fps_base
        here.unit_settings.scale_length = scene.unit_settings.scale_length
        for obj in scene.objects:
            here.collection.objects.link(obj)


def _last_line(error: Exception) -> str:
    lines = [line for line in str(error).splitlines() if line and not line.startswith("Location")]
    return (lines or ["no reason given"])[-1].removeprefix("Error: ").strip()[:160]


def _gltf_document(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        start = file.read(20)
        binary = start.startswith(b"glTF")
        text = file.read(struct.unpack_from("<I", start, 12)[0]) if binary else start + file.read()
    return dict(json.loads(text))


def _note_default_poses(document: dict[str, Any], objects: set[bpy.types.Object]) -> None:
    """In glTF an unkeyed channel is at its node's default, which the first clip overwrites."""
    nodes = document.get("nodes", [])
    joints = {joint for skin in document.get("skins", []) for joint in skin["joints"]}
    # Joints come last, so that they win over a mesh of the same name.
    order = sorted(range(len(nodes)), key=joints.__contains__)
    by_name = {nodes[index].get("name") or f"Node_{index}": nodes[index] for index in order}
    for armature in (obj for obj in objects if obj.type == "ARMATURE"):
        for posed in armature.pose.bones:
            if not (node := by_name.get(posed.name)):
                continue
            local = node_matrix(node)
            bone = posed.bone
            above = as_array(bone.parent.matrix_local) if bone.parent else TO_Z_UP
            place, turn, scale = decompose(invert(as_array(bone.matrix_local)) @ above @ local)
            posed[DEFAULT_POSE] = [*place.tolist(), *np.roll(turn, 1).tolist(), *scale.tolist()]
