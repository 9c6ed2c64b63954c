"""Poses limbs and loose parts against the floor. Hands and feet only ever yield upward, so a
planted one cannot slide."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..transforms import (
    LEFT,
    UP,
    Floats,
    Mask,
    continuous,
    matrix_to_quat,
    rotation,
    rotation_between,
    rotation_vector,
    unit,
)
from .body import Body
from .curves import cover, ramp, soften, spell_means
from .limbs import Linkage, reach
from .posing import across, angle_about, attitude, change, dot, shift, turn, turned, undone

_ROUNDS = 3
_CLEARANCE = 0.03  # of the height
_MOST_DROOP = np.radians(35)  # a joint
_MOST_WRIST = np.radians(125)
_MOST_LIFT = np.radians(100)


@dataclass(frozen=True, eq=False)
class Goal:
    """What one limb is to do, frame by frame."""

    link: Linkage
    tips: Floats  # (frames, 3)
    swivel: Floats  # (frames,), radians about the line from root to tip, from the easy pole
    attitudes: Floats  # (frames, 3, 3), of the hand or foot
    hold: Floats  # (frames,): 1 where it takes that attitude, 0 where it follows the limb
    clearance: Floats  # (frames,): the least gap between its skin and the floor
    give: Floats  # (frames,): 1 where the joint swivels out of the floor, 0 where it bears weight


def swivel_of(body: Body, link: Linkage, poses: Floats) -> Floats:
    tips = link.tip(poses)
    easy = link.easy_pole(poses, body.character.reference, tips)
    return angle_about(unit(tips - link.root(poses)), easy, link.pointing(poses))


def leg_room(body: Body, poses: Floats, goals: Sequence[Goal], firm: Floats) -> Floats:
    """How far to raise the body so that it rests on a knee, a thigh or itself, and on no air.

    Here and below, `firm` (frames,) fades the floor's say, where the clip has to meet a pose.
    """
    raised, lifts = np.zeros(len(poses)), np.zeros((len(goals), len(poses)))
    feet = [goal.link.rows[2] for goal in goals]
    for _ in range(_ROUNDS + 1):
        trial = poses.copy()
        shift(body.skeleton, trial, body.hips, raised[:, None] * UP)
        depths = [
            _try(body, trial, goal, lift, firm) for goal, lift in zip(goals, lifts, strict=True)
        ]
        sunk = np.max([-body.outline.lowest(trial, body.trunk_rows), *depths], 0)
        borne = -body.outline.lowest(trial, np.any([body.trunk_rows, *feet], 0))
        # It comes down as far as it was raised, or further if nothing is holding it up.
        least = np.minimum(raised + np.minimum(borne, 0), 0)
        raised = firm * np.maximum(raised + sunk, least)
    footed = np.any([goal.clearance == 0 for goal in goals], 0)
    return np.where(footed, cover(raised, 8), soften(raised))


def place_limbs(body: Body, poses: Floats, goals: Sequence[Goal], firm: Floats) -> None:
    """Poses each limb, with its hand or foot raised as far as keeps it out of the floor."""
    for goal in goals:
        limb = body.skeleton.subtrees[goal.link.upper]
        unposed, lift = poses[:, limb], np.zeros(len(poses))
        for _ in range(_ROUNDS):
            poses[:, limb] = unposed
            _try(body, poses, goal, lift, firm)


def _try(body: Body, poses: Floats, goal: Goal, lift: Floats, firm: Floats) -> Floats:
    """Poses a limb and corrects its `lift`. Gives the depth that only the body can lift it from."""
    link = goal.link
    span = np.linalg.norm(link.tip(poses) - link.root(poses), axis=-1).max(initial=link.length)
    tips = within_reach(link, poses, goal.tips + cover(lift, 1)[:, None] * UP, span)
    tips += firm[:, None] * _comfort(body, poses, goal, tips)
    _place(body, poses, goal, tips, firm)
    upper, lower, end = (-body.outline.lowest(poses, rows) for rows in link.rows)
    # A shin in the floor is the foot's to lift, unless the knee is the lower end of it.
    knee_below = ramp(tips[:, 1] - poses[:, link.lower, 1, 3], -link.length / 4, 0)
    kneels = knee_below * (link in body.legs)
    room, depth = np.clip(lower, -link.length, 0), np.maximum(lower, 0)
    needed = np.maximum(end + goal.clearance, room + depth * (1 - kneels))
    lift[:] = np.maximum(lift + firm * needed, 0)
    # A foot high in the air is not what the body is folded onto.
    cramp = _cramp(link, poses, tips) + 2 * np.clip(end, -link.length, 0)
    return np.max([upper, room + depth * kneels, cramp], 0)


def _comfort(body: Body, poses: Floats, goal: Goal, tips: Floats) -> Floats:
    """Moves a tip that is in the air clear of where IK whips: its own root, and full stretch."""
    link, offsets = goal.link, tips - goal.link.root(poses)
    left = change(poses, body.character.reference, link.carrier)[..., 0]
    excess = np.maximum(np.linalg.norm(offsets, axis=-1) - 0.97 * link.length, 0)
    near = ramp(np.linalg.norm(offsets, axis=-1) / link.length, 0.6, 0.1)
    airborne = goal.clearance / max(goal.clearance.max(), 1e-30)
    outward = soften(near * airborne, 2) * airborne * 0.3 * link.length * link.side
    return outward[:, None] * left - unit(offsets) * (excess * (1 - goal.hold))[:, None]


def within_reach(link: Linkage, poses: Floats, tips: Floats, span: Floats | float) -> Floats:
    """Tips that the limb cannot get down to stay above their mark."""
    root = link.root(poses)
    aside = np.linalg.norm(across(tips - root, UP), axis=-1)
    drop = np.sqrt(np.maximum(span**2 - aside**2, 0))
    short = np.maximum(root[:, 1] - drop - tips[:, 1], 0)
    return tips + (short * ramp(aside / span, 1, 0.8))[:, None] * UP


def _cramp(link: Linkage, poses: Floats, tips: Floats) -> Floats:
    """How much higher the root has to be for the limb to fold under it."""
    offset = link.root(poses) - tips
    aside = np.linalg.norm(across(offset, UP), axis=-1)
    # A cone over the sphere that the tip cannot enter: it has no cliff for the body to fall off.
    needed = np.minimum(link.shortest, 1.5 * link.shortest - aside)
    return np.where(needed > 0, needed - offset[:, 1], -np.inf)


def _place(body: Body, poses: Floats, goal: Goal, tips: Floats, firm: Floats) -> None:
    link = goal.link
    line = unit(tips - link.root(poses))
    poles = link.easy_pole(poses, body.character.reference, tips)
    poles = turned(rotation(line * goal.swivel[:, None]), poles)
    if link.lower >= 0 and goal.give.any():
        escape = firm * goal.give * _escape(body, poses, link, tips, poles)
        poles = turned(rotation(line * escape[:, None]), poles)
    reach(body.skeleton, poses, link, tips, poles)
    if link.end >= 0:
        wanted = _unwound(goal.attitudes @ undone(attitude(poses, link.end)), goal.hold)
        turn(body.skeleton, poses, link.end, rotation(wanted * goal.hold[:, None]))


def _unwound(turns: Floats, hold: Floats) -> Floats:
    """Rotation vectors that do not flip as they pass a half turn, nor break a wrist."""
    quats = continuous(matrix_to_quat(turns))
    quats *= np.sign(quats[:, 3] @ hold) or 1.0
    angles = 2 * np.arccos(np.clip(quats[:, 3:], -1, 1))
    return unit(quats[:, :3]) * np.minimum(angles, _MOST_WRIST)


def _escape(body: Body, poses: Floats, link: Linkage, tips: Floats, poles: Floats) -> Floats:
    """The swivel that takes an elbow out of the floor, to one side for as long as it is in."""
    root, (first, second) = link.root(poses), link.links
    line, distance = unit(tips - root), np.linalg.norm(tips - root, axis=-1)
    along = np.clip((distance**2 + first**2 - second**2) / (2 * distance + 1e-30), -first, first)
    sway = np.sqrt(first**2 - along**2) * np.linalg.norm(across(UP, line), axis=-1)
    needed = link.girth - root[:, 1] - along * line[:, 1]
    allowed = np.arccos(np.clip(needed / np.maximum(sway, 1e-30), -1, 0.3))
    from_up = angle_about(line, across(UP, line), poles)
    sunk = np.abs(from_up) > allowed
    side = np.where(spell_means(np.sin(from_up), sunk) < 0, -1, 1)
    excess = sunk * ((side * from_up) % (2 * np.pi) - allowed)
    return soften(cover(excess * (side < 0), 6) - cover(excess * (side > 0), 6))


def drape(body: Body, poses: Floats, limp: Floats, firm: Floats) -> None:
    """Lifts loose parts out of the floor. Tail and neck also sink to it, as they are `limp`."""
    trunk = change(poses, body.character.reference, body.hips)
    aside = turned(trunk, LEFT) + np.abs(trunk[:, 1, :1]) * turned(trunk, body.belly)
    ahead = 2 * turned(trunk, body.length_axis)
    for chain in body.loose_chains:
        is_neck = chain[0] in body.neck
        # The head comes up well before the tail does.
        sinking = ramp(limp, 0.5, 1) if is_neck else limp * (chain[0] in body.tail)
        for place, bone in enumerate(chain):
            near = body.skeleton.subtrees[bone] & ~body.below(list(chain[place + 2 : place + 3]))
            rows = near[body.outline.bones]
            axes, needed = to_floor(body, poses, bone, rows, ahead if is_neck else aside)
            droop = np.clip(needed, -_MOST_DROOP, 0) * (place == 0 or bone not in body.neck[-1:])
            lift = cover(firm * np.clip(needed, 0, _MOST_LIFT) + sinking * droop)
            turn(body.skeleton, poses, bone, rotation(soften(axes * lift[:, None])))


def dangle(
    body: Body, poses: Floats, link: Linkage, limp: Floats, raised: Floats, firm: Floats
) -> None:
    """Swings a whole limb out of the floor; as it is `raised`, clear enough not to drag."""
    trunk = change(poses, body.character.reference, link.carrier)
    # To roll over a limb, the body has to have it alongside.
    held, length = link.tip(poses) - link.root(poses), turned(trunk, body.length_axis)
    length *= 1 if held[0] @ length[0] > 0 else -1
    tuck = rotation_between(held, length)
    rolled = 0.8 * np.clip(cover(1.5 * trunk[:, 1, :1] ** 2, 12), 0, 1)
    turn(body.skeleton, poses, link.upper, rotation(rolled * rotation_vector(tuck)))
    clearance = raised * min(_CLEARANCE * body.character.height, body.gap_under(link))
    way_out = turned(trunk, link.side * LEFT) if link in body.bearers else 2 * length
    axes, needed = to_floor(body, poses, link.upper, np.any(link.rows, 0), way_out, clearance)
    lift = firm * np.clip(needed, 0, _MOST_LIFT) + limp * np.clip(needed, -_MOST_DROOP, 0)
    turn(body.skeleton, poses, link.upper, rotation(axes * cover(lift, 6)[:, None]))


def to_floor(
    body: Body, poses: Floats, bone: int, rows: Mask, way_out: Floats, level: Floats | float = 0.0
) -> tuple[Floats, Floats]:
    """The axes and angles that swing these points up about the bone until they touch `level`.

    What points straight up or down gives way toward `way_out`.
    """
    joint = poses[:, bone, :3, 3]
    offsets = body.outline.points(poses, rows) - joint[:, None]
    distances = np.linalg.norm(offsets[0], axis=-1)
    offsets = offsets[:, distances >= 0.5 * distances.max(initial=0)]
    if not offsets.size:
        return np.zeros_like(joint), np.zeros(len(poses))
    along = unit(offsets.mean(1))
    heading = across(along + 0.5 * ramp(np.abs(along[:, 1:2]), 0.3, 1) * way_out, UP)
    heading = unit(soften(heading, 4))
    run, rise = dot(offsets, heading[:, None]), offsets[..., 1]
    sine = np.minimum(level - joint[:, 1], 0)[:, None] / np.maximum(np.hypot(run, rise), 1e-30)
    needed = np.arcsin(np.maximum(sine, -1)) - np.arctan2(rise, run)
    return np.cross(heading, UP), np.where(sine > -1, needed, -np.pi).max(1)
