"""What the characters have in common: eyes, and the hunters' hands and boots."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .fields import Array, Lump, below, beyond, both, egg, melt, mix, sausage, unit, vec
from .parts import Finish, Part, ball, lathe
from .sculpting import paint, sculpt
from .skeleton import Bone, Skeleton, chain
from .weighting import by_flesh, rigid, stand_firm

WHITE = Finish("White", "fffaf0", 0.3)
PUPIL = Finish("Pupil", "17121c", 0.25)
MOUTH = Finish("Mouth", "6b1626")
FINGERS = ("index", "middle", "ring")
FORWARD = vec((0, -1, 0))


def with_right_parts(parts: list[Part]) -> list[Part]:
    flip = vec((-1, 1, 1))
    return parts + [
        Part(
            part.points * flip,
            part.triangles[:, ::-1],
            part.finishes,
            {bone.replace(".L", ".R"): weights for bone, weights in part.weights.items()},
            None if part.blink is None else part.blink * flip,
        )
        for part in parts
    ]


def left_eye(
    skeleton: Skeleton, radius: float, iris: Finish, lid: Finish, droop: int
) -> list[Part]:
    """An eyeball and its lids. The upper lid hangs `droop` degrees down from the top."""
    centre, gaze = skeleton["eye.L"].head, skeleton["eye.L"].direction

    def arc(size: float, degrees: ArrayLike) -> list[tuple[float, float]]:
        return [(size * np.cos(angle), size * np.sin(angle)) for angle in np.radians(degrees)]

    def shell(axis: ArrayLike, reach: float) -> Part:
        profile = arc(radius * 1.1, np.linspace(0, reach, 5))
        return lathe(centre, axis, [*profile, (profile[-1][0], 0)], lid, 12)

    rings = arc(radius, (0, 19, 29, 50, 75, 105, 140, 180))
    eyeball = lathe(centre, gaze, rings, [PUPIL, iris, *[WHITE] * 5], 14)
    glint = ball(centre + unit(gaze + vec((0.17, 0, 0.2))) * radius * 0.97, radius * 0.1, WHITE, 6)
    upper = replace(shell((0, 0.25, 1), droop + 14), blink=shell((0, 0, 1), 104).points)
    lower = replace(shell((0, 0.4, -1), 55), blink=shell((0, 0, -1), 80).points)
    return rigid("eye.L", eyeball, glint) + rigid("head", upper, lower)


def hand_axes(hand: Bone) -> Array:
    """Rows: along the fingers, toward the thumb, and out of the palm."""
    palm = unit(np.cross(hand.direction, FORWARD))
    return vec([hand.direction, FORWARD, palm if palm[2] < 0 else -palm])


def in_hand(hand: Bone, points: ArrayLike) -> Array:
    """Places points that are given along `hand_axes`, in lengths of the hand bone."""
    return hand.head + vec(points) @ hand_axes(hand) * np.linalg.norm(hand.tail - hand.head)


def left_arm_bones(shoulder: ArrayLike, droop: float, lengths: ArrayLike) -> Skeleton:
    """An arm `droop` degrees below level, from the lengths of upper arm, forearm and palm."""
    direction = vec((np.cos(np.radians(droop)), 0, -np.sin(np.radians(droop))))
    elbow, wrist, knuckles = vec(shoulder) + np.cumsum(vec(lengths))[:, None] * direction
    collar = vec(shoulder) * (0.25, 1, 1)
    names = ["shoulder.L", "upper_arm.L", "forearm.L", "hand.L"]
    bones = chain("chest", names, [collar, vec(shoulder), elbow - FORWARD * 0.012, wrist, knuckles])
    digits = {"thumb": [(0.2, 0.22, 0.08), (0.4, 0.55, 0.16), (0.56, 0.8, 0.2), (0.72, 0.98, 0.22)]}
    for finger, fan, length in zip(FINGERS, (1, 0, -1), (0.28, 0.31, 0.26), strict=True):
        digits[finger] = [(0.95 + length * i, fan * (0.35 + 0.06 * i), 0) for i in range(4)]
    for digit, joints in digits.items():
        names = [f"{digit}.0{number}.L" for number in (1, 2, 3)]
        bones |= chain("hand.L", names, in_hand(bones["hand.L"], joints))
    return bones


def flesh(skeleton: Skeleton, bone: str, start: float, end: float, fillet: float = 0.004) -> Lump:
    """A sausage from one end of a bone to the other, with these radii."""
    return Lump(bone, sausage(skeleton[bone].head, skeleton[bone].tail, start, end), fillet)


def left_hand(skeleton: Skeleton, forearm: str, finish: Finish) -> Part:
    hand = skeleton["hand.L"]
    size = float(np.linalg.norm(hand.tail - hand.head))
    palm = egg(in_hand(hand, (0.55, 0, 0)), vec((0.58, 0.54, 0.29)) * size, hand_axes(hand))
    wrist = sausage(in_hand(hand, (-0.35, 0, 0)), hand.head, size * 0.33, size * 0.31)
    lumps = [Lump("hand.L", palm), Lump(forearm, wrist, size * 0.2)]
    for digit in ("thumb", *FINGERS):
        for number in (1, 2, 3):
            fillet = size * (0.1 if number == 1 else 0.01)
            lumps.append(flesh(skeleton, f"{digit}.0{number}.L", size * 0.17, size * 0.165, fillet))
    bounds = (hand.tail - size * 1.9, hand.tail + size * 1.9)
    dense = sculpt(melt(lumps), bounds, size * 0.06, finish, vertices=330)
    return by_flesh(dense, lumps, size * 0.04, smoothing=0)


def left_boot(skeleton: Skeleton, girth: float, top: float, leather: Finish, sole: Finish) -> Part:
    """A boot with a bulbous toe. Its shaft has the radius `girth` and ends at the height `top`."""
    shin, toe = skeleton["shin.L"], skeleton["toe.L"]
    ankle = shin.tail
    rim = mix(ankle, shin.head, (top - ankle[2]) / (shin.head[2] - ankle[2]))
    heel = vec((ankle[0], ankle[1], girth * 0.5))
    cap = mix(toe.head, toe.tail, 0.3) * (1, 1, 0) + (0, 0, girth * 0.62)
    lumps = [
        Lump("foot.L", sausage(heel, toe.head * (1, 1, 0) + (0, 0.03, heel[2]), girth, girth)),
        Lump("toe.L", egg(cap, vec((1.22, 1.35, 1.12)) * girth), 0.02),
        Lump("shin.L", sausage(ankle + vec((0, 0, 0.03)), rim, girth * 0.9, girth), 0.03),
    ]
    solid = both(melt(lumps), beyond((0, 0, 0), (0, 0, 1)), below(top))
    bounds = ((ankle[0] - 0.2, -0.4, -0.02), (ankle[0] + 0.2, 0.2, top + 0.02))
    boot = by_flesh(sculpt(solid, bounds, 0.01, leather, vertices=210), lumps, 0.01, smoothing=0)
    boot = paint(boot, solid, [(below(0.026), sole)])
    return stand_firm(boot, skeleton, ["thigh.L", "shin.L", "foot.L", "toe.L"])


def cuff(centre: ArrayLike, axis: ArrayLike, radius: float, length: float, finish: Finish) -> Part:
    shape = ((-0.45, 0), (-0.5, 0.82), (-0.28, 1), (0.28, 1.04), (0.5, 0.86), (0.45, 0))
    return lathe(centre, axis, [(h * length, r * radius) for h, r in shape], finish, 12)
