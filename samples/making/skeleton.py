"""Bones at rest, and poses of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import radians, sqrt

from mathutils import Euler, Matrix, Quaternion, Vector
from numpy.typing import ArrayLike

from .fields import Array, unit, vec

SIDES = ((".L", 1), (".R", -1))


@dataclass(frozen=True, eq=False)
class Bone:
    parent: str | None
    head: Array
    tail: Array

    @property
    def direction(self) -> Array:
        return unit(self.tail - self.head)


Skeleton = dict[str, Bone]  # parents first


def chain(parent: str | None, names: Sequence[str], joints: ArrayLike) -> Skeleton:
    """Bones end to end, through one more joint than there are names."""
    points, parents = vec(joints), [parent, *names]
    return {name: Bone(parents[i], points[i], points[i + 1]) for i, name in enumerate(names)}


def with_right_side(skeleton: Skeleton) -> Skeleton:
    flip = vec((-1, 1, 1))
    return skeleton | {
        name.replace(".L", ".R"): Bone(
            bone.parent and bone.parent.replace(".L", ".R"), bone.head * flip, bone.tail * flip
        )
        for name, bone in skeleton.items()
        if name.endswith(".L")
    }


def rotation(x: float = 0, y: float = 0, z: float = 0) -> Quaternion:
    """Degrees: +x bows forward, +y tips to the left, +z turns to the left."""
    return Euler((radians(x), radians(y), radians(z)), "YXZ").to_quaternion()


class Pose:
    """Each bone's turn and shift from rest, in the model's axes as its parent carries them."""

    def __init__(self, skeleton: Skeleton) -> None:
        self.skeleton = skeleton
        self.turns = {name: Quaternion() for name in skeleton}
        self.shifts = {name: Vector() for name in skeleton}

    def turn(self, bone: str, x: float = 0, y: float = 0, z: float = 0) -> None:
        self.turns[bone] = rotation(x, y, z) @ self.turns[bone]

    def spin(self, bone: str, axis: ArrayLike, degrees: float) -> None:
        self.turns[bone] = Quaternion(Vector(axis), radians(degrees)) @ self.turns[bone]

    def shift(self, bone: str, x: float = 0, y: float = 0, z: float = 0) -> None:
        self.shifts[bone] += Vector((x, y, z))

    def orientation(self, bone: str | None) -> Quaternion:
        """The bone's whole turn from rest, its ancestors' included."""
        if bone is None:
            return Quaternion()
        return self.orientation(self.skeleton[bone].parent) @ self.turns[bone]

    def orient(self, bone: str, orientation: Quaternion) -> None:
        self.turns[bone] = self.orientation(self.skeleton[bone].parent).inverted() @ orientation

    def carry(self, bone: str | None, point: ArrayLike) -> Vector:
        """Where the bone takes a point of the rest pose."""
        if bone is None:
            return Vector(point)
        head = Vector(self.skeleton[bone].head)
        moved = head + self.shifts[bone] + self.turns[bone] @ (Vector(point) - head)
        return self.carry(self.skeleton[bone].parent, moved)

    def reach(self, upper: str, lower: str, target: Vector, pole: Vector) -> None:
        """Two-bone IK: the tail of `lower` goes to `target`, with the joint toward `pole`."""
        rest = [Vector(self.skeleton[b].tail - self.skeleton[b].head) for b in (upper, lower)]
        span = target - self.carry(upper, self.skeleton[upper].head)
        along = (rest[0].length_squared - rest[1].length_squared) / span.length + span.length
        out_squared = rest[0].length_squared - (along / 2) ** 2
        if out_squared < 0:
            raise ValueError(f"{lower} cannot reach {target}, so its foot would slide.")
        hinge = pole.cross(span).normalized()
        joint = span.normalized() * along / 2 + span.cross(hinge).normalized() * sqrt(out_squared)
        rest_hinge = rest[0].cross(rest[1])
        for bone, before, after in zip((upper, lower), rest, (joint, span - joint), strict=True):
            self.orient(bone, _frame(after, hinge) @ _frame(before, rest_hinge).inverted())


def _frame(along: Vector, across: Vector) -> Quaternion:
    rows = [axis.normalized() for axis in (across, along, across.cross(along))]
    return Matrix(rows).transposed().to_quaternion()
