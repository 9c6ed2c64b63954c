"""Triangles and lines for drawing colliders and joint limits."""

from itertools import product

import numpy as np

from ..transforms import Floats, Ints
from . import limits
from .model import Joint, Shape
from .shapes import core_and_radius

_BOX_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
_BOX_FACES = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
)


def shape_mesh(shape: Shape, segments: int = 16) -> tuple[Floats, Ints]:
    """Points (n, 3) in the body's frame, and triangles (n, 3) that face outward."""
    core, radius = core_and_radius(shape)
    if shape.type == "box":
        return _BOX_CORNERS * core, _triangles(_BOX_FACES)
    profile = _profile(radius, core[1], max(segments // 4, 1))[1:-1]
    if not core[1]:
        profile = np.delete(profile, len(profile) // 2, 0)
    around = np.linspace(0, 2 * np.pi, segments, endpoint=False)
    across, up = profile[:, :1], profile[:, 1:]
    rings = np.stack(np.broadcast_arrays(across * np.sin(around), up, across * np.cos(around)), -1)
    pole = np.array([[0, core[1] + radius, 0]])
    grid = 1 + np.arange(len(rings) * segments).reshape(-1, segments)
    grid = np.pad(grid, ((1, 1), (0, 0)), constant_values=(0, grid.size + 1))
    beside = np.roll(grid, -1, 1)
    triangles = _triangles(np.stack([grid[:-1], beside[:-1], beside[1:], grid[1:]], -1))
    proper = (triangles != np.roll(triangles, 1, 1)).all(1)  # half of each quad at a pole is not
    return np.concatenate([-pole, rings.reshape(-1, 3), pole]), triangles[proper]


def shape_lines(shape: Shape, segments: int = 24) -> Floats:
    """(n, 2, 3): a wireframe in the body's frame."""
    core, radius = core_and_radius(shape)
    if shape.type == "box":
        edges = [(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit]
        return (_BOX_CORNERS * core)[np.array(edges)]
    across, up = _profile(radius, core[1], max(segments // 4, 1)).T
    paths = [
        np.stack([across * x, up, across * z], 1) for x, z in ((1, 0), (0, 1), (-1, 0), (0, -1))
    ]
    around = np.linspace(0, 2 * np.pi, segments + 1)
    ring = radius * np.stack([np.sin(around), 0 * around, np.cos(around)], 1)
    paths += [ring + core, ring - core] if core[1] else [ring]
    return np.concatenate([_lines(path) for path in paths])


def limit_lines(joint: Joint, length: float, segments: int = 24) -> Floats:
    """(n, 2, 3) in the joint's frame on the parent, which is `position` turned by `neutral`.

    A fan shows the bend, an arc across it the swing, and a small fan about the limb the twist.
    """
    paths = []
    ranges = joint.bend, (-joint.twist, joint.twist), (-joint.swing, joint.swing)
    pointers = (0, length, 0), (0, 0, length / 3), (0, length, 0)
    for axis, (low, high), pointer in zip(np.eye(3), ranges, pointers, strict=True):
        arc = limits.turns_of(np.linspace(low, high, segments + 1)[:, None] * axis) @ pointer
        paths.append(arc if axis[2] else np.pad(arc, ((1, 1), (0, 0))))
    return np.concatenate([_lines(path) for path in paths])


def _profile(radius: float, half_height: float, steps: int) -> Floats:
    """(n, 2): a capsule's outline from its lower pole to its upper, across and up."""
    angles = np.linspace(0, np.pi / 2, steps + 1)
    cap = np.stack([radius * np.cos(angles), radius * np.sin(angles) + half_height], 1)
    return np.concatenate([cap[::-1] * (1, -1), cap])


def _triangles(quads: Ints) -> Ints:
    return quads.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def _lines(path: Floats) -> Floats:
    return np.stack([path[:-1], path[1:]], 1)
