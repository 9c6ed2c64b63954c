"""The monster: four stumpy legs, spots, horns, an underbite and a spiked tail."""

import numpy as np

from . import monster_clips
from .anatomy import MOUTH, WHITE, flesh, left_eye, with_right_parts
from .character import Character
from .fields import (
    Array,
    Field,
    Lump,
    beyond,
    both,
    egg,
    either,
    melt,
    mirrored,
    mix,
    surface_at,
    unit,
    vec,
)
from .monster_clips import LEGS, TAIL, leg_bones
from .parts import Finish, Part, ball, lathe, tube
from .sculpting import Coat, paint, sculpt
from .skeleton import SIDES, Skeleton, chain, with_right_side
from .weighting import along, by_flesh, rigid, stand_firm, worn_on

HIDE = Finish("Hide", "8250d0", 0.55)
SPOTS = Finish("Spots", "4fd6c0", 0.55)
BELLY = Finish("Belly", "f8d9a0", 0.6)
SHADE = Finish("Shade", "3d2273", 0.6)
HORN = Finish("Horn", "f7ebcd", 0.45)
SPIKES = Finish("Spikes", "ff8a2a", 0.5)
IRIS = Finish("Iris", "ffb400", 0.3)
TONGUE = Finish("Tongue", "f4688a", 0.35)

# Each spot's ray from the spine, as (y, degrees from straight up), and its radius.
SPOT_PLACES = (
    (-0.38, 48, 0.13),
    (-0.1, 30, 0.1),
    (0.02, 68, 0.14),
    (0.28, 36, 0.12),
    (0.55, 66, 0.12),
    (0.8, 30, 0.08),
    (-0.36, 92, 0.09),
)


def make() -> Character:
    skeleton = _skeleton()
    floppy = dict.fromkeys(("ear.01.L", "ear.01.R", "ear.02.L", "ear.02.R", "tongue.02"), 35.0)
    return Character(
        name="Monster",
        skeleton=skeleton,
        parts=_body(skeleton) + _jaw(skeleton) + _face(skeleton) + _claws(skeleton),
        clips=monster_clips.clips(),
        floppy=floppy | dict.fromkeys(TAIL[2:], 14.0) | {"belly": 8},
        spell=lambda bone: bone.title().replace("_", "").replace(".0", "").replace(".", "_"),
    )


def _skeleton() -> Skeleton:
    def centred(*joints: tuple[float, float]) -> list[tuple[float, float, float]]:
        return [(0, y, z) for y, z in joints]

    bones = chain(None, ["root"], centred((0, 0), (0.4, 0)))
    spine = centred(
        (0.6, 0.85), (0.25, 0.92), (-0.1, 0.98), (-0.5, 1.05), (-0.75, 1.15), (-1.35, 1.15)
    )
    bones |= chain("root", ["hips", "spine", "chest", "neck", "head"], spine)
    bones |= chain("spine", ["belly"], centred((0.08, 0.88), (0.08, 0.45)))
    tail = [(0.78, 0.86), (1.0, 0.82), (1.2, 0.81), (1.39, 0.85), (1.56, 0.93), (1.7, 1.05)]
    bones |= chain("hips", TAIL, centred(*tail, (1.8, 1.2)))
    bones |= chain("head", ["jaw"], centred((-0.75, 0.95), (-1.4, 0.87)))
    tongue = centred((-0.95, 0.93), (-1.2, 0.955), (-1.42, 0.96))
    bones |= chain("jaw", ["tongue.01", "tongue.02"], tongue)
    bones |= chain("head", ["eye.L"], [(0.165, -1.1, 1.41), (0.185, -1.3, 1.41)])
    bones |= chain("head", ["brow.L"], [(0.04, -1.18, 1.52), (0.3, -1.08, 1.58)])
    bones |= chain("head", ["horn.L"], [(0.27, -0.82, 1.42), (0.58, -0.95, 1.85)])
    ear = [(0.35, -0.74, 1.25), (0.52, -0.7, 1.25), (0.7, -0.68, 1.15)]
    bones |= chain("head", ["ear.01.L", "ear.02.L"], ear)
    bones |= chain("chest", ["shoulder.L"], [(0.12, -0.35, 1.05), (0.37, -0.35, 0.84)])
    front = [(-0.35, 0.84), (-0.24, 0.5), (-0.36, 0.17), (-0.46, 0.04), (-0.6, 0.04)]
    bones |= chain("shoulder.L", leg_bones("front", ".L"), [(0.37, y, z) for y, z in front])
    hind = [(0.58, 0.78), (0.45, 0.46), (0.62, 0.17), (0.52, 0.04), (0.38, 0.04)]
    bones |= chain("hips", leg_bones("hind", ".L"), [(0.32, y, z) for y, z in hind])
    return with_right_side(bones)


def _lumps(skeleton: Skeleton) -> list[Lump]:
    lumps = [
        Lump("hips", egg((0, 0.55, 0.85), (0.34, 0.36, 0.32))),
        Lump("spine", egg((0, 0.15, 0.92), (0.41, 0.4, 0.39)), 0.1),
        Lump("belly", egg((0, 0.05, 0.72), (0.33, 0.48, 0.29)), 0.08),
        Lump("chest", egg((0, -0.25, 0.98), (0.43, 0.4, 0.44)), 0.1),
        flesh(skeleton, "neck", 0.3, 0.28, 0.06),
        Lump("head", egg((0, -0.88, 1.22), (0.39, 0.33, 0.29)), 0.05),
        Lump("head", egg((0, -1.15, 1.135), (0.37, 0.29, 0.155)), 0.08),
        Lump("head", mirrored(egg((0.12, -1.33, 1.24), (0.085, 0.085, 0.07))), 0.04),
    ]
    girths = (0.22, 0.17, 0.135, 0.11, 0.09, 0.075, 0.07)
    for index, bone in enumerate(TAIL):
        fillet = 0.004 if index else 0.08
        lumps.append(flesh(skeleton, bone, girths[index], girths[index + 1], fillet))
    for side, _ in SIDES:
        lumps.append(flesh(skeleton, f"shoulder{side}", 0.2, 0.2, 0.05))
        for end in ("front", "hind"):
            upper, lower, foot, toe = leg_bones(end, side)
            heel, ball_of_foot = skeleton[foot].head, skeleton[toe].head
            lumps += [
                flesh(skeleton, upper, 0.21, 0.145, 0.05),
                flesh(skeleton, lower, 0.145, 0.125),
                Lump(foot, egg((*heel[:2], 0.07), (0.16, 0.16, 0.14)), 0.04),
                Lump(toe, egg(ball_of_foot + vec((0, -0.02, 0.02)), (0.17, 0.13, 0.11)), 0.03),
            ]
    return lumps


def _body(skeleton: Skeleton) -> list[Part]:
    lumps = _lumps(skeleton)
    solid = both(melt(lumps), beyond((0, 0, 0), (0, 0, 1)))
    body = sculpt(solid, ((-0.7, -1.55, -0.05), (0.7, 1.95, 1.6)), 0.066, HIDE)
    body = by_flesh(body, lumps, 0.016, smoothing=3)
    spots = []
    for y, angle, radius in SPOT_PLACES:
        ray = (np.sin(np.radians(angle)), 0, np.cos(np.radians(angle)))
        spots.append(egg(surface_at(solid, (0, y, 0.92), ray), (radius,) * 3))
    coats: list[Coat] = [
        (egg((0, -0.18, 0.56), (0.23, 0.72, 0.42)), BELLY),
        (mirrored(either(*spots)), SPOTS),
        (egg((0, -1.1, 0.96), (0.29, 0.28, 0.075)), MOUTH),
    ]
    body = paint(body, solid, coats)
    for end, side in LEGS:
        body = stand_firm(body, skeleton, leg_bones(end, side))
    return [body, *worn_on(body, *_spikes(skeleton, solid))]


def _spikes(skeleton: Skeleton, solid: Field) -> list[Part]:
    spikes = []
    for y, size in zip(np.linspace(-0.8, 1.4, 10), (5, 7, 9, 10, 9, 8, 7, 6, 5, 4), strict=True):
        base = surface_at(solid, (0, y, 1.1 if y < -0.3 else 0.86), (0, 0, 1))
        path = base + vec([(0, 0, -0.004), (0, 0.002, 0.01), (0, 0.009, 0.023)]) * size
        spikes.append(tube(path, (0.012 * size, 0.008 * size, 0.008), SPIKES, width=0.55))
    tip = skeleton[TAIL[-1]]
    spikes.append(ball(tip.tail, 0.14, SPIKES, 12))
    for ray in ((1, 0, 0), (-1, 0, 0), (0, 0.55, 0.83), (0, 0.83, -0.55), (0, -0.83, 0.55)):
        spikes.append(lathe(tip.tail, ray, [(0.1, 0), (0.12, 0.055), (0.26, 0)], HORN, 8))
    return spikes


def _jaw(skeleton: Skeleton) -> list[Part]:
    bowl = egg((0, -1.1, 0.92), (0.41, 0.42, 0.21))
    hollow = egg((0, -1.12, 1.08), (0.44, 0.46, 0.16))

    def solid(points: Array) -> Array:
        return np.logaddexp(bowl(points) * 45, -hollow(points) * 45) / 45

    jaw = sculpt(solid, ((-0.45, -1.6, 0.65), (0.45, -0.6, 1.15)), 0.02, HIDE, vertices=330)
    coats: list[Coat] = [
        (beyond((0, 0, 0.84), (0, 0, -1)), BELLY),
        (egg((0, -1.12, 0.97), (0.32, 0.32, 0.1)), MOUTH),
    ]
    teeth = []
    for angle, size in ((11, 0.09), (36, 0.24), (60, 0.11), (80, 0.09)):
        outward = vec((np.sin(np.radians(angle)), -np.cos(np.radians(angle)), 0))
        base = vec((0, -1.11, 0.94)) + outward * 0.345
        lean = [(0, 0), (0.03, 0.6 * size + 0.02), (0.025, size + 0.03)]
        path = [base + outward * out + (0, 0, up) for out, up in lean]
        teeth.append(tube(path, (0.028 + size * 0.13, 0.02 + size * 0.09, 0.007), WHITE, sides=7))
    path = [(0, -0.95, 0.92), (0, -1.15, 0.94), (0, -1.3, 0.955), (0, -1.39, 0.965)]
    tongue = tube(path, (0.035, 0.042, 0.038, 0.024), TONGUE, width=3.4)
    return [
        *rigid("jaw", paint(jaw, solid, coats)),
        *with_right_parts(rigid("jaw", *teeth)),
        along(tongue, skeleton, ["tongue.01", "tongue.02"], 0.03),
    ]


def _face(skeleton: Skeleton) -> list[Part]:
    curve = [(0.24, -0.82, 1.38), (0.42, -0.82, 1.48), (0.56, -0.86, 1.62), (0.58, -0.94, 1.78)]
    curve.append((0.5, -1.02, 1.9))
    horn = tube(curve, (0.115, 0.1, 0.075, 0.045, 0.008), [HORN, HORN, HORN, SPIKES], sides=10)
    brow = [(0.045, -1.19, 1.515), (0.16, -1.17, 1.565), (0.31, -1.08, 1.57)]
    first, second = skeleton["ear.01.L"], skeleton["ear.02.L"]
    outline = [first.head, first.tail, mix(second.head, second.tail, 0.55), second.tail]
    ear = tube(outline, (0.04, 0.085, 0.065, 0.012), [HIDE, HIDE, SHADE])
    nostril = vec((0.12, -1.33, 1.24)) + unit((0.25, -1, 0.55)) * 0.062
    fangs = [
        lathe((x, y, 1.04), (0, -0.1, -1), [(-0.03, 0), (0, 0.042), (0.06, 0.03), (0.13, 0)], WHITE)
        for x, y in ((0.1, -1.33), (0.25, -1.21))
    ]
    return with_right_parts(
        [
            *rigid("head", *fangs),
            *left_eye(skeleton, 0.125, IRIS, HIDE, droop=52),
            *rigid("horn.L", horn),
            *rigid("brow.L", tube(brow, (0.032, 0.046, 0.02), SHADE)),
            *rigid("head", ball(nostril, (0.04, 0.03, 0.034), SHADE, 8)),
            along(ear, skeleton, ["ear.01.L", "ear.02.L"], 0.03),
        ]
    )


def _claws(skeleton: Skeleton) -> list[Part]:
    claws = []
    for toe in ("front_toe.L", "hind_toe.L"):
        for fan in (-1, 0, 1):
            base = skeleton[toe].head + vec((0.095 * fan, -0.11 + 0.025 * abs(fan), 0.02))
            shape = [(-0.02, 0), (0, 0.05), (0.055, 0.038), (0.11, 0)]
            claws += rigid(toe, lathe(base, (0.3 * fan, -1, -0.2), shape, HORN, 8))
    return with_right_parts(claws)
