"""Idle, Run, Jump and Attack for both hunters. Distances are in lengths of the leg."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import asin, degrees

import numpy as np
from mathutils import Vector

from .anatomy import FINGERS, FORWARD, hand_axes
from .motion import Clip, Step, ease, footstep, plant, wave
from .skeleton import SIDES, Pose

RUN_STANCE = 0.3
RUN_STRIDE = 0.95


@dataclass(frozen=True)
class Arm:
    """Degrees from hanging straight down with the palm to the thigh."""

    out: float = 0.0
    forward: float = 0.0
    elbow: float = 0.0
    twist: float = 0.0
    wrist: float = 0.0  # toward the little finger
    fist: float = 0.3  # 0 is open, 1 is shut

    def toward(self, other: "Arm", share: float) -> "Arm":
        ends = zip(vars(self).values(), vars(other).values(), strict=True)
        return Arm(*(start + (end - start) * share for start, end in ends))


@dataclass(frozen=True)
class Manner:
    free: Arm  # the left arm at ease
    armed: Arm  # the right arm at ease
    run_frames: int
    attack: Callable[["Manner", Pose, float], None]


def clips(manner: Manner) -> list[Clip]:
    return [
        Clip("Idle", 72, True, partial(_idle, manner)),
        Clip("Run", manner.run_frames, True, partial(_run, manner)),
        Clip("Jump", 40, False, partial(_jump, manner)),
        Clip("Attack", 44, False, partial(manner.attack, manner)),
    ]


def _idle(manner: Manner, pose: Pose, t: float) -> None:
    breath, sway = wave(2 * t), wave(t)
    look = ease(t, (0.1, 0), (0.22, 1), (0.42, 1), (0.56, -1), (0.78, -1), (0.92, 0))
    glance = ease(t, (0.08, 0), (0.12, 1), (0.42, 1), (0.47, -1), (0.76, -1), (0.81, 0))
    _trunk(pose, side=0.035 * sway, up=0.01 * breath, bow=-2 * breath, tip=-4 * sway, turn=7 * look)
    pose.turn("head", x=2 * breath, y=4 * look, z=20 * look)
    _face(pose, jaw=2 * (1 - wave(2 * t, -0.25)), gaze=18 * glance, quizzical=look)
    for side, sign in SIDES:
        if f"moustache{side}" in pose.skeleton:
            pose.turn(f"moustache{side}", y=sign * 9 * wave(6 * t) * max(-look, 0))
    free = replace(manner.free, twist=20 * sway, out=manner.free.out + 2 * breath)
    _arms(pose, free, replace(manner.armed, elbow=manner.armed.elbow + 4 * breath))
    _drum_fingers(pose, t)
    _legs(pose, Step(), Step())


def _run(manner: Manner, pose: Pose, t: float) -> None:
    swing, bounce = wave(t, 0.15), wave(2 * t, 0.55)
    _trunk(pose, side=0.025 * wave(t, -0.1), up=-0.065 + 0.055 * bounce, bow=17 + 3 * bounce)
    pose.turn("hips", z=8 * wave(t, 0.2))
    pose.turn("chest", z=-20 * wave(t, 0.2))
    pose.turn("head", x=-14 + 4 * wave(2 * t, 0.7), z=10 * wave(t, 0.2))
    _face(pose, jaw=9 + 5 * bounce, surprise=0.6 + 0.4 * bounce)
    out = manner.free.out + 6
    free = Arm(out, 5 + 52 * swing, 75 + 20 * swing, 18 * swing, fist=0.75 + 0.2 * swing)
    armed = Arm(out, 24 - 30 * swing, manner.armed.elbow + 12, -12 * swing, fist=1)
    _arms(pose, free, armed)
    leg = _leg_length(pose)
    steps = [footstep(t + lag, RUN_STANCE, RUN_STRIDE * leg, 0.42 * leg, 80) for lag in (0, 0.5)]
    _legs(pose, *(replace(step, back=step.back + 0.17 * leg) for step in steps))


def _jump(manner: Manner, pose: Pose, t: float) -> None:
    takeoff, landing = 0.3, 0.7
    air = min(max((t - takeoff) / (landing - takeoff), 0), 1)
    height = 3.4 * air * (1 - air)
    crouch = ease(t, (0, 0), (0.19, 1), (0.31, -0.2), (0.68, -0.1), (0.78, 0.9), (1, 0))
    cheer = ease(t, (0.2, 0), (0.38, 1), (0.58, 1), (0.82, 0))
    _trunk(pose, back=0.1 * crouch, up=height - 0.25 * crouch, bow=28 * crouch - 6 * cheer)
    pose.turn("head", x=-14 * crouch - 6 * cheer)
    _face(pose, jaw=16 * cheer, surprise=cheer - 0.6 * crouch)
    flung = Arm(out=112, forward=12, elbow=25, twist=45, fist=-0.1)
    free, armed = (
        replace(arm, forward=arm.forward - 35 * crouch) for arm in (manner.free, manner.armed)
    )
    _arms(pose, free.toward(flung, cheer), armed.toward(replace(flung, fist=1, twist=10), cheer))
    leg, tuck = _leg_length(pose), ease(air, (0, 0), (0.5, 1), (1, 0))
    pitch = ease(t, (0.22, 0), (0.33, 35), (0.55, 25), (0.72, 0))
    _legs(
        pose,
        Step(-0.25 * leg * tuck, leg * (height + 0.3 * tuck), pitch - 35 * tuck, -8 * tuck),
        Step(0.45 * leg * tuck, leg * (height + 0.25 * tuck), pitch + 30 * tuck, 50 * tuck),
    )


def _shoot(manner: Manner, pose: Pose, t: float) -> None:
    aim = ease(t, (0, 0), (0.22, 1), (0.75, 1), (1, 0))
    kick = ease(t, (0.4, 0), (0.47, 1), (0.55, 0.85), (0.75, -0.1), (0.9, 0))
    _trunk(pose, back=0.14 * kick, up=-0.08 * aim, bow=8 * aim - 32 * kick, turn=24 * aim)
    pose.turn("head", x=-6 * aim - 5 * kick, y=-8 * aim, z=-22 * aim)
    pose.shift("hat.01", z=0.07 * max(kick, 0))
    _face(pose, jaw=18 * max(kick, 0), surprise=2 * kick - aim, quizzical=aim * (1 - kick))
    level = Arm(
        out=24 + 14 * kick, forward=86 + 10 * kick, elbow=14 + 22 * kick, wrist=-15 * kick, fist=1
    )
    flail = Arm(out=40 + 45 * kick, forward=-20, elbow=55, twist=50 * kick, fist=0.8 - kick)
    _arms(pose, manner.free.toward(flail, aim), manner.armed.toward(level, aim))
    trigger = ease(t, (0, 0), (0.2, 1), (0.36, 1), (0.4, 0))
    pose.spin("index.02.R", (0, -1, 0), -45 * trigger)
    _legs(pose, Step(), Step(pitch=18 * aim * (1 - kick)))


def _smash(manner: Manner, pose: Pose, t: float) -> None:
    wind = ease(t, (0, 0), (0.3, 1), (0.38, 1), (0.5, 0))
    hit = ease(t, (0.38, 0), (0.5, 1), (0.56, 0.92), (0.68, 0.96), (1, 0))
    _trunk(pose, back=0.1 * hit, up=-0.2 * hit, bow=40 * hit - 14 * wind, turn=20 * (hit - wind))
    pose.turn("head", x=6 * wind - 24 * hit, z=16 * (wind - hit))
    _face(pose, jaw=14 * hit + 8 * wind, surprise=wind - hit)
    raised = Arm(out=32, forward=135, elbow=55, twist=-10, fist=1)
    struck = Arm(out=16, forward=62, elbow=12, wrist=48, fist=1)
    free = manner.free.toward(Arm(40, 45, 60, 30, fist=0), wind)
    free = free.toward(Arm(40, -25, 50, fist=1), hit)
    _arms(pose, free, manner.armed.toward(raised, wind).toward(struck, hit))
    _legs(pose, Step(), Step(pitch=16 * hit))


GUNNER = Manner(Arm(26, 0, 24), Arm(30, 4, 88, wrist=-8, fist=1), 20, _shoot)
CLUBBER = Manner(Arm(24, 4, 24), Arm(28, 0, 52, twist=14, fist=1), 20, _smash)


def _leg_length(pose: Pose) -> float:
    return float(pose.skeleton["thigh.L"].head[2] - pose.skeleton["foot.L"].head[2])


def _trunk(
    pose: Pose,
    side: float = 0,
    back: float = 0,
    up: float = 0,
    bow: float = 0,
    tip: float = 0,
    turn: float = 0,
) -> None:
    """Moves the hips from a stance with soft knees, and shares a bend along the spine."""
    leg = _leg_length(pose)
    pose.shift("hips", side * leg, back * leg, (up - 0.035) * leg)
    spine = [bone for bone in ("hips", "spine", "spine.01", "chest") if bone in pose.skeleton]
    for bone in spine:
        pose.turn(bone, bow / len(spine), tip / len(spine), turn / len(spine))
    pose.turn("neck", x=-0.1 * bow, y=-0.5 * tip)


def _face(
    pose: Pose, jaw: float, gaze: float = 0, surprise: float = 0, quizzical: float = 0
) -> None:
    pose.turn("jaw", x=jaw)
    for side, sign in SIDES:
        pose.turn(f"eye{side}", z=gaze - 4 * sign)
        pose.shift(f"brow{side}", z=0.009 * (surprise + sign * quizzical))
        pose.turn(f"brow{side}", y=sign * 11 * surprise)


def _legs(pose: Pose, left: Step, right: Step) -> None:
    for (side, sign), step in zip(SIDES, (left, right), strict=True):
        leg = [bone + side for bone in ("thigh", "shin", "foot", "toe")]
        plant(pose, leg, step, (0.12 * sign, -1, 0))


def _arms(pose: Pose, left: Arm, right: Arm) -> None:
    for (side, sign), arm in zip(SIDES, (left, right), strict=True):
        along, _, palm = hand_axes(pose.skeleton[f"hand{side}"])
        hinge = np.cross(along, FORWARD)
        shrug = 0.2 * max(arm.out - 35, 0) + 0.12 * max(arm.forward - 40, 0)
        lower = 90 - degrees(asin(-along[2])) - arm.out
        pose.turn(f"shoulder{side}", y=-sign * shrug)
        pose.turn(f"upper_arm{side}", x=-arm.forward, y=sign * lower)
        pose.turn(f"upper_arm{side}", y=sign * shrug)
        pose.spin(f"forearm{side}", hinge, arm.elbow)
        pose.spin(f"hand{side}", hinge, -arm.wrist)
        pose.spin(f"hand{side}", along, -sign * arm.twist)
        if f"forearm_twist{side}" in pose.skeleton:
            pose.spin(f"forearm_twist{side}", along, -sign * arm.twist / 2)
            turn = pose.turns[f"upper_arm{side}"]
            roll = 2 * degrees(np.arctan2(Vector(turn[1:]).dot(Vector(along)), turn.w))
            pose.spin(f"upper_arm_twist{side}", along, -roll / 2)
        for number, curl in ((1, 68), (2, 72), (3, 48)):
            for finger in FINGERS:
                pose.spin(f"{finger}.0{number}{side}", np.cross(along, palm), curl * arm.fist)
            thumb = f"thumb.0{number}{side}"
            axis = np.cross(pose.skeleton[thumb].direction, palm + 0.4 * along)
            pose.spin(thumb, axis, 32 * arm.fist)


def _drum_fingers(pose: Pose, t: float) -> None:
    for index, finger in enumerate(FINGERS):
        for number in (1, 2):
            curl = 16 * wave(3 * t, 0.15 * index) * ease(t, (0, 0), (0.15, 1), (0.85, 1), (1, 0))
            pose.turn(f"{finger}.0{number}.L", y=curl)
