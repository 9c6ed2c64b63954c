"""Every setting and its default. Flags, `pratfall.toml` and the panel all fill a Recipe."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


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

    # Export
    formats: tuple[str, ...] = ("glb", "fbx")
