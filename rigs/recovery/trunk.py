"""Turns a move's keys into the motion of pelvis, spine, head and tail."""

from collections.abc import Mapping
from dataclasses import fields

import numpy as np

from ..transforms import FORWARD, LEFT, UP, Floats
from .body import Body
from .curves import cover, ramp, through
from .moves import Key, Move
from .posing import about, bend, between, shift, turn, turned

Channels = Mapping[str, Floats]

_SIDED = ("aside", "roll", "yaw", "lean", "twist", "look", "wag")
_TILTS = np.linspace(-30, 50, 33)  # degrees that the head's end may be raised by
_MOST_NECK_TILT = 28


def pose_trunk(
    body: Body, move: Move, idle: Floats, side: float, times: Floats
) -> tuple[Floats, Floats]:
    """Poses with the trunk in place and the limbs still to do, and how limp each is."""
    keyed = {
        field.name: np.array([getattr(key, field.name) for key in move.keys], dtype=float)
        for field in fields(Key)
    }
    for name in _SIDED:
        keyed[name] *= side
    keyed["look"] *= body.suppleness
    keyed["nod"] *= np.where(keyed["nod"] > 0, body.suppleness, 1)
    for name in ("curl", "lean", "twist"):
        keyed[name] *= (1 + body.suppleness) / 2
    keyed["pitch"] += keyed["lie"] * body.level
    unposed = _unposed(body, idle, keyed["time"])
    keyed["tilt"] = _tilts(body, unposed, keyed, idle)
    keyed["y"] = np.maximum(
        keyed["height"] * body.pelvis(idle)[1], _resting(body, _bent(body, unposed, keyed))
    )
    keyed["y"][-1] = body.pelvis(idle)[1]
    keyed["grounded"] = (keyed["height"] == 0).astype(float)
    now = {name: through(keyed["time"], values, times) for name, values in keyed.items()}

    poses = _bent(body, _unposed(body, idle, times), now)
    resting = _resting(body, poses)
    lift = np.maximum(resting - now["y"], 0) * ramp(times, 1, 0.85)
    y = np.where(now["grounded"] == 1, resting, now["y"] + cover(lift))
    travel = np.stack([now["aside"], 0 * times, now["ahead"]], -1) * body.stride
    travel[:, 0] += _rolled(now["roll"], resting) * (not body.rises_like_us)
    wanted = (
        body.pelvis(idle) + travel + _over_feet(body, move, idle) * ramp(times, 1, 0.6)[:, None]
    )
    wanted[:, 1] = y
    shift(body.skeleton, poses, body.hips, wanted - body.pelvis(poses))
    return poses, now["limp"]


def _unposed(body: Body, idle: Floats, times: Floats) -> Floats:
    """The reference pose, which is straight and open-handed, passing into the idle's."""
    skeleton = body.skeleton
    carriers = [part.carrier for part in body.character.skin.parts if part.is_attached]
    gripping = [
        child
        for link in body.limbs
        if link.end >= 0 and skeleton.subtrees[link.end, skeleton.indices(carriers)].any()
        for child in skeleton.children(link.end)
    ]
    skinned = skeleton.subtrees[:, body.outline.bones].any(1)
    skinned[[link.last for link in body.limbs]] = True
    as_idle = ~skeleton.subtrees[body.hips] | ~skinned | body.below(gripping)
    amount = np.where(as_idle, 1, ramp(times, 0.55, 0.95)[:, None])
    return between(skeleton, body.character.reference, idle, amount)


def _bent(body: Body, unposed: Floats, now: Channels) -> Floats:
    skeleton, poses = body.skeleton, unposed.copy()
    # Raising the head's end is a backward pitch for a body on its belly, and forward on its back.
    tilt = now["tilt"] * (1 if now["pitch"].min() < -45 else -1)
    # A beast keeps its head and tail level as its trunk tips.
    tipped = 0.8 * now["lie"] * body.level
    craning = _MOST_NECK_TILT * body.suppleness
    nod = now["nod"] - tipped + body.rises_like_us * np.clip(tilt, -craning, craning)
    length = turned(about(LEFT, -body.level), FORWARD)

    def angles(*pairs: tuple[Floats, Floats]) -> Floats:
        return np.radians(sum(degrees[:, None] * axis for degrees, axis in pairs))

    bend(skeleton, poses, body.neck, angles((now["look"], UP)))
    bend(skeleton, poses, body.neck, angles((nod, LEFT)))
    bend(skeleton, poses, body.tail, angles((now["wag"], UP)))
    bend(skeleton, poses, body.tail[:3], angles((-tipped, LEFT)))
    spine = angles((now["curl"], LEFT), (now["lean"], body.belly), (now["twist"], length))
    bend(skeleton, poses, body.spine, spine)
    pitch = now["pitch"] + (0 if len(body.spine) else now["curl"] / 2)
    turns = about(LEFT, tilt) @ about(UP, now["yaw"]) @ about(FORWARD, now["roll"])
    turn(skeleton, poses, body.hips, turns @ about(LEFT, pitch), body.pelvis(poses))
    return poses


def _resting(body: Body, poses: Floats) -> Floats:
    """The height of the pelvis at which the trunk touches the floor."""
    return body.pelvis(poses)[:, 1] - body.outline.lowest(poses, body.trunk_rows)


def _tilts(body: Body, unposed: Floats, keyed: Channels, idle: Floats) -> Floats:
    """For each key, the tilt that suits these proportions: a big head, short arms, a paunch."""
    keys, count = len(unposed), len(_TILTS)
    trials = {name: np.repeat(values, count) for name, values in keyed.items()}
    poses = _bent(body, np.repeat(unposed, count, 0), trials | {"tilt": np.tile(_TILTS, keys)})
    resting = _resting(body, poses).reshape(keys, count)
    wanted = (keyed["height"] * body.pelvis(idle)[1])[:, None]
    y = np.maximum(wanted, resting)
    seat = body.pelvis(poses)[:, 1] - body.outline.lowest(poses, body.seat_rows)
    hoisted = y - np.maximum(wanted, seat.reshape(keys, count))
    above_pelvis = poses[:, :, 1, 3] - body.pelvis(poses)[:, 1:2]
    centre = body.outline.points(poses, body.trunk_rows)[..., 1].mean(-1) - body.pelvis(poses)[:, 1]
    lying = y + centre.reshape(keys, count) + 0.001 * body.stride * np.abs(_TILTS)
    as_keyed = 3 * hoisted + 0.004 * body.stride * np.abs(_TILTS) + np.where(_TILTS < 0, np.inf, 0)
    props = [link for link in body.limbs if link.limb.kind == _forelimb(body)]
    shoulders = keyed["shoulders"][:, None]
    propped = as_keyed
    if props:
        height = y + above_pelvis[:, [link.upper for link in props]].mean(1).reshape(keys, count)
        extent = props[0].root(idle)[1] if props[0] in body.legs else props[0].length * 1.05
        propped = (
            3 * hoisted + np.abs(height - shoulders * extent) + 0.002 * body.stride * np.abs(_TILTS)
        )
    costs = np.where(np.isnan(shoulders), as_keyed, np.where(shoulders == 0, lying, propped))
    return np.where(keyed["height"] > 0.9, 0, _TILTS[costs.argmin(1)])


def _forelimb(body: Body) -> str:
    return "arm" if body.rises_like_us else "front_leg"


def _rolled(roll: Floats, radius: Floats) -> Floats:
    """How far to the left of its final place a body is that rolls there without slipping."""
    steps = np.diff(np.radians(roll)) * radius[1:]
    return np.append(np.cumsum(steps[::-1])[::-1], 0)


def _over_feet(body: Body, move: Move, idle: Floats) -> Floats:
    """The way from the idle's pelvis to the foot that the body rises over, which a stance moves."""
    if not body.rises_like_us:
        return np.zeros(3)
    feet = sorted((link.tip(idle) - body.pelvis(idle) for link in body.legs), key=lambda at: at[2])
    stagger = np.clip((feet[1] - feet[0])[2] / (0.3 * body.stride), 0, 1)
    over = feet[1] if move.keys[0].pitch > 0 else 0.7 * feet[0] + 0.3 * feet[1]
    return over * (0.6 * stagger, 0, 1)
