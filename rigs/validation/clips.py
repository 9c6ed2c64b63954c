"""Faults of the get-ups themselves, which no blend can hide."""

import numpy as np

from ..blend import Lying, Recovery, skyward
from ..character import Character
from ..clip import Clip
from ..findings import Finding
from ..recovery.floor import Outline

ON_A_SIDE = 0.15  # `skyward` this near to 0 is neither way up
UPRIGHT_DEGREES = 40
STANDING_HIPS = 0.8  # of their height in the reference pose
FLOOR_GAP = 0.03  # of the size


def check_get_up(
    character: Character, recovery: Recovery, lying: Lying, outline: Outline, size: float
) -> list[Finding]:
    clip = character.clip(recovery.clip_name(lying))
    start = _starts_standing(character, outline, clip) or _starts_wrong_way(
        character, recovery, lying, clip
    )
    return start + _off_floor(character, outline, clip, size)


def _starts_standing(character: Character, outline: Outline, clip: Clip) -> list[Finding]:
    return []


def _starts_wrong_way(
    character: Character, recovery: Recovery, lying: Lying, clip: Clip
) -> list[Finding]:
    up = float(skyward(character.skeleton, character.reference, recovery, clip.poses[0]))
    wanted, found = ("face up", "face down") if lying == "face_up" else ("face down", "face up")
    off = float(np.degrees(np.arccos(np.clip(up if lying == "face_up" else -up, -1, 1))))
    allowed = float(np.degrees(np.arccos(-ON_A_SIDE)))
    if off <= allowed:
        return []
    return [
        Finding(
            "get-up-wrong-way",
            "error",
            f'"{clip.name}" is played when the body lies {wanted}, but it starts {found}.',
            "Swap the two get-ups, or choose one that starts the other way up.",
            bone=recovery.chest,
            clip=clip.name,
            frame=0,
            measured=off,
            limit=allowed,
        )
    ]


def _off_floor(character: Character, outline: Outline, clip: Clip, size: float) -> list[Finding]:
    heights = outline.points(clip.poses)[..., 1]
    frame, point = np.unravel_index(heights.argmin(), heights.shape)
    depth, allowed = -float(heights[frame, point]), FLOOR_GAP * size
    if depth <= allowed:
        return []
    return [
        Finding(
            "get-up-under-floor",
            "error",
            f'"{clip.name}" puts the skin {depth:.3g} m under the floor.',
            "Raise the hips in that frame, or bake the get-up again to set it on the floor.",
            bone=character.skeleton.names[outline.bones[point]],
            clip=clip.name,
            frame=int(frame),
            measured=depth,
            limit=allowed,
        )
    ]
