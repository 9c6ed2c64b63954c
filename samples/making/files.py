"""Writes the scene in each format, with no path of the machine that made it."""

import io
import re
import tempfile
from pathlib import Path

import bpy
import zstandard


def write_blend(rig: bpy.types.Object, path: Path) -> None:
    idle = bpy.data.actions["Idle"]
    rig.animation_data.action = idle
    rig.animation_data.action_slot = idle.slots[0]
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = (int(frame) for frame in idle.frame_range)
    scene.frame_set(0)
    scene.render.filepath = "//"
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, path.name)
        bpy.ops.wm.save_as_mainfile(filepath=str(saved), compress=True, copy=True)
        reader = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(saved.read_bytes()))
        data = reader.readall()
    # Blender keeps its own path in fixed-size fields, so blanking them moves nothing.
    data = re.sub(re.escape(folder.encode()) + rb"[^\0]*", lambda m: bytes(len(m[0])), data)
    path.write_bytes(zstandard.ZstdCompressor(level=19).compress(data))


def write_fbx(rig: bpy.types.Object, path: Path) -> None:
    # Takes that come from strips are named "Run"; those from actions, "Brute|Run".
    for action in bpy.data.actions:
        strip = rig.animation_data.nla_tracks.new().strips.new(action.name, 0, action)
        strip.extrapolation = "NOTHING"
    bpy.context.scene.frame_set(1000)  # past every strip, so the default pose is the rest pose
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        add_leaf_bones=False,
        apply_scale_options="FBX_SCALE_UNITS",
        bake_anim_use_all_actions=False,
        bake_anim_simplify_factor=0.1,
        path_mode="STRIP",
    )


def write_glb(rig: bpy.types.Object, path: Path) -> None:
    bpy.ops.export_scene.gltf(
        filepath=str(path), export_animation_mode="ACTIONS", export_copyright="CC0 1.0"
    )
