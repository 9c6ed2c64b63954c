"""A get-up for a body that has none."""

import numpy as np

from ..blend import GET_UP_CLIPS, Lying
from ..clip import Clip
from ..transforms import FORWARD, LEFT, UP, Floats
from .body import Body
from .curves import ramp
from .limbs import Linkage
from .moves import PUSH_UP, SIT_UP, STAND_UP, Move, Swing, Track, roll_over
from .posing import about, between, shift, turn
from .settling import drape, place_limbs
from .steps import Stepper
from .trunk import pose_trunk

FPS = 30
_LEAST_FRAMES = 40  # fewer cannot tell a step's lift from its travel


def generate_get_up(
    body: Body, lying: Lying, idle: Floats, seconds: float, side: float | None = None
) -> Clip:
    """Ends in the pose `idle`. It leads with the left for a `side` of 1, and the right for -1."""
    fps = FPS * int(np.ceil(_LEAST_FRAMES / (seconds * FPS)))
    times = np.linspace(0, 1, round(seconds * fps) + 1)
    move, side = _move(body, lying), side or _leading_side(body, idle)
    poses, limp = pose_trunk(body, move, idle, side, times)
    goals = [
        Stepper(body, link, poses, times, idle).goal(_track(body, move, link, side))
        for link in body.limbs
    ]
    firm = ramp(times, 1, 0.85)
    place_limbs(body, poses, goals, firm)
    drape(body, poses, limp, firm)
    shift(body.skeleton, poses, body.hips, -(firm * body.outline.lowest(poses))[:, None] * UP)
    last = times > 0.9
    poses[last] = between(body.skeleton, poses[last], idle, ramp(times[last, None], 0.9, 1))
    return Clip(GET_UP_CLIPS[lying], fps, poses)


def _move(body: Body, lying: Lying) -> Move:
    if body.rises_like_us:
        return SIT_UP if lying == "face_up" else PUSH_UP
    if lying == "face_down":
        return STAND_UP
    return roll_over(175 if _can_lie_on_back(body) else 98)


def _can_lie_on_back(body: Body) -> bool:
    """Whether it is lower on its back than on its side, as a spider is and a horse is not."""
    if len(body.legs) == 2:
        return False
    poses = np.stack([body.character.reference] * 2)
    turn(body.skeleton, poses, body.hips, about(FORWARD, [180, 90]) @ about(LEFT, body.level))
    trunk = body.outline.points(poses, body.trunk_rows)[..., 1]
    centre = (trunk.max(1) + trunk.min(1)) / 2
    legs = body.below([link.upper for link in body.legs])[body.outline.bones]
    on_back, on_side = centre - body.outline.lowest(poses, body.trunk_rows | legs)
    return bool(on_back < 0.9 * on_side or not body.limbs)


def _leading_side(body: Body, idle: Floats) -> float:
    """That of the foot that is ahead in the idle pose."""
    ahead = sum(link.side * link.tip(idle)[2] for link in body.legs)
    return -1.0 if body.rises_like_us and ahead < -0.02 * body.stride else 1.0


def _track(body: Body, move: Move, link: Linkage, side: float) -> Track:
    kind = link.limb.kind
    if link in body.legs and not body.rises_like_us:
        kind = "leg" if kind == "leg" else "front_leg"
    elif link not in body.legs and not (kind == "arm" and link.lower >= 0):
        kind = ""
    if kind not in move.tracks:
        return (Swing(0, idle=1, sag=0.2), Swing(1, idle=1))
    return move.tracks[kind][link.side != side]
