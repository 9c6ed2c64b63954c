"""Fits weights and poses for one set of bones, each to the other in turn."""

import numpy as np

from ..skeleton import Skeleton
from ..transforms import Floats, Mask
from .fit import STEPS, Fit
from .heirs import Kinship
from .study import Study
from .surface import Weights, gram
from .weights import INFLUENCES, Options, Territory, fit_weights, strongest

BLOCK = 4000  # points weighted at once, to bound memory


class Fitter:
    """`skeleton` gives the order of the `kept` bones, if it is not the source's."""

    def __init__(
        self, study: Study, kinship: Kinship, kept: Mask, skeleton: Skeleton | None = None
    ) -> None:
        self.study, bones = study, study.source.skeleton
        self.skeleton = skeleton or bones.subset(np.flatnonzero(kept))
        self.kept = bones.indices(self.skeleton.names)
        places = np.zeros(len(bones), dtype=int)
        places[self.kept] = np.arange(len(self.kept))
        self.heirs = places[kinship.heirs(kept)]  # (source bones,), in `skeleton`
        moments = np.zeros((len(self.kept), 4, 4))
        np.add.at(moments, self.heirs, study.soft_moments)
        twins = study.mirror.twins[self.kept]
        self.territory = Territory(
            self.heirs,
            kinship.neighbours(kept)[:, self.kept].astype(float),
            moments,
            places[np.where(kept[twins], twins, self.kept)],
        )

    def alternate(self, rough: Study, rounds: int, steps: int = STEPS) -> tuple[Fit, Floats]:
        """A fit on a sample of the skin, and its bones' poses for the study's."""
        options = self.territory.options(rough.surface)
        fit = self._fit(rough, rough.surface.weights.given_to(self.heirs, len(self.kept)))
        poses = fit.poses(rough.poses, steps)
        for _ in range(rounds):
            weights = fit_weights(rough.surface, options, *self._grams(rough, poses), rough.size)
            fit = self._fit(rough, weights)
            poses = fit.poses(rough.poses, steps)
        return fit, poses

    def weighted(self, poses: Floats) -> Fit:
        """The whole skin, weighted to suit the kept bones' `poses`, one for each of the study's."""
        study, grams = self.study, self._grams(self.study, poses)
        blocks = (study.surface[at : at + BLOCK] for at in range(0, len(study.surface), BLOCK))
        fitted = [fit_weights(b, self.territory.options(b), *grams, study.size) for b in blocks]
        return self._fit(study, Weights.joined(fitted))

    def trimmed(self) -> Fit:
        """For when every weighted bone stays: only a point with too many weights changes."""
        study, own = self.study, self.study.surface.weights.given_to(self.heirs, len(self.kept))
        weights = strongest(own)
        rows = np.flatnonzero((own.values > 0).sum(1) > INFLUENCES)
        grams = self._grams(study, study.poses[:, self.kept])
        for block in np.array_split(rows, len(rows) // BLOCK + 1):
            options = Options(own[block], own.values[block])
            fitted = fit_weights(study.surface[block], options, *grams, study.size)
            weights.bones[block], weights.values[block] = fitted.bones, fitted.values
        return self._fit(study, weights)

    def _fit(self, study: Study, weights: Weights) -> Fit:
        return Fit(study, self.kept, self.skeleton, weights)

    def _grams(self, study: Study, poses: Floats) -> tuple[Floats, Floats]:
        """Of the kept bones with themselves, and with the source's."""
        skinning, limp = poses @ self.skeleton.inverse_bind, study.ragdoll_gram[self.kept]
        own = gram(skinning, skinning, study.shares) + limp[:, self.kept]
        cross = gram(skinning, study.skinning, study.shares) + limp
        mirror, images = study.mirror, self.heirs[study.mirror.images[self.kept]]
        return mirror.evened(own, images, images), mirror.evened(cross, images, mirror.images)
