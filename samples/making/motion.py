"""What every clip is made from: curves, footsteps and springs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import pi, sin

from mathutils import Vector

from .skeleton import Pose, Skeleton, rotation

FPS = 30


@dataclass(frozen=True)
class Clip:
    name: str
    frames: int  # intervals, so there is one more key than this
    loops: bool
    act: Callable[[Pose, float], None]  # poses the character at a phase from 0 to 1


@dataclass(frozen=True)
class Step:
    """Where the ball of a foot is, from where it rests. Pitches are degrees, toes down."""

    back: float = 0.0
    up: float = 0.0
    pitch: float = 0.0
    toe_pitch: float = 0.0


def wave(phase: float, delay: float = 0.0) -> float:
    return sin(2 * pi * (phase - delay))


def ease(phase: float, *keys: tuple[float, float]) -> float:
    """Eases through (phase, value) keys, and holds the first and the last."""
    for (start, before), (end, after) in pairwise(keys):
        if phase <= end:
            share = max(phase - start, 0) / (end - start)
            return before + (after - before) * share**2 * (3 - 2 * share)
    return keys[-1][1]


def footstep(phase: float, stance: float, stride: float, lift: float, kick: float) -> Step:
    """A step on the spot. For the `stance` share of it, the foot keeps pace with the ground."""
    phase %= 1
    if phase <= stance:
        share = phase / stance
        return Step(stride * (share - 0.5), 0, ease(share, (0.45, 0), (1, kick / 2)))
    share = (phase - stance) / (1 - stance)
    follow_through = min((1 - stance) / stance, 1.6) * share * (1 - share) * (1 - 2 * share)
    back = stride * (ease(share, (0, 0.5), (1, -0.5)) + follow_through)
    pitch = ease(share, (0, kick / 2), (0.25, kick), (0.85, -kick / 6), (1, 0))
    return Step(back, lift * sin(pi * share**0.8), pitch, pitch * ease(share, (0, 0), (0.3, 1)))


def plant(pose: Pose, leg: Sequence[str], step: Step, pole: tuple[float, float, float]) -> None:
    """Poses upper leg, lower leg, foot and toe. The foot rolls over the ball."""
    upper, lower, foot, toe = leg
    ball, ankle = Vector(pose.skeleton[toe].head), Vector(pose.skeleton[foot].head)
    target = ball + Vector((0, step.back, step.up)) + rotation(step.pitch) @ (ankle - ball)
    pose.reach(upper, lower, target, Vector(pole))
    pose.orient(foot, rotation(step.pitch))
    pose.orient(toe, rotation(step.toe_pitch))


def perform(clip: Clip, skeleton: Skeleton, floppy: dict[str, float]) -> list[Pose]:
    """A pose for each key. `floppy` gives the most that each loose bone swings, in degrees."""
    poses = [Pose(skeleton) for _ in range(clip.frames + (not clip.loops))]
    for frame, pose in enumerate(poses):
        clip.act(pose, frame / clip.frames)
    for bone, limit in floppy.items():
        _flop(poses, bone, limit * pi / 180, clip.loops)
    return [*poses, poses[0]] if clip.loops else poses


def _flop(poses: list[Pose], bone: str, limit: float, loops: bool) -> None:
    """Trails the bone's tip on a damped spring. A loop runs until it repeats itself."""
    stiffness, damping, substeps = 260.0, 9.0, 4
    tick = 1 / (FPS * substeps)
    rest = poses[0].skeleton[bone]
    tips = [pose.carry(bone, rest.tail) for pose in poses]
    position, velocity, previous = tips[0].copy(), Vector(), tips[0]
    lags = []
    for tip in tips * (6 if loops else 1):
        for substep in range(1, substeps + 1):
            pull = (previous.lerp(tip, substep / substeps) - position) * stiffness
            velocity += (pull + ((tip - previous) * FPS - velocity) * damping) * tick
            position += velocity * tick
        lags.append(position - tip)
        previous = tip
    for frame, (pose, tip, lag) in enumerate(zip(poses, tips, lags[-len(poses) :], strict=True)):
        arm = tip - pose.carry(bone, rest.head)
        swing = pose.orientation(rest.parent).inverted() @ arm.cross(lag) / arm.length_squared
        fade = 1 if loops else ease(frame / (len(poses) - 1), (0.85, 1), (1, 0))
        if swing.length > 1e-6:
            angle = limit * swing.length / (limit + swing.length)
            pose.spin(bone, swing.normalized(), fade * angle * 180 / pi)
