"""The panel's fields. Each is a view of stored data and holds nothing itself, so that a file has
no trace of them, and Recipe alone knows the defaults."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from math import degrees, radians
from typing import Any

import bpy
import numpy as np
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    StringProperty,
)

from ...rigs.blend import EASINGS, GET_UP_CLIPS
from ...rigs.ragdoll.feel import FEELS
from ...rigs.ragdoll.fit import LAYOUTS
from ...rigs.ragdoll.model import Body, Joint, Shape
from ...rigs.ragdoll.shapes import half_size, of_size
from ...rigs.recipe import RANGES, Recipe
from ..scene import links, preview, showing
from ..scene.colliders import BODY, JOINT, objects_of
from ..scene.meshes import belongings
from ..scene.stored import load_ragdoll, mirror_stored, note, notes_of, retune_ragdoll
from ..scene.takes import find_takes
from .active import bone_of
from .session import ragdoll_shown, recipe_shown
from .settings import change_settings

PREFIX = "pratfall_ui_"  # of each field, on every object
Getter = Callable[[bpy.types.Object], Any]
Setter = Callable[[bpy.types.Object, Any], None]

_HINTS = {
    "": "Six bodies for a humanoid, Auto for anything else",
    "six": "Torso, head and four whole limbs",
    "eleven": "The usual humanoid set, with knees and elbows",
    "auto": "Follow the limbs of any creature",
    "cartoon": "Loose and bouncy",
    "realistic": "Anatomical limits, and little bounce",
    "stiff": "Holds its shape, like a toy",
    "smooth": "Starts and ends gently",
    "linear": "At one speed",
    "ease_out": "Starts at once, and ends gently",
    "body": "Shapes the colliders and counts for the height",
    "prop": "Is exported, but shapes no collider",
    "out": "Is not exported",
}


def _field(kind: Any, label: str, hint: str, get: Getter, put: Setter, **more: Any) -> Any:
    # Blender counts a callback's arguments, so each is wrapped to have just these.
    callbacks = {"get": lambda obj: get(obj), "set": lambda obj, value: put(obj, value)}
    return kind(name=label, description=hint, **{"options": set(), **callbacks, **more})


def _choice(label: str, hint: str, values: Iterable[str], get: Getter, put: Setter) -> Any:
    choices = list(values)
    items = [
        (
            value.upper() or "DEFAULT",
            value.replace("_", " ").title() or "Default",
            _HINTS.get(value, ""),
        )
        for value in choices
    ]

    def place(obj: bpy.types.Object) -> int:
        return choices.index(value) if (value := get(obj)) in choices else 0

    return _field(EnumProperty, label, hint, place, lambda o, n: put(o, choices[n]), items=items)


def _as_typed(value: Any) -> Any:
    """0.4, not the 0.4000000059 that a 32-bit field makes of it."""
    return float(f"{value:.6g}") if isinstance(value, float) else value


def _setting(key: str, label: str, hint: str, choices: Iterable[str] = (), **more: Any) -> Any:
    default = getattr(Recipe(), key)

    def get(source: bpy.types.Object) -> Any:
        return getattr(recipe_shown(source), key)

    def put(source: bpy.types.Object, value: Any) -> None:
        change_settings(source, **{key: _as_typed(value)})

    if choices:
        return _choice(label, hint, choices, get, put)
    if isinstance(default, tuple):
        return _field(
            StringProperty,
            label,
            f"{hint}. Commas separate several",
            lambda source: ", ".join(get(source)),
            lambda source, text: put(source, [w.strip() for w in text.split(",") if w.strip()]),
        )
    if key in RANGES:
        more |= {"min": RANGES[key][0], "max": min(RANGES[key][1], 2**31 - 1)}
    kinds = {bool: BoolProperty, int: IntProperty, float: FloatProperty, str: StringProperty}
    return _field(kinds[type(default)], label, hint, get, put, default=default, **more)


def _clip_names(source: bpy.types.Object, context: bpy.types.Context, text: str) -> list[str]:
    return [take.name for take in find_takes(source, belongings(source))]


def _format(kind: str, hint: str) -> Any:
    def put(source: bpy.types.Object, wanted: bool) -> None:
        had = recipe_shown(source).formats
        formats = [f for f in Recipe().formats if (wanted if f == kind else f in had)]
        change_settings(source, formats=formats or had)

    return _field(BoolProperty, kind.upper(), hint, lambda s: kind in recipe_shown(s).formats, put)


def _settings() -> dict[str, Any]:
    clip = {"search": _clip_names}
    get_up = "A clip, a file or FILE#NAME that gets up from the {}. Empty generates one"
    rows: dict[str, tuple[str, str, dict[str, Any]]] = {
        "height": ("Height", "Metres to scale the package to; 0 leaves the size", {"soft_max": 10}),
        "add_clips": ("More Clips", "Files, or folders of files, with more clips of this rig", {}),
        "bones": ("Bone Budget", "How many bones stay, the root among them", {"soft_max": 100}),
        "keep": ("Keep", "Bones that must stay, by name or by a pattern such as socket*", {}),
        "fit_clips": ("Fit To", "The clips that steer the fit, by pattern. Empty means all", {}),
        "humanoid": ("Unity Humanoid", "Refit rotations only, as Unity's Humanoid rigs need", {}),
        "skeleton": ("Freeze To", "An earlier .pratfall, whose bones and clips are kept", {}),
        "ragdoll": ("Layout", "Which bones get a body", {"choices": ("", *LAYOUTS)}),
        "feel": (
            "Feel",
            "How the ragdoll behaves, where you have not tuned it",
            {"choices": FEELS},
        ),
        "mass": ("Total Mass", "Kilograms in all; 0 takes it from the volume", {"soft_max": 500}),
        "face_up": ("Face Up", get_up.format("back"), clip),
        "face_down": ("Face Down", get_up.format("belly"), clip),
        "idle": ("Idle", "The clip that the get-ups end in. Empty finds or generates one", clip),
        "get_up_seconds": ("Length", "Seconds that a generated get-up takes", {"soft_max": 4}),
        "blend_seconds": (
            "Blend Time",
            "Seconds from ragdoll to clip",
            {"soft_max": 1.5, "step": 5},
        ),
        "easing": ("Easing", "How the blend speeds up and slows down", {"choices": EASINGS}),
        "falls": ("Falls", "How many times a check throws the ragdoll", {"soft_max": 40}),
        "seed": ("Seed", "Another number gives other falls", {}),
    }
    return {
        key: _setting(key, label, hint, **more) for key, (label, hint, more) in rows.items()
    } | {
        "glb": _format("glb", "Write a GLB, for the web and most engines"),
        "fbx": _format("fbx", "Write an FBX, for Unity"),
    }


def _put_mesh_kind(mesh: bpy.types.Object, kind: str) -> None:
    if source := links.source_of(mesh):
        others = {name: k for name, k in recipe_shown(source).meshes.items() if name != mesh.name}
        change_settings(source, meshes=others | ({mesh.name: kind} if kind else {}))


def _get_mesh_kind(mesh: bpy.types.Object) -> str:
    source = links.source_of(mesh)
    return recipe_shown(source).meshes.get(mesh.name, "") if source else ""


def _put_view(source: bpy.types.Object, view: str) -> None:
    preview.end()
    if view == "after":
        showing.play_along(source)
    showing.show_copy(source, view == "after")


def _get_view(source: bpy.types.Object) -> str:
    copy = links.copy_of(source)
    return "after" if copy and showing.HIDES in copy else "before"


def _noted(key: str, label: str, hint: str, subtype: str) -> Any:
    relative = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()
    return _field(
        StringProperty,
        label,
        hint,
        lambda source: notes_of(source).get(key, ""),
        lambda source, value: note(source, **{key: value}),
        subtype=subtype,
        options=relative,
    )


def _visibility(kind: str, label: str) -> Any:
    def objects(source: bpy.types.Object) -> list[bpy.types.Object]:
        return list(filter(showing.in_view, objects_of(source, kind).values()))

    def get(source: bpy.types.Object) -> bool:
        return any(not obj.hide_get() for obj in objects(source))

    def put(source: bpy.types.Object, wanted: bool) -> None:
        for obj in objects(source):
            obj.hide_set(not wanted)

    return _field(BoolProperty, label, f"Show the ragdoll's {label.lower()}", get, put)


def _get_bone_row(source: bpy.types.Object) -> int:
    return int(source.data.bones.find(bone_of(source))) if source.type == "ARMATURE" else -1


def _put_bone_row(source: bpy.types.Object, row: int) -> None:
    if source.type == "ARMATURE" and 0 <= row < len(source.data.bones):
        source.data.bones.active = source.data.bones[row]


def _put_fall(rig: bpy.types.Object, fall: str) -> None:
    if (rehearsal := preview.rehearsal_of(rig)) and fall in rehearsal.falls:
        scene, before = bpy.context.scene, rig[links.PREVIEW]["rest"]
        preview.stage(rig, recipe_shown(rig[links.SOURCE]), fall)
        # The same moment of the other get-up.
        scene.frame_set(max(0, scene.frame_current + rig[links.PREVIEW]["rest"] - before))


def _views() -> dict[str, Any]:
    def weight(rig: bpy.types.Object) -> float:
        return preview.weight(rig, recipe_shown(rig[links.SOURCE])) if links.PREVIEW in rig else 0

    def fall(rig: bpy.types.Object) -> str:
        return str(rig[links.PREVIEW]["fall"]) if links.PREVIEW in rig else ""

    kinds, lerp = ("", "body", "prop", "out"), {"min": 0, "max": 1, "subtype": "FACTOR"}
    about_lerp = "The pose between the cached ragdoll's (0) and the clip's at this frame (1)"
    return {
        "mesh": _choice("Kind", "What this mesh is", kinds, _get_mesh_kind, _put_mesh_kind),
        "view": _choice("Show", "Your rig, or its copy", ("before", "after"), _get_view, _put_view),
        "bone_row": _field(IntProperty, "Bone", "The active bone", _get_bone_row, _put_bone_row),
        "mirror": _field(
            BoolProperty,
            "Mirror Edits",
            "Repeat each edit of the active collider or joint on the other side",
            lambda source: bool(notes_of(source).get("mirror")),
            lambda source, wanted: note(source, mirror=wanted),
        ),
        "colliders": _visibility(BODY, "Colliders"),
        "joints": _visibility(JOINT, "Limits"),
        "folder": _noted("folder", "Folder", "Where the package's own folder goes", "DIR_PATH"),
        "donor_file": _noted("donor_file", "File", "A .pratfall or .blend to send", "FILE_PATH"),
        "fall": _choice("Lands", "Which way up it comes to rest", GET_UP_CLIPS, fall, _put_fall),
        "lerp": _field(FloatProperty, "Lerp", about_lerp, weight, preview.scrub, **lerp),
    }


def parts_at(obj: bpy.types.Object) -> tuple[Body | None, Joint | None]:
    """The body of a collider or an active bone, and the joint that it hangs by."""
    source, bone = links.source_of(obj), bone_of(obj)
    ragdoll = ragdoll_shown(source) if source and bone else None
    if not ragdoll or bone not in ragdoll.rows:
        return None, None
    return ragdoll.bodies[ragdoll.rows[bone]], next(
        (joint for joint in ragdoll.joints if joint.child == bone), None
    )


def _tuned(kind: str, get: Callable[[Any], Any], changed: Any, none: Any) -> tuple[Getter, Setter]:
    """`changed` gives the body or joint with a new value; `none` is shown if there is neither."""

    def part_at(obj: bpy.types.Object) -> Any:
        return parts_at(obj)[kind == JOINT]

    def put(obj: bpy.types.Object, value: Any) -> None:
        source, old = links.source_of(obj), part_at(obj)
        if old and (ragdoll := load_ragdoll(source)):
            new = changed(old, _as_typed(value))
            key = "joints" if kind == JOINT else "bodies"
            parts: Any = {key: tuple(new if p == old else p for p in getattr(ragdoll, key))}
            retune_ragdoll(source, replace(ragdoll, **parts))
            if notes_of(source).get("mirror"):
                mirror_stored(source, bone_of(obj))

    return lambda obj: get(part) if (part := part_at(obj)) else none, put


def _matter(key: str, label: str, hint: str, least: float = 0, **limits: Any) -> Any:
    access = _tuned(BODY, lambda b: getattr(b, key), lambda b, v: replace(b, **{key: v}), 0)
    return _field(FloatProperty, label, hint, *access, min=least, **limits)


def _size(key: str, label: str, kind: Any, none: Any, **limits: Any) -> Any:
    def resized(body: Body, value: Any) -> Body:
        value = value if isinstance(value, float) else tuple(map(_as_typed, value))
        return replace(body, shape=replace(body.shape, **{key: value}))

    access = _tuned(BODY, lambda body: getattr(body.shape, key), resized, none)
    return _field(kind, label, "In the package's metres", *access, step=0.5, precision=3, **limits)


def _retyped(body: Body, kind: Any) -> Body:
    like = Shape(kind, extra=body.shape.extra)
    return replace(body, shape=of_size(like, np.asarray(half_size(body.shape))))


def _limit(label: str, hint: str, get: Callable[[Joint], float], changed: Any, low: int) -> Any:
    access = _tuned(
        JOINT, lambda j: radians(get(j)), lambda j, v: changed(j, round(degrees(v), 2)), 0
    )
    limits: dict[str, Any] = {"min": radians(low), "max": radians(180), "step": 100}
    return _field(FloatProperty, label, hint, *access, subtype="ANGLE", **limits)


def _tuning() -> dict[str, Any]:
    shapes = _tuned(BODY, lambda body: body.shape.type, _retyped, "")
    about_bend = "How far the joint bends {}, about its X"
    return {
        "shape": _choice("Shape", "The collider's kind", ("capsule", "box", "sphere"), *shapes),
        "radius": _size("radius", "Radius", FloatProperty, 0, min=1e-4),
        "half_height": _size("half_height", "Half Height", FloatProperty, 0, min=0),
        "half_extents": _size(
            "half_extents", "Half Size", FloatVectorProperty, (0, 0, 0), min=1e-4
        ),
        "body_mass": _matter("mass", "Mass", "This body's, in kilograms", least=1e-6),
        "friction": _matter("friction", "Friction", "Against the ground", max=2),
        "bounciness": _matter("bounciness", "Bounciness", "Against the ground", max=1),
        "linear_damping": _matter("linear_damping", "Damping", "Slows its travel", max=20),
        "angular_damping": _matter("angular_damping", "Spin Damping", "Slows its spin", max=20),
        "bend_low": _limit(
            "Bend From",
            about_bend.format("back"),
            lambda joint: joint.bend[0],
            lambda joint, angle: replace(joint, bend=(angle, max(angle, joint.bend[1]))),
            -180,
        ),
        "bend_high": _limit(
            "To",
            about_bend.format("forward"),
            lambda joint: joint.bend[1],
            lambda joint, angle: replace(joint, bend=(min(angle, joint.bend[0]), angle)),
            -180,
        ),
        "swing": _limit(
            "Swing", "To either side", lambda j: j.swing, lambda j, a: replace(j, swing=a), 0
        ),
        "twist": _limit(
            "Twist", "About the limb", lambda j: j.twist, lambda j, a: replace(j, twist=a), 0
        ),
    }


def _fields() -> dict[str, Any]:
    return _settings() | _views() | _tuning()


def register() -> None:
    for name, field in _fields().items():
        setattr(bpy.types.Object, PREFIX + name, field)


def unregister() -> None:
    for name in _fields():
        delattr(bpy.types.Object, PREFIX + name)
