"""Every setting and its default. Flags, `pratfall.toml` and the panel all fill a Recipe."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from math import isfinite
from typing import Any, get_args, get_origin

from .blend import EASINGS
from .codes import CODES
from .events import check_event
from .findings import InputError, unknown_name

RANGES = {
    "height": (0, 10_000),
    "bones": (1, 10_000),
    "mass": (0, 1e9),
    "get_up_seconds": (0.2, 20),
    "blend_seconds": (0, 5),
    "falls": (1, 200),
    "seed": (0, 2**32 - 1),
    "max_bones": (0, 10_000),
    "max_bodies": (0, 10_000),
    "max_skin_error": (0, 100),
}
_CHOICES = {"easing": tuple(EASINGS), "formats": ("glb", "fbx"), "meshes": ("body", "prop", "out")}
_KINDS = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}


@dataclass(frozen=True)
class Recipe:
    # Reading
    armature: str = ""  # which character, where a file holds several
    add_clips: tuple[str, ...] = ()  # files, or folders of files, with more clips of this rig
    meshes: Mapping[str, str] = field(default_factory=dict)  # name -> "body", "prop" or "out"
    roles: Mapping[str, str] = field(default_factory=dict)  # role -> bone
    height: float = 0.0  # metres to scale the character to; 0 leaves it as it is

    # Reduction
    bones: int = 20
    keep: tuple[str, ...] = ()  # globs
    fit_clips: tuple[str, ...] = ()  # globs; none means every clip
    humanoid: bool = False
    skeleton: str = ""  # an earlier package's manifest

    # Ragdoll
    ragdoll: str = ""  # "six", "eleven", "auto" or a file; "" chooses by the kind of body
    bodies: tuple[str, ...] = ()  # bones picked to have a body, in place of a layout
    feel: str = "cartoon"
    feel_overrides: Mapping[str, float] = field(default_factory=dict)
    mass: float = 0.0  # kilograms in all; 0 takes it from the volume
    bone_map: Mapping[str, str] = field(default_factory=dict)  # for a transfer: from -> to

    # Recovery
    face_up: str = ""  # a clip, a file or FILE#NAME; "" generates one
    face_down: str = ""
    idle: str = ""
    get_up_seconds: float = 1.5
    blend_seconds: float = 0.4
    easing: str = "smooth"
    events: tuple[Mapping[str, Any], ...] = ()  # as in the manifest

    # Validation
    falls: int = 8
    seed: int = 0
    max_bones: int = 0  # budgets, which fail a package that is over them; 0 sets none
    max_bodies: int = 0
    max_skin_error: float = 0.0  # RMS, in percent of the character's size
    waive: tuple[str, ...] = ()  # "code", or "code:glob" of a bone, mesh or clip

    # Export
    formats: tuple[str, ...] = ("glb", "fbx")

    def updated(self, settings: Mapping[str, Any]) -> "Recipe":
        """With these settings, as a user wrote them, in place of its own."""
        kinds = {entry.name: entry.type for entry in fields(self)}
        values = {}
        for key, value in settings.items():
            if key not in kinds:
                raise unknown_name("setting", key, kinds)
            values[key] = _as_kind(key, value, kinds[key])
            _check_value(key, values[key])
        return replace(self, **values)

    def settings(self) -> dict[str, Any]:
        """What differs from the defaults, as `updated` takes it."""
        defaults = vars(Recipe())
        return {key: value for key, value in vars(self).items() if value != defaults[key]}


def _as_kind(key: str, value: Any, kind: Any) -> Any:
    if kind is Any:
        return value
    if get_origin(kind) is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_as_kind(key, item, get_args(kind)[0]) for item in items)
    if get_origin(kind) is Mapping and isinstance(value, Mapping):
        return {name: _as_kind(key, item, get_args(kind)[1]) for name, item in value.items()}
    if kind is float and type(value) in (int, float) and abs(value) < 1e300 and isfinite(value):
        return float(value)
    if type(value) is kind and kind is not float:
        return value
    raise InputError(f'"{key}" cannot be {value!r:.60}.', f"Give {_KINDS.get(kind, 'a table')}.")


def _check_value(key: str, value: Any) -> None:
    if key in RANGES and not RANGES[key][0] <= value <= RANGES[key][1]:
        low, high = RANGES[key]
        raise InputError(f'"{key}" cannot be {value}.', f"Give a value from {low} to {high}.")
    if key in _CHOICES:
        items = value.values() if isinstance(value, Mapping) else value
        for item in [value] if isinstance(value, str) else items:
            if item not in _CHOICES[key]:
                raise unknown_name(f"choice of {key}", item, _CHOICES[key])
    if key == "formats" and not value:
        raise InputError("No format is chosen.", "Give glb, fbx or both.")
    for event in value if key == "events" else ():
        check_event(event)
    for code in (waiver.partition(":")[0] for waiver in value) if key == "waive" else ():
        if code not in CODES:
            raise unknown_name("finding code", code, CODES)
