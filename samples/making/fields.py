"""Solids as signed distance fields: negative inside, positive outside."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.floating[Any]]
Field = Callable[[Array], Array]  # (n, 3) points to (n,) distances


def vec(values: ArrayLike) -> Array:
    return np.array(values, dtype=np.float64)


def unit(values: ArrayLike) -> Array:
    return vec(values) / np.linalg.norm(vec(values), axis=-1, keepdims=True)


def mix(start: ArrayLike, end: ArrayLike, share: float) -> Array:
    return vec(start) * (1 - share) + vec(end) * share


def egg(centre: ArrayLike, radii: ArrayLike, axes: ArrayLike | None = None) -> Field:
    """An ellipsoid, along the rows of `axes` if given. Exact only near its surface."""
    frame = np.eye(3) if axes is None else vec(axes)

    def distance(points: Array) -> Array:
        scaled = (points - vec(centre)) @ frame.T / vec(radii) + 1e-9
        size = np.linalg.norm(scaled, axis=1)
        return size * (size - 1) / np.linalg.norm(scaled / vec(radii), axis=1)

    return distance


def sausage(start: ArrayLike, end: ArrayLike, start_radius: float, end_radius: float) -> Field:
    span = vec(end) - vec(start)

    def distance(points: Array) -> Array:
        offsets = points - vec(start)
        along = np.clip(offsets @ span / (span @ span), 0, 1)
        radius = start_radius + along * (end_radius - start_radius)
        return np.linalg.norm(offsets - along[:, None] * span, axis=1) - radius

    return distance


def beyond(point: ArrayLike, direction: ArrayLike) -> Field:
    """The half of space that `direction` points into."""
    return lambda points: (vec(point) - points) @ unit(direction)


def below(height: float) -> Field:
    return beyond((0, 0, height), (0, 0, -1))


def either(*fields: Field) -> Field:
    return lambda points: np.min([field(points) for field in fields], axis=0)


def both(*fields: Field) -> Field:
    return lambda points: np.max([field(points) for field in fields], axis=0)


def mirrored(field: Field) -> Field:
    """The left half of a solid, on both sides."""
    return lambda points: field(np.column_stack([np.abs(points[:, 0]), points[:, 1:]]))


@dataclass(frozen=True)
class Lump:
    """A piece of flesh, the bone that carries it, and the width of its fillet."""

    bone: str
    field: Field
    fillet: float = 0.004


def melt(lumps: Sequence[Lump]) -> Field:
    """Joins each lump to those before it with a polynomial smooth minimum."""

    def distance(points: Array) -> Array:
        total = lumps[0].field(points)
        for lump in lumps[1:]:
            own = lump.field(points)
            overlap = np.maximum(1 - np.abs(total - own) / lump.fillet, 0)
            total = np.minimum(total, own) - overlap**2 * lump.fillet / 4
        return total

    return distance


def normals(field: Field, points: Array) -> Array:
    slopes = [field(points + step) - field(points - step) for step in np.eye(3) * 1e-3]
    return unit(np.column_stack(slopes) + 1e-12)


def settle(field: Field, points: Array) -> Array:
    """Moves points that are near the surface onto it."""
    for _ in range(2):
        points = points - normals(field, points) * field(points)[:, None]
    return points


def surface_at(field: Field, inside: ArrayLike, direction: ArrayLike) -> Array:
    """Where a ray from inside the solid first leaves it, to a millimetre."""
    ray = vec(inside) + np.arange(0, 1, 0.001)[:, None] * unit(direction)
    return ray[np.argmax(field(ray) > 0)]
