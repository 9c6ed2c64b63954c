"""Pieces of skin, and the simple ones that are lofted from rings."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .fields import Array, Field, surface_at, unit, vec

Indices = NDArray[np.int64]
Triple = tuple[float, float, float]


@dataclass(frozen=True)
class Wrap:
    """A tiling texture rolled round an axis, with its seam at the back."""

    origin: Triple
    axis: Triple
    tiles_around: int
    tile_length: float


@dataclass(frozen=True)
class Finish:
    """A material. With a `wrap` it is plaid."""

    name: str
    colour: str  # sRGB, "rrggbb"
    roughness: float = 0.7
    wrap: Wrap | None = None


@dataclass(frozen=True, eq=False)
class Part:
    points: Array  # (n, 3)
    triangles: Indices  # (m, 3)
    finishes: list[Finish]  # one for each triangle
    weights: dict[str, Array] = field(default_factory=dict)  # (n,) for each bone
    blink: Array | None = None  # (n, 3), the points with the eyes shut


def frame_about(axis: ArrayLike) -> tuple[Array, Array, Array]:
    """Two directions across an axis, then the axis. The first is as near +X as it can be."""
    along = unit(axis)
    hint = vec((1, 0, 0) if abs(along[0]) < 0.95 else (0, 0, 1))
    across = unit(hint - along * (hint @ along))
    return across, np.cross(along, across), along


def circle(across: Array, other: Array, sides: int) -> Array:
    angles = np.arange(sides)[:, None] * 2 * np.pi / sides
    return np.cos(angles) * across + np.sin(angles) * other


def loft(rings: ArrayLike, finish: Finish | Sequence[Finish]) -> Part:
    """Skins (rings, sides, 3) points. The first and last rings shrink to their centres."""
    grid = vec(rings)
    count, sides = grid.shape[:2]
    bands = [finish] * (count - 1) if isinstance(finish, Finish) else finish
    points = np.vstack([grid[0].mean(0), *grid[1:-1], grid[-1].mean(0)])
    index = np.clip(np.arange(count * sides) - sides + 1, 0, len(points) - 1).reshape(count, sides)
    faces, finishes = [], []
    for ring in range(count - 1):
        for side in range(sides):
            a, b = index[ring, [side, (side + 1) % sides]]
            d, c = index[ring + 1, [side, (side + 1) % sides]]
            for face in ((a, b, c), (a, c, d)):
                if len(set(face)) == 3:
                    faces.append(face)
                    finishes.append(bands[ring])
    triangles = np.array(faces)
    inside_out = np.linalg.det(points[triangles]).sum() < 0
    return Part(points, triangles[:, ::-1] if inside_out else triangles, finishes)


def lathe(
    origin: ArrayLike,
    axis: ArrayLike,
    profile: Sequence[tuple[float, float]],
    finish: Finish | Sequence[Finish],
    sides: int = 12,
) -> Part:
    """Turns (height, radius) pairs about an axis."""
    across, other, along = frame_about(axis)
    ring = circle(across, other, sides)
    return loft([vec(origin) + along * h + ring * radius for h, radius in profile], finish)


def ball(centre: ArrayLike, radii: ArrayLike, finish: Finish, sides: int = 10) -> Part:
    angles = np.linspace(0, np.pi, sides // 2 + 2)
    sphere = lathe((0, 0, 0), (0, 1, 0), [(np.cos(a), np.sin(a)) for a in angles], finish, sides)
    return Part(sphere.points * vec(radii) + vec(centre), sphere.triangles, sphere.finishes)


def spline(knots: Array, steps: int) -> Array:
    """Catmull-Rom through the rows of `knots`, with `steps` samples between each two."""
    padded = np.vstack([2 * knots[0] - knots[1], knots, 2 * knots[-1] - knots[-2]])
    t = np.arange(steps)[:, None] / steps
    spans = []
    for start in range(len(knots) - 1):
        a, b, c, d = padded[start : start + 4]
        cubic = (c - a) * t + (2 * a - 5 * b + 4 * c - d) * t**2 + (3 * (b - c) + d - a) * t**3
        spans.append(b + cubic / 2)
    return np.vstack([*spans, knots[-1]])


def tube(
    path: ArrayLike,
    radii: Sequence[float],
    finish: Finish | Sequence[Finish],
    sides: int = 8,
    steps: int = 2,
    width: float = 1.0,
) -> Part:
    """A round-ended tube through `path`, stretched by `width` along X. A finish for each span."""
    samples = spline(np.column_stack([vec(path), radii]), steps)
    centres, sizes = samples[:, :3], np.maximum(samples[:, 3], 1e-3)
    tangents = unit(np.gradient(centres, axis=0))
    across = frame_about(tangents[0])[0]
    rings = []
    for centre, size, tangent in zip(centres, sizes, tangents, strict=True):
        across = unit(across - tangent * (across @ tangent))
        rings.append(centre + circle(across * width, np.cross(tangent, across), sides) * size)
    start = rings[0] - tangents[0] * sizes[0] * 0.6
    end = rings[-1] + tangents[-1] * sizes[-1] * 0.6
    spans = [finish] * (len(radii) - 1) if isinstance(finish, Finish) else finish
    bands = [span for span in spans for _ in range(steps)]
    return loft([start, *rings, end], [bands[0], *bands, bands[-1]])


def strap(
    body: Field, centre: ArrayLike, axis: ArrayLike, width: float, depth: float, finish: Finish
) -> Part:
    """A belt that hugs `body` and stands `depth` proud of it."""
    across, other, along = frame_about(axis)
    rays = circle(across, other, 22)
    rings = []
    for height, lift in ((-1, -1), (-1, -1), (-0.85, 1), (0.85, 1), (1, -1), (1, -1)):
        origin = vec(centre) + along * height * width / 2
        rings.append([surface_at(body, origin, ray) + ray * lift * depth for ray in rays])
    return loft(rings, finish)
