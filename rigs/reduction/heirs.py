"""Which kept bone takes a removed bone's skin, and what that costs before any refit."""

from dataclasses import dataclass

import numpy as np

from ..transforms import Floats, Ints, Mask
from .study import Study
from .surface import gram


@dataclass(frozen=True, eq=False)
class Kinship:
    """Square arrays over the source's bones: the row's skin, on the column's bone."""

    costs: Floats  # the squared error; infinite across the midline, on another limb or a socket
    lineage: Mask  # the column is the row, or above it
    other_limb: Mask  # each is of a limb, and not the same one
    barred: Mask  # (bones,): even if kept, they pass their skin on
    hips: int

    def elders(self, kept: Mask) -> tuple[Ints, Ints]:
        """For each bone, the nearest kept one at or above it, and above it; else the hips."""
        order = np.arange(len(kept))
        above = np.where(self.lineage & kept, order, -1)
        nearest = above.max(1)
        above[order, order] = -1
        parents = above.max(1)
        return np.where(nearest < 0, self.hips, nearest), np.where(parents < 0, self.hips, parents)

    def neighbours(self, kept: Mask) -> Mask:
        """Who may share in a removed bone's skin: its kept ancestor, and those next to that.

        At the end of a chain it stays there, so that a face does not come to follow the neck.
        """
        kept = kept & ~self.barred
        nearest, parents = self.elders(kept)
        order = np.arange(len(kept))
        below = kept & (parents == nearest[:, None])
        above = (order == parents[nearest, None]) & below.any(1, keepdims=True)
        return (below | above | (order == nearest[:, None])) & ~kept[:, None] & ~self.other_limb

    def heirs(self, kept: Mask) -> Ints:
        """For each bone, the kept one that moves most like it: an ancestor or a child of that."""
        kept = kept & ~self.barred
        nearest, parents = self.elders(kept)
        costs = np.where(kept & (parents == nearest[:, None]), self.costs, np.inf)
        order, best = np.arange(len(kept)), costs.argmin(1)
        better = ~kept & (costs[order, best] < 0.99 * self.costs[order, nearest] - 1e-14)
        return np.where(better, best, nearest)

    def cost(self, kept: Mask) -> float:
        return float(self.costs[np.arange(len(kept)), self.heirs(kept)].sum())


def kinship_of(study: Study, barred: Mask) -> Kinship:
    skeleton, twins, skinning = study.source.skeleton, study.mirror.twins, study.skinning
    grams = gram(skinning, skinning, study.shares) + study.ragdoll_gram
    own = np.einsum("bbij->bij", grams)
    costs = np.einsum("bij,bkij->bk", study.surface.bone_moments(), own[:, None] + own - 2 * grams)
    heads = skeleton.bind[:, :3, 3]
    gaps = np.linalg.norm(heads[:, None] - heads, axis=-1)
    sided = twins != np.arange(len(twins))
    same_side = sided[:, None] & (gaps < gaps[:, twins])
    lineage = skeleton.subtrees.T
    tops = skeleton.indices(limb.girdle or limb.upper for limb in study.source.roles.limbs)
    limbs = skeleton.nearest_ancestors(tops)
    other_limb = (limbs[:, None] != limbs) & (limbs[:, None] >= 0) & (limbs >= 0)
    allowed = lineage | ((same_side | ~sided) & ~study.exact & ~other_limb)
    hips = skeleton.index(study.source.roles.hips)
    allowed[:, hips] = True
    costs = np.where(allowed, np.maximum(costs, 0), np.inf)
    # Twins weigh alike, so that each side's skin goes to the same bone of its side.
    return Kinship((costs + costs[twins][:, twins]) / 2, lineage, other_limb, barred, hips)
