"""The bones that a budget is best spent on."""

import numpy as np

from ..transforms import Ints, Mask
from .heirs import Kinship
from .required import Demands, weighted_bones
from .study import Study


class Chooser:
    def __init__(self, study: Study, kinship: Kinship, demands: Demands) -> None:
        source = study.source
        self.kinship, self.wanted = kinship, demands.wanted
        self.weighted = weighted_bones(source)
        below_top = source.skeleton.subtrees[self.wanted.argmax()]
        self.useful = self.wanted | (self.weighted & below_top)
        self.twins = study.twins
        self.order = self._eliminate()
        self.source = source

    def _groups(self, among: Mask) -> list[Ints]:
        pairs = {
            tuple(sorted({b, self.twins[b] if among[self.twins[b]] else b}))
            for b in np.flatnonzero(among)
        }
        return [np.array(pair) for pair in sorted(pairs)]

    def _eliminate(self) -> list[Ints]:
        kept, groups, order = self.useful.copy(), self._groups(self.useful & ~self.wanted), []
        while groups:
            now = self.kinship.cost(kept)
            rises = [(self.kinship.cost(_with(kept, g, False)) - now) / len(g) for g in groups]
            order.append(groups.pop(int(np.argmin(rises))))
            kept[order[-1]] = False
        return order[::-1]

    def choose(self, budget: int) -> Mask:
        kept = self.wanted.copy()
        if budget >= len(kept):
            return np.ones_like(kept)
        for group in self.order + self._groups(~self.useful):
            if kept.sum() + len(group) <= budget:
                kept[group] = True
        return kept


def _with(kept: Mask, bones: Ints, value: bool) -> Mask:
    changed = kept.copy()
    changed[bones] = value
    return changed
