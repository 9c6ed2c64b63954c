"""One animation."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from .skeleton import Skeleton
from .transforms import Floats, mix


@dataclass(frozen=True, eq=False)
class Clip:
    """Evenly sampled poses. They are in the model's space, so any tree of the bones fits them."""

    name: str
    fps: float
    poses: Floats  # (frames, bones, 4, 4), metres; may hold scale
    # (mesh, shape key) -> (frames,)
    shape_keys: Mapping[tuple[str, str], Floats] = field(default_factory=dict)
    markers: tuple[tuple[str, float], ...] = ()  # (name, seconds)
    baked: bool = False  # whether constraints or drivers had a part in it

    @property
    def seconds(self) -> float:
        return (len(self.poses) - 1) / self.fps

    @property
    def times(self) -> Floats:
        return np.arange(len(self.poses)) / self.fps

    def sample(self, skeleton: Skeleton, seconds: ArrayLike) -> Floats:
        """The poses at these times, as an engine plays them; the ends hold."""
        last = len(self.poses) - 1
        frames = np.clip(np.asarray(seconds, dtype=float) * self.fps, 0, last)
        before = frames.astype(int)
        start = skeleton.to_local(self.poses[before])
        end = skeleton.to_local(self.poses[np.minimum(before + 1, last)])
        return skeleton.to_model(mix(start, end, (frames - before)[..., None]))
