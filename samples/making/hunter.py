"""The hunter: pot belly, plaid jacket, ginger moustache, floppy hat and a blunderbuss."""

from dataclasses import replace

import numpy as np

from . import hunting_clips
from .anatomy import (
    FORWARD,
    MOUTH,
    WHITE,
    cuff,
    flesh,
    hand_axes,
    in_hand,
    left_arm_bones,
    left_boot,
    left_eye,
    left_hand,
    with_right_parts,
)
from .character import Character, Prop
from .fields import Lump, below, beyond, both, egg, melt, mirrored, mix, sausage, surface_at, vec
from .parts import Finish, Part, Wrap, ball, lathe, strap, tube
from .sculpting import Coat, paint, sculpt
from .skeleton import SIDES, Bone, Skeleton, chain, with_right_side
from .weighting import along, by_flesh, rigid, worn_on

SKIN = Finish("Skin", "f6b98c", 0.55)
NOSE = Finish("Nose", "f08672", 0.4)
GINGER = Finish("Ginger", "c9571a")
IRIS = Finish("Iris", "2f8fd0", 0.3)
PLAID = Finish("Plaid", "d8322c", 0.9, Wrap((0, 0, 0), (0, 0, 1), 8, 0.16))
TROUSERS = Finish("Trousers", "2f5578", 0.9)
LEATHER = Finish("Leather", "7d4622", 0.5)
DARK = Finish("DarkLeather", "36241c", 0.6)
FLEECE = Finish("Fleece", "f5e6c4", 0.95)
FELT = Finish("Felt", "4c8f3c", 0.9)
BRASS = Finish("Brass", "f4b833", 0.3)

HAT = [(0, 0.015, 1.45), (0, 0.04, 1.59), (0, 0.11, 1.68), (0, 0.26, 1.63)]
HAT_BONES = ["hat.01", "hat.02", "hat.03"]


def make() -> Character:
    skeleton = _skeleton()
    return Character(
        name="Hunter",
        skeleton=skeleton,
        parts=_clothes(skeleton) + _head(skeleton) + _hat(skeleton) + _extremities(skeleton),
        clips=hunting_clips.clips(hunting_clips.GUNNER),
        floppy={"hat.01": 12, "hat.02": 35, "hat.03": 50, "moustache.L": 30, "moustache.R": 30},
        prop=_blunderbuss(skeleton["hand.R"]),
        blinks=True,
    )


def _skeleton() -> Skeleton:
    bones = chain(None, ["root"], [(0, 0, 0), (0, 0.3, 0)])
    spine = [(0, 0, z) for z in (0.65, 0.77, 0.92, 1.1, 1.18, 1.48)]
    bones |= chain("root", ["hips", "spine", "chest", "neck", "head"], spine)
    bones |= left_arm_bones((0.175, 0, 1.04), 32, (0.21, 0.2, 0.11))
    upper, fore = bones["upper_arm.L"], bones["forearm.L"]
    bones["upper_arm_twist.L"] = Bone("upper_arm.L", upper.head, mix(upper.head, upper.tail, 0.5))
    bones["forearm_twist.L"] = Bone("forearm.L", mix(fore.head, fore.tail, 0.5), fore.tail)
    leg = [(0, 0.63), (-0.025, 0.37), (0.01, 0.11), (-0.1, 0.025), (-0.2, 0.025)]
    names = ["thigh.L", "shin.L", "foot.L", "toe.L"]
    bones |= chain("hips", names, [(0.11, y, z) for y, z in leg])
    bones |= chain("head", ["jaw"], [(0, -0.01, 1.26), (0, -0.14, 1.16)])
    bones |= chain("head", ["eye.L"], [(0.056, -0.122, 1.372), (0.056, -0.19, 1.372)])
    bones |= chain("head", ["brow.L"], [(0.02, -0.15, 1.435), (0.12, -0.125, 1.435)])
    bones |= chain("head", ["moustache.L"], [(0.02, -0.18, 1.255), (0.2, -0.16, 1.26)])
    bones |= chain("head", HAT_BONES, HAT)
    bones = with_right_side(bones)
    grip = in_hand(bones["hand.R"], [(0.85, 0, 0.42), (0.85, 1, 0.42)])
    return bones | chain("hand.R", ["socket.R"], grip)


def _clothes(skeleton: Skeleton) -> list[Part]:
    trunk = [
        Lump("hips", egg((0, 0.015, 0.675), (0.18, 0.15, 0.12))),
        Lump("spine", egg((0, -0.035, 0.82), (0.215, 0.215, 0.18)), 0.05),
        Lump("chest", egg((0, 0, 0.98), (0.16, 0.13, 0.14)), 0.05),
    ]
    lumps = [*trunk, flesh(skeleton, "neck", 0.06, 0.055, 0.02)]
    coats: list[Coat] = [(below(0.735), TROUSERS)]
    for side, sign in SIDES:
        upper, fore = skeleton[f"upper_arm{side}"], skeleton[f"forearm{side}"]
        sleeve_end = fore.tail - fore.direction * 0.06
        biceps, forearm = mix(upper.head, upper.tail, 0.5), mix(fore.head, fore.tail, 0.5)
        lumps += [
            flesh(skeleton, f"shoulder{side}", 0.05, 0.05, 0.03),
            flesh(skeleton, f"upper_arm_twist{side}", 0.06, 0.06, 0.012),
            Lump(f"upper_arm{side}", sausage(biceps, upper.tail, 0.058, 0.054)),
            Lump(f"forearm{side}", sausage(fore.head, forearm, 0.054, 0.054)),
            Lump(f"forearm_twist{side}", sausage(forearm, sleeve_end, 0.054, 0.048)),
            flesh(skeleton, f"thigh{side}", 0.085, 0.06, 0.025),
            flesh(skeleton, f"shin{side}", 0.06, 0.03),
        ]
        sleeve = both(
            beyond(upper.head, (sign, 0, -0.1)), sausage(upper.head, fore.tail, 0.08, 0.08)
        )
        wrap = Wrap(tuple(upper.head), tuple(upper.direction), 2, 0.16)
        coats.append((sleeve, replace(PLAID, wrap=wrap)))
    solid, torso = both(melt(lumps), beyond((0, 0, 0.2), (0, 0, 1))), melt(trunk)
    body = sculpt(solid, ((-0.65, -0.3, 0.15), (0.65, 0.3, 1.3)), 0.034, PLAID)
    body = paint(by_flesh(body, lumps, 0.008, smoothing=4), solid, coats)

    front = surface_at(torso, (0, 0, 0.735), FORWARD)
    rim = [(0, 0), (0, 0.055), (0.026, 0.055), (0.028, 0.032), (0.02, 0.03), (0.02, 0)]
    trimmings = [
        strap(torso, (0, 0, 0.735), (0, 0, 1), 0.065, 0.014, DARK),
        lathe(front, (0, -1, -0.35), rim, [BRASS] * 4 + [DARK], 10),
        cuff((0, -0.005, 1.115), (0, -0.25, 1), 0.12, 0.075, FLEECE),
        ball((0.17, 0.125, 0.7), (0.055, 0.05, 0.065), LEATHER),
    ]
    for height in (0.83, 0.91, 0.99):
        button = surface_at(torso, (0, 0, height), FORWARD)
        trimmings.append(ball(button, (0.019, 0.011, 0.019), BRASS, 8))
    return [body, *worn_on(body, *trimmings)]


def _extremities(skeleton: Skeleton) -> list[Part]:
    fore, shin = skeleton["forearm.L"], skeleton["shin.L"]
    wristband = cuff(fore.tail - fore.direction * 0.04, fore.direction, 0.066, 0.06, FLEECE)
    boot_top = cuff(mix(shin.head, shin.tail, 0.5), -shin.direction, 0.08, 0.06, FLEECE)
    return with_right_parts(
        [
            left_hand(skeleton, "forearm_twist.L", SKIN),
            left_boot(skeleton, 0.064, 0.24, LEATHER, DARK),
            *rigid("forearm_twist.L", wristband),
            *rigid("shin.L", boot_top),
        ]
    )


def _head(skeleton: Skeleton) -> list[Part]:
    lumps = [
        Lump("head", egg((0, 0, 1.34), (0.145, 0.145, 0.17))),
        Lump("head", mirrored(egg((0.075, -0.06, 1.26), (0.08, 0.08, 0.07))), 0.03),
        Lump("jaw", egg((0, -0.085, 1.185), (0.08, 0.078, 0.06)), 0.03),
        Lump("head", mirrored(egg((0.16, 0.0, 1.32), (0.036, 0.022, 0.046))), 0.012),
    ]
    solid = melt(lumps)
    skull = sculpt(solid, ((-0.22, -0.2, 1.1), (0.22, 0.2, 1.53)), 0.01, SKIN, vertices=480)
    hair = both(beyond((0, 0.035, 1.3), (0, 1, 0.45)), beyond((0, 0, 1.24), (0, 0, 1)))
    grin = egg((0, -0.16, 1.215), (0.058, 0.06, 0.032))
    skull = paint(by_flesh(skull, lumps, 0.01, smoothing=1), solid, [(hair, GINGER), (grin, MOUTH)])

    curl = [
        (0.012, -0.178, 1.262),
        (0.065, -0.18, 1.248),
        (0.135, -0.165, 1.238),
        (0.195, -0.155, 1.268),
        (0.2, -0.152, 1.315),
        (0.172, -0.152, 1.325),
    ]
    moustache = tube(curl, (0.02, 0.035, 0.03, 0.018, 0.01, 0.004), GINGER)
    swing = np.clip(moustache.points[:, 0] / 0.09, 0, 1)
    arch = [(0.022, -0.152, 1.432), (0.065, -0.15, 1.447), (0.122, -0.115, 1.425)]
    left = [
        *left_eye(skeleton, 0.05, IRIS, SKIN, droop=48),
        replace(moustache, weights={"moustache.L": swing, "head": 1 - swing}),
        *rigid("brow.L", tube(arch, (0.014, 0.019, 0.008), GINGER, sides=6)),
        *rigid("head", ball((0.015, -0.168, 1.218), (0.015, 0.007, 0.021), WHITE, 8)),
    ]
    nose = ball((0, -0.205, 1.305), (0.054, 0.07, 0.048), NOSE, 14)
    return [skull, *with_right_parts(left), *rigid("head", nose)]


def _hat(skeleton: Skeleton) -> list[Part]:
    base, tilt = vec(HAT[0]), (0, 0.3, 1)
    profile = [(0, 0), (-0.004, 0.13), (-0.01, 0.2), (-0.004, 0.25), (0.012, 0.25), (0.012, 0.2)]
    brim = lathe(base, tilt, [*profile, (0.025, 0.12), (0.025, 0)], FELT, 20)
    curled = brim.points + np.outer(brim.points[:, 0] ** 2, (0, 0, 0.8))
    path = [(0, 0.018, 1.46), (0, 0.03, 1.53), (0, 0.06, 1.615), (0, 0.125, 1.67)]
    path += [(0, 0.205, 1.665), HAT[3]]
    crown = tube(path, (0.135, 0.122, 0.085, 0.053, 0.03, 0.012), FELT, sides=14)
    quill = [(0.135, 0, 1.5), (0.18, 0.02, 1.59), (0.205, 0.07, 1.67), (0.21, 0.14, 1.71)]
    feather = tube(quill, (0.008, 0.038, 0.04, 0.006), [FLEECE, FLEECE, NOSE], sides=6, width=0.4)
    band = cuff(base + vec((0, 0.012, 0.04)), tilt, 0.143, 0.055, BRASS)
    return [
        along(crown, skeleton, HAT_BONES),
        *rigid("hat.01", replace(brim, points=curled), band, feather),
        *rigid("hat.03", ball(HAT[3], 0.04, FLEECE)),
    ]


def _blunderbuss(hand: Bone) -> Prop:
    stock = [(0.55, -0.85, 0.42), (0.8, -0.2, 0.42), (1.0, 0.55, 0.42), (1.7, 0.85, 0.42)]
    stock.append((3.4, 0.85, 0.42))
    bore = [(0, 0), (0.01, 0.034), (0.2, 0.034), (0.205, 0.044), (0.235, 0.044), (0.24, 0.034)]
    bore += [(0.33, 0.042), (0.4, 0.065), (0.445, 0.105), (0.46, 0.102), (0.41, 0.055), (0.37, 0)]
    finishes = [BRASS] * 2 + [DARK] * 3 + [BRASS] * 5 + [DARK]
    hammer = in_hand(hand, [(1.15, 1.2, 0.42), (0.85, 1.55, 0.42), (0.55, 1.6, 0.42)])
    parts = [
        tube(in_hand(hand, stock), (0.038, 0.024, 0.034, 0.036, 0.024), LEATHER),
        lathe(in_hand(hand, (1.05, 1.1, 0.42)), hand_axes(hand)[0], bore, finishes, 14),
        tube(hammer, (0.012, 0.009, 0.014), DARK, sides=6),
    ]
    return Prop("Blunderbuss", "socket.R", parts)
