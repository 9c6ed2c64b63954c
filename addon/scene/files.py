"""Opens a source file in Blender."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy

from ...rigs.findings import InputError
from .access import changed, names_freed, scratch
from .gltf_import import import_gltf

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
        import_gltf(path)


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
