"""Turns distance fields into painted meshes."""

from collections.abc import Sequence
from itertools import product

import bpy
import numpy as np
from numpy.typing import ArrayLike

from .fields import Array, Field, settle, vec
from .parts import Finish, Indices, Part

Coat = tuple[Field, Finish]


def sculpt(
    solid: Field,
    bounds: tuple[ArrayLike, ArrayLike],
    cell: float,
    finish: Finish,
    vertices: int | None = None,
) -> Part:
    """An even mesh, which bends well, or one thinned to `vertices`, which holds more detail."""
    points, quads = _surface_nets(solid, vec(bounds[0]), vec(bounds[1]), cell)
    for _ in range(4):
        points = settle(solid, neighbour_mean(points, quads))
    diagonals = np.linalg.norm(points[quads[:, :2]] - points[quads[:, 2:]], axis=2)
    quads = np.where(diagonals[:, :1] > diagonals[:, 1:], np.roll(quads, 1, axis=1), quads)
    triangles = np.vstack([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])
    if vertices:
        points, triangles = _decimate(points, triangles, vertices / len(points))
        points = settle(solid, points)
    return Part(points, triangles, [finish] * len(triangles))


def neighbour_mean(values: Array, faces: Indices) -> Array:
    """Each vertex's row averaged with those of its neighbours, on a closed mesh."""
    starts, ends = faces.ravel(), np.roll(faces, 1, axis=1).ravel()
    total = values.copy()
    np.add.at(total, starts, values[ends])
    return total / (1 + np.bincount(starts, minlength=len(values)))[:, None]


def paint(part: Part, solid: Field, coats: Sequence[Coat]) -> Part:
    """Colours what lies inside each region, cutting the mesh so that the borders are crisp."""
    on_border: set[int] = set()
    for region, finish in coats:
        part = _paint_region(part, solid, region, finish, on_border)
    return part


def _surface_nets(solid: Field, low: Array, high: Array, cell: float) -> tuple[Array, Indices]:
    """One vertex in each cell that the surface crosses, one quad across each crossed edge."""
    # A grid through the origin keeps a symmetric solid symmetric.
    first, last = np.floor(low / cell) - 1, np.ceil(high / cell) + 1
    axes = [np.arange(a, b + 1) * cell for a, b in zip(first, last, strict=True)]
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    inside = (solid(grid.reshape(-1, 3)) < 0).reshape(grid.shape[:3])
    if inside.sum() != inside[1:-1, 1:-1, 1:-1].sum():
        raise ValueError(f"The solid reaches outside its bounds, {low} to {high}.")
    corners = []
    for axis, sign in product(range(3), (1, -1)):
        edges = np.argwhere(np.diff(inside.astype(int), axis=axis) == -sign)
        u, v = np.eye(3, dtype=int)[[(axis + 1) % 3, (axis + 2) % 3]]
        corners.append(np.stack([edges - u - v, edges - v, edges, edges - u][::sign], axis=1))
    cells, quads = np.unique(np.vstack(corners).reshape(-1, 3), axis=0, return_inverse=True)
    return settle(solid, (cells + first + 0.5) * cell), quads.reshape(-1, 4)


def _decimate(points: Array, triangles: Indices, ratio: float) -> tuple[Array, Indices]:
    mesh = bpy.data.meshes.new("Dense")
    mesh.from_pydata(points.tolist(), [], triangles.tolist())
    dense = bpy.data.objects.new("Dense", mesh)
    bpy.context.scene.collection.objects.link(dense)
    dense.modifiers.new("Decimate", "DECIMATE").ratio = ratio
    thin = dense.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    result = vec([v.co for v in thin.vertices]), np.array([f.vertices for f in thin.polygons])
    bpy.data.meshes.remove(mesh)
    return result


def _paint_region(
    part: Part, solid: Field, region: Field, finish: Finish, on_border: set[int]
) -> Part:
    points, depth = _snap_to_border(part, region, on_border)
    sources = [(index, index, 0.0) for index in range(len(points))]
    cuts: dict[tuple[int, int], int] = {}

    def cut(a: int, b: int) -> int:
        if (b, a) in cuts:
            return cuts[b, a]
        cuts[a, b] = len(sources)
        sources.append((a, b, depth[a] / (depth[a] - depth[b])))
        return cuts[a, b]

    triangles, finishes = [], []
    for corners, old in zip(part.triangles.tolist(), part.finishes, strict=True):
        if not depth[corners].any():
            depth_inside = region(points[corners].mean(0, keepdims=True))[0]
            triangles.append(corners)
            finishes.append(finish if depth_inside < 0 else old)
            continue
        outline = []
        for a, b in zip(corners, corners[1:] + corners[:1], strict=True):
            outline.append((a, depth[a]))
            if depth[a] * depth[b] < 0:
                outline.append((cut(a, b), 0.0))
        for sign, coat in ((-1, finish), (1, old)):
            fan = [index for index, value in outline if value * sign >= 0]
            for second in range(1, len(fan) - 1):
                triangles.append([fan[0], fan[second], fan[second + 1]])
                finishes.append(coat)

    on_border.update(cuts.values(), np.flatnonzero(depth == 0).tolist())
    starts, ends, shares = (np.array(column) for column in zip(*sources, strict=True))
    points = settle(solid, points[starts] + (points[ends] - points[starts]) * shares[:, None])
    weights = {bone: w[starts] + (w[ends] - w[starts]) * shares for bone, w in part.weights.items()}
    return Part(points, np.array(triangles), finishes, weights)


def _snap_to_border(part: Part, region: Field, pinned: set[int]) -> tuple[Array, Array]:
    """Slides vertices that are near the border onto it, as cutting there would leave slivers."""
    points, depth = part.points.copy(), region(part.points)
    starts, ends = part.triangles.ravel(), np.roll(part.triangles, 1, axis=1).ravel()
    crossing = depth[starts] * depth[ends] < 0
    starts, ends = starts[crossing], ends[crossing]
    shares = depth[starts] / (depth[starts] - depth[ends])
    for share, a, b in sorted(zip(shares.tolist(), starts.tolist(), ends.tolist(), strict=True)):
        if share < 0.3 and depth[a] != 0 and a not in pinned:
            points[a] += (part.points[b] - part.points[a]) * share
            depth[a] = 0
    return points, depth
