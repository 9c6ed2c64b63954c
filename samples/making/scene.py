"""Builds a character in Blender: armature, skin, prop and actions."""

import bpy
import numpy as np
from mathutils import Matrix, Vector

from .character import Character, Prop
from .fields import Array, vec
from .materials import material_for, unwrap
from .motion import FPS, Clip, perform
from .parts import Part
from .weighting import limit_influences

LINEAR = 1  # the keyframe interpolation, as foreach_set takes it


def clear() -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = FPS


def build(character: Character) -> bpy.types.Object:
    """Returns the armature, at rest and with no action assigned."""
    rig = _armature(character)
    _skin(character, rig)
    if character.prop:
        _attach(character.prop, rig, character.spell(character.prop.bone))
    rig.animation_data_create()
    for clip in character.clips:
        _action(character, clip, rig)
    return rig


def _link(name: str, data: bpy.types.ID) -> bpy.types.Object:
    linked = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(linked)
    return linked


def _armature(character: Character) -> bpy.types.Object:
    rig = _link(character.name, bpy.data.armatures.new(character.name))
    bpy.context.view_layer.objects.active = rig
    rig.select_set(True)
    rig.show_in_front = True
    rig.data.display_type = "STICK"
    bpy.ops.object.mode_set(mode="EDIT")
    for name, rest in character.skeleton.items():
        bone = rig.data.edit_bones.new(character.spell(name))
        bone.head, bone.tail = rest.head, rest.tail
        bone.align_roll((0, 0, 1) if abs(rest.direction[1]) > 0.7 else (0, -1, 0))
        bone.use_deform = not name.startswith(("root", "socket"))
        if rest.parent:
            bone.parent = rig.data.edit_bones[character.spell(rest.parent)]
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def _mesh(name: str, parts: list[Part]) -> bpy.types.Object:
    starts = np.cumsum([0, *(len(part.points) for part in parts)])[:-1]
    triangles = np.vstack([p.triangles + start for p, start in zip(parts, starts, strict=True)])
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(np.vstack([part.points for part in parts]).tolist(), [], triangles.tolist())
    finishes = [finish for part in parts for finish in part.finishes]
    named = {finish.name: finish for finish in finishes}
    for finish in named.values():
        mesh.materials.append(material_for(finish))
    mesh.polygons.foreach_set("material_index", [list(named).index(f.name) for f in finishes])
    if any(finish.wrap for finish in finishes):
        uvs = np.vstack([unwrap(part) for part in parts])
        mesh.uv_layers.new(name="UVMap").data.foreach_set("uv", uvs.ravel())
    mesh.shade_smooth()
    mesh.validate()
    return _link(name, mesh)


def _skin(character: Character, rig: bpy.types.Object) -> None:
    parts = character.parts
    body = _mesh(f"{character.name}Body", parts)
    body.parent = rig
    body.modifiers.new("Armature", "ARMATURE").object = rig
    columns = [
        np.concatenate([part.weights.get(bone, np.zeros(len(part.points))) for part in parts])
        for bone in character.skeleton
    ]
    weights = limit_influences(np.column_stack(columns))
    for bone, column in zip(character.skeleton, weights.T, strict=True):
        if column.any():
            group = body.vertex_groups.new(name=character.spell(bone))
            for vertex in np.flatnonzero(column).tolist():
                group.add([vertex], column[vertex], "REPLACE")
    if character.blinks:
        shut = np.vstack([part.points if part.blink is None else part.blink for part in parts])
        body.shape_key_add(name="Basis")
        blink = body.shape_key_add(name="Blink")
        blink.data.foreach_set("co", shut.ravel())
        blink.value = 0


def _attach(prop: Prop, rig: bpy.types.Object, bone_name: str) -> None:
    held = _mesh(prop.name, prop.parts)
    held.data.set_sharp_from_angle(angle=np.radians(65))
    bone = rig.data.bones[bone_name]
    held.data.transform(bone.matrix_local.inverted())
    held.parent, held.parent_type, held.parent_bone = rig, "BONE", bone_name
    held.matrix_basis = Matrix.Translation((0, -bone.length, 0))  # children hang from the tail


def _action(character: Character, clip: Clip, rig: bpy.types.Object) -> None:
    poses = perform(clip, character.skeleton, character.floppy)
    action = bpy.data.actions.new(clip.name)
    action.use_fake_user = True
    slot = action.slots.new("OBJECT", rig.name)
    strip = action.layers.new("Layer").strips.new(type="KEYFRAME")
    curves = strip.channelbag(slot, ensure=True).fcurves

    def key(path: str, values: Array) -> None:
        for index, channel in enumerate(values.T):
            curve = curves.new(path, index=index)
            curve.keyframe_points.add(len(channel))
            pairs = np.column_stack([np.arange(len(channel)), channel])
            curve.keyframe_points.foreach_set("co", pairs.astype(np.float32).ravel())
            curve.keyframe_points.foreach_set("interpolation", [LINEAR] * len(channel))
            curve.update()

    for name in character.skeleton:
        bone = rig.pose.bones[character.spell(name)]
        rest = bone.bone.matrix_local.to_quaternion()
        turns = vec([rest.inverted() @ pose.turns[name] @ rest for pose in poses])
        key(bone.path_from_id("rotation_quaternion"), turns * np.sign(turns[:, :1]))
        # Keyed even where it is zero, so that no clip inherits another's shift.
        if name in ("hips", "belly", "hat.01") or name.startswith("brow"):
            shifts = [rest.inverted() @ Vector(pose.shifts[name]) for pose in poses]
            key(bone.path_from_id("location"), vec(shifts))
