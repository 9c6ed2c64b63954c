"""A character as its file has it, before anything is known about its body."""

from dataclasses import dataclass

from ..clip import Clip
from ..skeleton import Skeleton
from ..skin import Skin
from ..transforms import Floats, Mask


@dataclass(frozen=True, eq=False)
class Rig:
    """In metres with Y up, but standing and facing however the source does."""

    name: str
    skeleton: Skeleton  # the source's own tree, or forest
    skin: Skin  # every part still counts as body; a vertex may have no weight
    clips: tuple[Clip, ...]
    default_pose: Floats  # (bones, 4, 4): where the bones are when nothing is keyed
    deforms: Mask  # (bones,): whether the artist marked the bone as deforming
    placement: Floats  # (4, 4): from the source's world to this space
    origin: Floats  # (3,): where the armature object stands
