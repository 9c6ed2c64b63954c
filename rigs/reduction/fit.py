"""Weights and motion for a set of bones, each refitted to the other in turn."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..skeleton import Skeleton
from ..transforms import Floats, Ints, Mask, apply, invert
from .heirs import Kinship
from .jointed import fit_jointed
from .motion import Target, fit_freely
from .scaling import unshear
from .soles import Soles
from .study import Study
from .surface import Gauge, Weights, flattened, gram, stacked
from .weights import Options, fit_weights, options_for

STEPS = 10
# What holds a bone to the source's pose, for each share of the skin that it carries.
JOINT_HOLD = 0.1  # as a point at its joint
TURN_HOLD = 0.01  # as points this share of the size away from it
LEAST_SHARE = 1e-4
BLOCK = 6000  # bones times frames solved at once, to stay in the cache


@dataclass(frozen=True, eq=False)
class Fit:
    """Some of the source's bones, and the weights on them of a study's surface."""

    study: Study
    kept: Ints
    skeleton: Skeleton
    weights: Weights

    def poses(self, source_poses: Floats, steps: int = STEPS) -> Floats:
        """(frames, kept bones, 4, 4) for the source's poses."""
        frames = BLOCK // len(self.kept) // (4 if self.study.rotations_only else 1) + 1
        blocks = np.array_split(source_poses, len(source_poses) // frames + 1)
        return np.concatenate([self._solve(block, steps) for block in blocks])

    def squared_errors(self, source_poses: Floats, poses: Floats) -> Floats:
        source = source_poses @ self.study.source.skeleton.inverse_bind
        skinning = poses @ self.skeleton.inverse_bind
        return self._gauge.squared_errors(source, skinning)

    @cached_property
    def _gauge(self) -> Gauge:
        return Gauge(self.study.surface, self.weights)

    @cached_property
    def _holds(self) -> Floats:
        shares = self.study.surface.shares @ self.weights.dense() + LEAST_SHARE
        arm = (TURN_HOLD * self.study.size) ** 2
        return shares[:, None, None] * np.diag([arm, arm, arm, JOINT_HOLD])

    @cached_property
    def _moments(self) -> Floats:
        inverse, bones = self.skeleton.inverse_bind, np.arange(len(self.kept))
        moments = self._gauge.own
        moments = inverse[:, None] @ moments @ np.swapaxes(inverse, 1, 2)
        moments[bones, bones] += self._holds
        return moments

    @cached_property
    def _cross(self) -> Floats:
        cross = self._gauge.cross @ np.swapaxes(self.skeleton.inverse_bind, 1, 2)
        cross[self.kept, np.arange(len(self.kept))] += self.skeleton.bind @ self._holds
        return flattened(cross)

    def _solve(self, source_poses: Floats, steps: int) -> Floats:
        study, skeleton = self.study, self.skeleton
        skinning = source_poses @ study.source.skeleton.inverse_bind
        soles = Soles(study.surface[study.soles], study.source.height)
        spread = soles.spread(self.weights[study.soles])
        target = Target(
            self._moments,
            (stacked(skinning) @ self._cross).reshape(len(skinning), 3, -1, 4),
            np.einsum("bij,pbj->pbi", skeleton.inverse_bind, spread),
            *soles.follow(skinning),
        )
        start, exact = unshear(skeleton, source_poses[:, self.kept]), study.exact[self.kept]
        if not study.rotations_only:
            return fit_freely(skeleton, start, target, exact, steps).poses
        loose = skeleton.subtrees[:, skeleton.index(study.source.roles.hips)]
        poses = fit_jointed(skeleton, start, target, exact, loose).poses
        # A socket is no part of an avatar, so it may go on sliding over its parent.
        for bone in np.flatnonzero(self._sockets):
            parent = skeleton.parents[bone]
            moved = poses[:, parent] @ invert(start.poses[:, parent])
            poses[:, bone, :3, 3] = apply(moved, start.positions[:, bone])
        return poses

    @cached_property
    def _sockets(self) -> Mask:
        named = np.isin(self.skeleton.names, list(self.study.source.roles.by_role().values()))
        return ~self.skeleton.subtrees[:, named | ~self.study.exact[self.kept]].any(1)


class Fitter:
    """Fits weights for one set of bones, on any sample of the skin."""

    def __init__(
        self, whole: Study, kinship: Kinship, kept: Mask, skeleton: Skeleton | None = None
    ) -> None:
        self.kept = np.flatnonzero(kept)
        self.skeleton = skeleton or whole.source.skeleton.subset(self.kept)
        self.heirs = np.searchsorted(self.kept, kinship.heirs(kept))
        self.neighbours = kinship.neighbours(kept)[:, self.kept].astype(float)
        self.moments = np.zeros((len(self.kept), 4, 4))
        np.add.at(self.moments, self.heirs, whole.surface.bone_moments)
        twins = whole.twins[self.kept]
        self.twins = np.searchsorted(self.kept, np.where(kept[twins], twins, self.kept))

    def options(self, study: Study) -> Options:
        return options_for(study.surface, self.heirs, self.neighbours, self.moments, self.twins)

    def merged(self, study: Study) -> Fit:
        weights = study.surface.weights.given_to(self.heirs, len(self.kept))
        return Fit(study, self.kept, self.skeleton, weights)

    def weighted(self, study: Study, options: Options, poses: Floats) -> Fit:
        """With the best weights for the kept bones in `poses`, one for each of the study's."""
        skinning, limp = poses @ self.skeleton.inverse_bind, study.ragdoll_gram[self.kept]
        own = gram(skinning, skinning, study.shares) + limp[:, self.kept]
        cross = gram(skinning, study.skinning, study.shares) + limp
        weights = fit_weights(study.surface, options, own, cross, study.size)
        return Fit(study, self.kept, self.skeleton, weights)

    def alternate(self, study: Study, rounds: int, steps: int = STEPS) -> tuple[Fit, Floats]:
        """The fit, and its bones' poses for the study's."""
        options, fit = self.options(study), self.merged(study)
        poses = fit.poses(study.poses, steps)
        for _ in range(rounds):
            fit = self.weighted(study, options, poses)
            poses = fit.poses(study.poses, steps)
        return fit, poses
