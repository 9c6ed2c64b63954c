"""Colliders that would push each other apart while their joints pull them back."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from .model import Ragdoll
from .shapes import Solids, gaps, half_size

Pair = tuple[str, str]
_CLEARANCE = 0.1  # of the thinner collider's radius: engines make contacts before shapes touch


def colliding_gaps(ragdoll: Ragdoll) -> dict[Pair, float]:
    """Metres between every two bodies that can collide, at rest; negative where they overlap."""
    exempt = {frozenset(pair) for pair in ragdoll.ignore}
    exempt |= {frozenset((joint.parent, joint.child)) for joint in ragdoll.joints}
    rows = ragdoll.rows
    pairs = [pair for pair in combinations(rows, 2) if frozenset(pair) not in exempt]
    if not pairs:
        return {}
    solids = Solids.of(ragdoll.bodies)
    first, second = np.array([[rows[a], rows[b]] for a, b in pairs]).T
    return dict(zip(pairs, gaps(solids.take(first), solids.take(second)).tolist(), strict=True))


def ignore_overlaps(ragdoll: Ragdoll) -> Ragdoll:
    """The ragdoll with every pair that overlaps at rest, or nearly, added to `ignore`."""
    radii = {body.bone: half_size(body.shape).min() for body in ragdoll.bodies}
    close = [
        (a, b)
        for (a, b), gap in colliding_gaps(ragdoll).items()
        if gap < _CLEARANCE * min(radii[a], radii[b])
    ]
    return replace(ragdoll, ignore=(*ragdoll.ignore, *close))
