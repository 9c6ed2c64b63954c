"""Idle, Walk and Charge for the monster."""

from dataclasses import replace

from .motion import Clip, Step, ease, footstep, plant, wave
from .skeleton import SIDES, Pose

TAIL = [f"tail.0{number}" for number in range(1, 7)]
LEGS = (("front", ".L"), ("front", ".R"), ("hind", ".L"), ("hind", ".R"))


def leg_bones(end: str, side: str) -> list[str]:
    return [f"{end}_{bone}{side}" for bone in ("upper_leg", "lower_leg", "foot", "toe")]


def clips() -> list[Clip]:
    return [
        Clip("Idle", 80, True, _idle),
        Clip("Walk", 36, True, _walk),
        Clip("Charge", 18, True, _charge),
    ]


def _idle(pose: Pose, t: float) -> None:
    breath = wave(2 * t)
    look = ease(t, (0.05, 0), (0.18, 1), (0.35, 1), (0.5, -0.6), (0.85, -0.6), (1, 0))
    yawn = ease(t, (0.5, 0), (0.66, 1), (0.76, 1), (0.86, 0))
    pose.shift("hips", x=0.02 * wave(t), z=-0.03 + 0.012 * breath)
    pose.shift("belly", z=-0.015 * breath)
    pose.turn("chest", x=-1.5 * breath)
    pose.turn("neck", x=-8 * yawn, z=10 * look)
    pose.turn("head", x=2 * breath - 12 * yawn, y=7 * look, z=10 * look)
    _face(pose, jaw=5 + 2 * breath + 26 * yawn, scowl=-yawn, gaze=16 * look)
    _wag(pose, 2 * t, 9)
    _legs(pose, [Step()] * 4)


def _walk(pose: Pose, t: float) -> None:
    pose.shift("hips", x=0.025 * wave(t), z=-0.06 + 0.014 * wave(2 * t, 0.1))
    pose.turn("hips", y=-3 * wave(t), z=5 * wave(t, 0.25))
    pose.turn("spine", z=-4 * wave(t, 0.25))
    pose.turn("chest", y=5 * wave(t, 0.1), z=-4 * wave(t, 0.25))
    pose.turn("neck", x=3 * wave(2 * t, 0.3), z=4 * wave(t, 0.35))
    pose.turn("head", x=3 * wave(2 * t, 0.45), y=-4 * wave(t, 0.2))
    _face(pose, jaw=8 + 4 * wave(2 * t, 0.6), scowl=0.2 * wave(t), gaze=-5 * wave(t, 0.3))
    _wag(pose, t, 8)
    _legs(pose, [footstep(t - lag, 2 / 3, 0.44, 0.14, 36) for lag in (0.25, 0.75, 0, 0.5)])


def _charge(pose: Pose, t: float) -> None:
    rock = wave(t, 0.5)
    pose.shift("hips", z=-0.09 + 0.05 * wave(t, 0.35))
    pose.turn("hips", x=2 + 6 * rock)
    pose.turn("spine", x=-3 * wave(t, 0.6))
    pose.turn("chest", x=-3 * wave(t, 0.6))
    pose.turn("neck", x=5 + 4 * wave(t, 0.65))
    pose.turn("head", x=-10 + 5 * wave(t, 0.75), y=4 * wave(t))
    _face(pose, jaw=27 + 7 * wave(t, 0.1), scowl=1)
    pose.turn(TAIL[0], x=14 - 10 * rock)
    _wag(pose, t, 4)
    steps = [footstep(t - lag, 1 / 3, 0.56, 0.24, 64) for lag in (0.5, 11 / 18, 0, 2 / 18)]
    _legs(pose, [replace(step, back=step.back + 0.03) for step in steps])


def _face(pose: Pose, jaw: float, scowl: float, gaze: float = 0) -> None:
    pose.turn("jaw", x=jaw)
    pose.turn("tongue.01", x=-0.3 * jaw)
    for side, sign in SIDES:
        pose.turn(f"eye{side}", z=gaze - 9 * sign)
        pose.turn(f"brow{side}", y=-sign * 10 * scowl)
        pose.shift(f"brow{side}", z=-0.025 * scowl)


def _wag(pose: Pose, phase: float, degrees: float) -> None:
    for index, bone in enumerate(TAIL):
        pose.turn(bone, z=degrees * wave(phase, 0.09 * index))


def _legs(pose: Pose, steps: list[Step]) -> None:
    for (end, side), step in zip(LEGS, steps, strict=True):
        if end == "front":
            pose.turn(f"shoulder{side}", x=25 * step.back)
        plant(pose, leg_bones(end, side), step, (0, 1 if end == "front" else -1, 0))
