"""Exports a character's model files through Blender, leaving the open file as it was."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import bpy
import numpy as np

from ...exporters.glb_model import finish_model
from ...rigs.character import Character
from .access import changed, names_freed, scratch
from .actions import add_curve, slots
from .writing import write_character, write_clip


def export_models(
    character: Character, originals: Mapping[str, bpy.types.Object], paths: Mapping[str, Path]
) -> None:
    """`paths` are by format, and `originals` the source's objects by part."""
    scene = bpy.context.scene
    blocks = [*bpy.data.objects, *bpy.data.meshes, *bpy.data.armatures]
    others = [obj for obj in scene.objects if not obj.library]
    with names_freed(blocks), scratch(), changed(scene.unit_settings, scale_length=1.0):
        # The data is written Y up and exported unturned, so that no node needs a rotation.
        taken = {*character.skeleton.names, *originals}
        name = _unlike(character.name, taken, "_rig")
        armature, objects = write_character(character, name, originals, np.eye(4))
        for part, obj in objects.items():
            obj.name = _unlike(part, set(character.skeleton.names), "_mesh")
            if obj.data:
                obj.data.name = obj.name
        with ExitStack() as undo:
            for other in others:  # else they are evaluated at every frame
                undo.enter_context(changed(other, hide_viewport=True))
            for obj in (armature, *objects.values()):
                obj.select_set(True)
            if "glb" in paths:
                _export_glb(character, objects, paths["glb"])
            if "fbx" in paths:
                _export_fbx(character, armature, objects, paths["fbx"])


def _unlike(name: str, taken: set[str], suffix: str) -> str:
    """Engines bind by name, and renumber nodes that share one."""
    while name in taken:
        name += suffix
    return name


def _export_glb(character: Character, objects: Mapping[str, bpy.types.Object], path: Path) -> None:
    """Blender writes only the model at rest: stepping through frames is most of its time."""
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_format="GLB",
        use_selection=True,
        use_active_scene=True,
        export_yup=False,
        export_animations=False,
        export_rest_position_armature=True,
        export_def_bones=False,
    )
    names = {part: obj.name for part, obj in objects.items()}
    path.write_bytes(finish_model(path.read_bytes(), character, names))


def _export_fbx(
    character: Character,
    armature: bpy.types.Object,
    objects: Mapping[str, bpy.types.Object],
    path: Path,
) -> None:
    # An FBX file has one rate for all its clips.
    rate = (
        Counter(clip.fps for clip in character.clips).most_common(1)[0][0]
        if character.clips
        else 30
    )
    render = bpy.context.scene.render
    render.fps, render.fps_base = max(1, round(rate)), max(1, round(rate)) / rate
    drivers = _drive_shape_keys(character, armature, objects)
    for clip in character.clips:
        action = write_clip(armature, character.skeleton, clip)
        _, curves = next(slots(action))
        for shape, (name, at_rest) in drivers.items():
            values = clip.shape_keys.get(shape, np.full(len(clip.poses), at_rest))
            add_curve(curves, f'["{name}"]', 0, clip.times * rate, values)
        strip = armature.animation_data_create().nla_tracks.new().strips.new(clip.name, 0, action)
        strip.name = clip.name
    with _images_named():
        bpy.ops.export_scene.fbx(
            filepath=str(path),
            use_selection=True,
            apply_scale_options="FBX_SCALE_ALL",
            use_space_transform=False,
            use_mesh_modifiers=False,
            mesh_smooth_type="FACE",
            add_leaf_bones=False,
            bake_anim_use_nla_strips=True,
            bake_anim_use_all_actions=False,
            bake_anim_simplify_factor=0.05,
            path_mode="COPY",
            embed_textures=True,
        )


def _drive_shape_keys(
    character: Character, armature: bpy.types.Object, objects: Mapping[str, bpy.types.Object]
) -> dict[tuple[str, str], tuple[str, float]]:
    """A take holds one object's action, so properties of the armature carry the shape keys."""
    drivers: dict[tuple[str, str], tuple[str, float]] = {}
    for mesh, shape in sorted({key for clip in character.clips for key in clip.shape_keys}):
        key = objects[mesh].data.shape_keys if mesh in objects else None
        if key and shape in key.key_blocks:
            name, block = f"shape{len(drivers)}", key.key_blocks[shape]
            armature[name] = block.value
            drivers[mesh, shape] = (name, block.value)
            driver = block.driver_add("value").driver
            driver.type = "AVERAGE"
            target = driver.variables.new().targets[0]
            target.id, target.data_path = armature, f'["{name}"]'
    return drivers


@contextmanager
def _images_named() -> Iterator[None]:
    """FBX embeds an image under its file's name, which one from a GLB does not have."""
    with ExitStack() as undo:
        for image in bpy.data.images:
            if image.packed_file and not image.filepath_raw and not image.library:
                suffix = ".jpg" if image.packed_file.data[:2] == b"\xff\xd8" else ".png"
                name = f"//{bpy.path.clean_name(image.name)}{suffix}"
                undo.enter_context(changed(image, filepath_raw=name))
        yield
