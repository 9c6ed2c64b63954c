"""What is learnt of a source once, and then serves every set of bones that is tried."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..character import Character
from ..clip import Clip
from ..transforms import Floats, Ints, Mask
from . import poses as steering
from .soles import sole_rows
from .surface import Surface, gram, size_of, weld

FRAMES, MADE_UP_POSES, RAGDOLL_POSES = 300, 40, 100
MADE_UP_SHARE = 0.05  # beside clips, of which they may be worth one at least
RAGDOLL_SHARE = 0.1
SAMPLE_POINTS = 1000


@dataclass(frozen=True, eq=False)
class Study:
    source: Character
    surface: Surface
    places: Ints  # (vertices,): each one's point in the whole surface
    soles: Ints  # points of `surface`
    size: float
    twins: Ints  # (bones,): each one's mirror, or itself
    exact: Mask  # (bones,)
    rotations_only: bool
    poses: Floats  # (poses, bones, 4, 4)
    shares: Floats  # (poses,), summing to 1
    scores: Floats  # (poses,): their shares in a reported error, to which made-up ones add nothing
    ragdoll_gram: Floats  # (bones, bones, 4, 4), with its share

    @property
    def skinning(self) -> Floats:
        return self.poses @ self.source.skeleton.inverse_bind

    def rough(self, points: int = SAMPLE_POINTS, poses: int = FRAMES + MADE_UP_POSES) -> "Study":
        """On a sample of the skin and of the poses."""
        sample = self.surface.sample(points)
        soles = replace(self.surface[self.soles], shares=np.zeros(len(self.soles)))
        rows = np.unique(np.linspace(0, len(self.poses) - 1, poses).astype(int))
        return replace(
            self,
            surface=sample.joined(soles),
            soles=len(sample) + np.arange(len(soles)),
            poses=self.poses[rows],
            shares=self.shares[rows] / self.shares[rows].sum(),
            scores=self.scores[rows] / self.scores[rows].sum(),
        )


def study_of(
    source: Character,
    clips: Sequence[Clip],
    bodies: Collection[str],
    exact: Mask,
    rotations_only: bool,
) -> Study:
    skeleton = source.skeleton
    surface, places = weld(source.skin, len(skeleton))
    frames = steering.clip_frames(clips, FRAMES)
    made_up = steering.range_of_motion(source, MADE_UP_POSES if clips else FRAMES // 2)
    poses = np.concatenate([*(c.poses[f] for c, f in zip(clips, frames, strict=True)), made_up])
    counts = np.array([len(picked) for picked in frames], dtype=int)
    played = np.repeat(steering.clip_shares(clips) / counts, counts)
    even = np.full(len(made_up), 1 / len(made_up))
    share = max(MADE_UP_SHARE, 1 / (1 + len(clips)) ** 2)
    limp = steering.ragdoll_poses(source, bodies, RAGDOLL_POSES) @ skeleton.inverse_bind
    return Study(
        source=source,
        surface=surface,
        places=places,
        soles=places[sole_rows(source)],
        size=size_of(source.skin),
        twins=skeleton.indices(source.roles.mirror.get(name, name) for name in skeleton.names),
        exact=exact,
        rotations_only=rotations_only,
        poses=poses,
        shares=np.concatenate([played * (1 - share), even * share]),
        scores=np.concatenate([played, even * (not clips)]),
        ragdoll_gram=gram(limp, limp, np.full(len(limp), RAGDOLL_SHARE / len(limp))),
    )
