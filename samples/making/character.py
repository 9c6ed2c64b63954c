"""A finished character, before any of it is in Blender."""

from collections.abc import Callable
from dataclasses import dataclass

from .motion import Clip
from .parts import Part
from .skeleton import Skeleton


@dataclass(frozen=True)
class Prop:
    name: str
    bone: str
    parts: list[Part]  # where they are in the rest pose


@dataclass(frozen=True)
class Character:
    name: str
    skeleton: Skeleton
    parts: list[Part]
    clips: list[Clip]
    floppy: dict[str, float]  # the most that each loose bone swings, in degrees
    prop: Prop | None = None
    spell: Callable[[str], str] = str  # from our bone names to those in the file
    blinks: bool = False
