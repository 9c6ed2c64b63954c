"""Binds parts to bones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .fields import Array, Lump, sausage
from .parts import Part
from .sculpting import neighbour_mean
from .skeleton import Skeleton

MAX_INFLUENCES = 4


def rigid(bone: str, *parts: Part) -> list[Part]:
    return [replace(part, weights={bone: np.ones(len(part.points))}) for part in parts]


def by_flesh(part: Part, lumps: Sequence[Lump], softness: float, smoothing: int) -> Part:
    """Gives each vertex to its nearest lumps, then blurs along the skin, never across a gap."""
    bones = list(dict.fromkeys(lump.bone for lump in lumps))
    distances = np.full((len(part.points), len(bones)), np.inf)
    for lump in lumps:
        column = bones.index(lump.bone)
        distances[:, column] = np.minimum(distances[:, column], lump.field(part.points))
    weights = np.exp((distances.min(1, keepdims=True) - distances) / softness)
    weights /= weights.sum(1, keepdims=True)
    for _ in range(smoothing):
        weights = neighbour_mean(weights, part.triangles)
    return replace(part, weights=dict(zip(bones, weights.T, strict=True)))


def along(part: Part, skeleton: Skeleton, bones: Sequence[str], softness: float = 0.012) -> Part:
    lumps = [Lump(name, sausage(skeleton[name].head, skeleton[name].tail, 0, 0)) for name in bones]
    return by_flesh(part, lumps, softness, smoothing=1)


def worn_on(body: Part, *parts: Part) -> list[Part]:
    """Has belts, buttons and the like follow the skin beneath them."""
    worn = []
    for part in parts:
        distances = np.linalg.norm(part.points[:, None] - body.points, axis=2)
        pull = np.exp((distances.min(1, keepdims=True) - distances) / 0.008)
        pull /= pull.sum(1, keepdims=True)
        worn.append(replace(part, weights={bone: pull @ w for bone, w in body.weights.items()}))
    return worn


def stand_firm(part: Part, skeleton: Skeleton, leg: Sequence[str]) -> Part:
    """Takes a sole off the bones that would push it into the floor as the foot rolls."""
    _, lower, foot, toe = leg
    ankle, ball = skeleton[foot].head, skeleton[toe].head
    _, y, z = part.points.T
    low = np.clip(2 - 2 * z / ankle[2], 0, 1)
    ahead = np.clip((ball[1] - y) / 0.04 + 1, 0, 1)
    weights = dict(part.weights)
    for giver, taker, share in ((lower, foot, low), (foot, toe, low * ahead)):
        weights[taker] = weights[taker] + weights[giver] * share
        weights[giver] = weights[giver] * (1 - share)
    return replace(part, points=np.column_stack([part.points[:, :2], z.clip(0)]), weights=weights)


def limit_influences(weights: Array) -> Array:
    """Subtracting the first weight that is dropped lets a bone fade out rather than stop short."""
    dropped = np.sort(weights, axis=1)[:, [-MAX_INFLUENCES - 1]]
    kept = np.maximum(weights - np.maximum(dropped, 0.01), 0)
    return kept / kept.sum(1, keepdims=True)
