"""The brute: barrel chest, short legs, long arms, a horned helmet and a club."""

import numpy as np

from . import hunting_clips
from .anatomy import (
    FORWARD,
    MOUTH,
    WHITE,
    cuff,
    flesh,
    in_hand,
    left_arm_bones,
    left_boot,
    left_eye,
    left_hand,
    with_right_parts,
)
from .character import Character, Prop
from .fields import Lump, below, beyond, both, egg, melt, mirrored, mix, surface_at, vec
from .parts import Finish, Part, ball, circle, lathe, strap, tube
from .sculpting import Coat, paint, sculpt
from .skeleton import SIDES, Bone, Skeleton, chain, with_right_side
from .weighting import along, by_flesh, rigid, worn_on

SKIN = Finish("Skin", "d9925f", 0.55)
NOSE = Finish("Nose", "d96450", 0.4)
HAIR = Finish("Hair", "f7c440")
IRIS = Finish("Iris", "3f9a55", 0.3)
TUNIC = Finish("Tunic", "1c9c9a", 0.9)
TROUSERS = Finish("Trousers", "a8402c", 0.9)
LEATHER = Finish("Leather", "5a3620", 0.55)
WOOD = Finish("Wood", "a56b36")
IVORY = Finish("Ivory", "f5e9cf", 0.6)
STEEL = Finish("Steel", "93a1b3", 0.3)

MIXAMO_NAMES = {
    "chest": "Spine2",
    "spine.01": "Spine1",
    "upper_arm": "Arm",
    "forearm": "ForeArm",
    "thigh": "UpLeg",
    "shin": "Leg",
    "toe": "ToeBase",
    "beard.01": "Beard1",
    "beard.02": "Beard2",
}


def make() -> Character:
    skeleton = _skeleton()
    return Character(
        name="Brute",
        skeleton=skeleton,
        parts=_body(skeleton) + _head(skeleton) + _extremities(skeleton),
        clips=hunting_clips.clips(hunting_clips.CLUBBER),
        floppy={"beard.01": 10, "beard.02": 30},
        prop=_club(skeleton["hand.R"]),
        spell=_mixamo_name,
    )


def _mixamo_name(bone: str) -> str:
    side = {".L": "Left", ".R": "Right"}.get(bone[-2:], "")
    stem = bone[:-2] if side else bone
    if side and ".0" in stem:
        return f"mixamorig:{side}Hand{stem.replace('.0', '').title()}"
    return f"mixamorig:{side}{MIXAMO_NAMES.get(stem, stem.title())}"


def _skeleton() -> Skeleton:
    spine = [(0, 0.53), (0, 0.68), (0, 0.88), (0, 1.1), (-0.04, 1.36), (-0.1, 1.45), (-0.1, 1.75)]
    names = ["hips", "spine", "spine.01", "chest", "neck", "head"]
    bones = chain(None, names, [(0, y, z) for y, z in spine])
    bones |= left_arm_bones((0.4, 0.02, 1.25), 0, (0.34, 0.35, 0.16))
    leg = [(0, 0.51), (-0.03, 0.32), (0.01, 0.125), (-0.11, 0.025), (-0.24, 0.025)]
    names = ["thigh.L", "shin.L", "foot.L", "toe.L"]
    bones |= chain("hips", names, [(0.16, y, z) for y, z in leg])
    bones |= chain("head", ["jaw"], [(0, -0.12, 1.49), (0, -0.3, 1.4)])
    beard = [(0, -0.33, 1.37), (0, -0.39, 1.24), (0, -0.41, 1.08)]
    bones |= chain("jaw", ["beard.01", "beard.02"], beard)
    bones |= chain("head", ["eye.L"], [(0.054, -0.258, 1.6), (0.054, -0.32, 1.6)])
    bones |= chain("head", ["brow.L"], [(0.015, -0.3, 1.645), (0.12, -0.27, 1.66)])
    return with_right_side(bones)


def _body(skeleton: Skeleton) -> list[Part]:
    trunk = [
        Lump("hips", egg((0, 0.015, 0.56), (0.24, 0.19, 0.13))),
        Lump("spine", egg((0, -0.03, 0.75), (0.29, 0.265, 0.23)), 0.06),
        Lump("spine.01", egg((0, -0.025, 0.96), (0.345, 0.31, 0.3)), 0.04),
        Lump("chest", egg((0, 0.01, 1.18), (0.38, 0.3, 0.25)), 0.04),
    ]
    lumps = [*trunk, flesh(skeleton, "neck", 0.14, 0.11, 0.06)]
    for side, _ in SIDES:
        lumps += [
            flesh(skeleton, f"shoulder{side}", 0.14, 0.135, 0.04),
            flesh(skeleton, f"upper_arm{side}", 0.145, 0.1, 0.02),
            flesh(skeleton, f"forearm{side}", 0.098, 0.06),
            flesh(skeleton, f"thigh{side}", 0.115, 0.088, 0.03),
            flesh(skeleton, f"shin{side}", 0.088, 0.05),
        ]
        fore = skeleton[f"forearm{side}"]
        bulge = egg(mix(fore.head, fore.tail, 0.5), (0.17, 0.122, 0.118))
        lumps.append(Lump(f"forearm{side}", bulge, 0.02))
    solid, torso = both(melt(lumps), beyond((0, 0, 0.16), (0, 0, 1))), melt(trunk)
    body = sculpt(solid, ((-1.25, -0.4, 0.1), (1.25, 0.4, 1.62)), 0.057, TUNIC)
    coats: list[Coat] = [
        (below(0.66), TROUSERS),
        (mirrored(beyond((0.355, 0, 1.2), (1, 0, 0.3))), SKIN),
        (egg((0, -0.14, 1.45), (0.2, 0.28, 0.26)), SKIN),
        # An arm band is thinner than a triangle, so each of its edges needs a coat.
        (mirrored(beyond((0.575, 0, 0), (1, 0, 0))), TROUSERS),
        (mirrored(beyond((0.63, 0, 0), (1, 0, 0))), SKIN),
    ]
    body = paint(by_flesh(body, lumps, 0.012, smoothing=3), solid, coats)

    front = surface_at(torso, (0, 0, 0.68), FORWARD)
    boss = [(0, 0), (0, 0.1), (0.035, 0.1), (0.04, 0.07), (0.055, 0.045), (0.062, 0)]
    trimmings = [
        strap(torso, (0, 0, 0.68), (0, 0, 1), 0.11, 0.016, LEATHER),
        lathe(front, (0, -1, -0.3), boss, [STEEL] * 3 + [HAIR] * 2),
    ]
    # A fur mantle: tufts that lie outward from the neck, all round but under the beard.
    for ray in circle(FORWARD, vec((1, 0, 0)), 14)[2:-1]:
        path = [surface_at(solid, (0, 0, 1.2), ray * out + (0, 0, 1)) for out in (0.45, 1.0, 1.7)]
        lifted = vec(path) + np.outer((0.01, 0.025, 0.03), ray + vec((0, 0, 0.6)))
        trimmings.append(tube(lifted, (0.06, 0.068, 0.014), IVORY, sides=6))
    return [body, *worn_on(body, *trimmings)]


def _extremities(skeleton: Skeleton) -> list[Part]:
    fore, shin = skeleton["forearm.L"], skeleton["shin.L"]
    centre = fore.tail - fore.direction * 0.035
    bracer = [cuff(centre, -fore.direction, 0.105, 0.11, LEATHER)]
    for ray in circle(FORWARD, vec((0, 0, 1)), 6):
        bracer.append(ball(centre + ray * 0.102, 0.02, STEEL, 5))
    fur = cuff(mix(shin.head, shin.tail, 0.55), -shin.direction, 0.118, 0.075, IVORY)
    return with_right_parts(
        [
            left_hand(skeleton, "forearm.L", SKIN),
            left_boot(skeleton, 0.088, 0.21, LEATHER, WOOD),
            *rigid("forearm.L", *bracer),
            *rigid("shin.L", fur),
        ]
    )


def _head(skeleton: Skeleton) -> list[Part]:
    lumps = [
        Lump("head", egg((0, -0.13, 1.57), (0.145, 0.15, 0.16))),
        Lump("jaw", egg((0, -0.19, 1.44), (0.185, 0.17, 0.115)), 0.03),
        Lump("head", mirrored(egg((0.16, -0.11, 1.57), (0.034, 0.022, 0.042))), 0.012),
    ]
    solid = melt(lumps)
    skull = sculpt(solid, ((-0.22, -0.4, 1.3), (0.22, 0.05, 1.76)), 0.011, SKIN, vertices=400)
    coats: list[Coat] = [
        (beyond((0, -0.3, 1.5), (0, 0.2, -1)), HAIR),
        (beyond((0, -0.07, 1.6), (0, 1, 0)), HAIR),
        (egg((0, -0.35, 1.465), (0.095, 0.07, 0.03)), MOUTH),
    ]
    skull = paint(by_flesh(skull, lumps, 0.015, smoothing=1), solid, coats)
    plait = [(0, -0.28, 1.39), (0, -0.36, 1.3), (0, -0.39, 1.225), (0, -0.395, 1.19)]
    plait += [(0, -0.405, 1.14), (0, -0.42, 1.06)]
    radii = (0.085, 0.066, 0.034, 0.034, 0.046, 0.006)
    beard = tube(plait, radii, [HAIR, HAIR, TROUSERS, HAIR, HAIR], sides=10, width=1.35)

    brow = [(0.016, -0.305, 1.638), (0.065, -0.3, 1.655), (0.13, -0.255, 1.662)]
    horn = [(0.12, -0.1, 1.72), (0.22, -0.1, 1.735), (0.29, -0.12, 1.81), (0.275, -0.14, 1.92)]
    tusk = [(0.062, -0.345, 1.445), (0.068, -0.357, 1.475), (0.072, -0.355, 1.505)]
    left = [
        *left_eye(skeleton, 0.042, IRIS, SKIN, droop=55),
        *rigid("brow.L", tube(brow, (0.017, 0.023, 0.012), HAIR, sides=6)),
        *rigid("head", tube(horn, (0.05, 0.047, 0.032, 0.005), IVORY)),
        *rigid("jaw", tube(tusk, (0.018, 0.016, 0.006), WHITE, sides=6, steps=1)),
        *rigid("jaw", ball((0.019, -0.355, 1.453), (0.018, 0.009, 0.016), WHITE, 6)),
    ]
    dome = [(0, 0), (0, 0.158), (0.038, 0.16), (0.042, 0.146), (0.09, 0.125), (0.13, 0.08)]
    dome += [(0.148, 0.025), (0.2, 0)]
    helmet = lathe((0, -0.115, 1.655), (0, 0.22, 1), dome, [LEATHER] * 3 + [STEEL] * 4, 16)
    nose = ball((0, -0.325, 1.54), (0.062, 0.058, 0.046), NOSE, 14)
    return [
        skull,
        along(beard, skeleton, ["jaw", "beard.01", "beard.02"]),
        *with_right_parts(left),
        *rigid("head", helmet, nose),
    ]


def _club(hand: Bone) -> Prop:
    grip = in_hand(hand, (0.85, 0, 0.38))
    shape = [(-0.17, 0), (-0.16, 0.05), (-0.12, 0.05), (-0.1, 0.035), (0.14, 0.038), (0.3, 0.062)]
    shape += [(0.48, 0.11), (0.62, 0.135), (0.71, 0.115), (0.76, 0.06), (0.77, 0)]
    parts = [lathe(grip, FORWARD, shape, [LEATHER] * 4 + [WOOD] * 6)]
    for index, ray in enumerate(circle(vec((1, 0, 0)), vec((0, 0, 1)), 10)):
        distance, radius = shape[6 + index % 2]
        base = grip + FORWARD * distance + ray * radius
        parts.append(lathe(base, ray, [(-0.02, 0), (-0.015, 0.034), (0.065, 0)], STEEL, 6))
    return Prop("Club", "hand.R", parts)
