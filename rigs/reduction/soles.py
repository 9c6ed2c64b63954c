"""Points on the soles, which count for more the nearer they are to the floor."""

from dataclasses import dataclass

import numpy as np

from ..character import Character
from ..transforms import Floats, Ints
from .surface import Surface, Weights, stacked

POINTS_A_FOOT = 12
THICKNESS = 0.02  # of the height: how far up a foot its sole reaches
NEAR = 0.012  # of the height: where a point's grip on the floor has fallen to a half
GRIP = 0.05  # a planted point counts for this share of the whole skin


@dataclass(frozen=True, eq=False)
class Soles:
    surface: Surface
    height: float  # the character's

    def spread(self, weights: Weights) -> Floats:
        """(points, bones, 4): each point times its weight on each bone."""
        return weights.dense()[..., None] * self.surface.points[:, None]

    def follow(self, skinning: Floats) -> tuple[Floats, Floats]:
        """Where the source has the points, (poses, 3, points), and their grip, (poses, points)."""
        spread = self.spread(self.surface.weights).reshape(len(self.surface), 4 * skinning.shape[1])
        places = (stacked(skinning) @ spread.T).reshape(len(skinning), 3, len(self.surface))
        # Where all are off the floor, the lowest may well stand on something else.
        floor = np.maximum(places[:, 1].min(1, keepdims=True, initial=np.inf), 0)
        clearance = np.maximum(places[:, 1] - floor, 0) / (NEAR * self.height)
        return places, GRIP / (1 + clearance**4)


def sole_vertices(character: Character) -> list[Ints]:
    """For each limb that stands, the vertices on its underside."""
    skeleton, skin, heights = character.skeleton, character.skin, character.reference_points[:, 1]
    soles = []
    for limb in character.roles.limbs:
        on_limb = skeleton.subtrees[skeleton.index(limb.upper)][skin.main_bones] & skin.body
        if limb.stands and on_limb.any():
            low = heights <= heights[on_limb].min() + THICKNESS * character.height
            soles.append(np.flatnonzero(on_limb & low))
    return soles


def sole_rows(character: Character) -> Ints:
    """A few vertices of each sole, as far from each other as can be."""
    picked: list[int] = []
    for rows in sole_vertices(character):
        points = character.reference_points[rows]
        gaps = np.linalg.norm(points - points.mean(0), axis=1)
        for _ in range(POINTS_A_FOOT):
            picked.append(rows[gaps.argmax()])
            gaps = np.minimum(gaps, np.linalg.norm(points - points[gaps.argmax()], axis=1))
    return np.array(picked, dtype=int)
