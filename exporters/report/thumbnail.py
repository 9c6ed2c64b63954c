"""A small picture of a character, drawn without Blender or a graphics card."""

import struct
import zlib

import numpy as np

from ...rigs.character import Character
from ...rigs.transforms import LEFT, UP, Floats, Ints, rotation, unit
from .sketch import sketch_of, to_srgb

_VIEW = rotation(LEFT * 0.2) @ rotation(UP * -0.6)
_LIGHT = unit((-0.35, 0.65, 0.68))


def thumbnail_png(character: Character, side: int = 192) -> bytes:
    """The character from the front and a little to its left, on a clear ground."""
    sketch = sketch_of(character)
    points = character.reference_points[sketch.rows] @ _VIEW.T
    low, high = points.min(0), points.max(0)
    # Drawn twice as large and shrunk, for smooth edges.
    points = (points - (low + high) / 2) * 1.88 * side / (high - low)[:2].max() + side
    large = draw(points, sketch.triangles, sketch.colours, 2 * side, 2 * side)
    small = large.reshape(side, 2, side, 2, 4).mean((1, 3))
    small[..., :3] /= np.maximum(small[..., 3:], 1e-9)
    return _png(small)


def draw(points: Floats, triangles: Ints, colours: Floats, width: int, height: int) -> Floats:
    """A lit picture (height, width, RGBA) of points in pixels: X right, Y up, Z to the viewer."""
    corners = points[triangles]
    facets = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals = np.zeros_like(points)
    np.add.at(normals, triangles, facets[:, None])
    pixels, faces, shares = _visible(corners, facets[:, 2], width, height)

    def spread(values: Floats) -> Floats:
        return np.einsum("pc,pcv->pv", shares, values[triangles[faces]])

    facet, rounded = unit(facets)[faces], unit(spread(unit(normals)))
    # A facet far from its corners' normals is at a hard edge.
    smooth = np.clip(((facet * rounded).sum(1, keepdims=True) - 0.65) / 0.2, 0, 1)
    normal = unit(facet + smooth * (rounded - facet)) * np.sign(facet[:, 2:])
    light = 0.33 + 0.1 * normal[:, 1] + 0.75 * np.maximum(normal @ _LIGHT, 0)
    picture = np.zeros((height * width, 4))
    picture[pixels, :3], picture[pixels, 3] = to_srgb(spread(colours) * light[:, None]), 1
    return picture.reshape(height, width, 4)[::-1]


def _visible(corners: Floats, areas: Floats, width: int, height: int) -> tuple[Ints, Ints, Floats]:
    """Each covered pixel, its nearest triangle, and the share in it of that one's corners."""
    low = np.clip(np.ceil(corners[..., :2].min(1)), 0, (width, height)).astype(int)
    spans = np.clip(np.floor(corners[..., :2].max(1)) + 1, 0, (width, height)).astype(int) - low
    counts = spans.prod(1) * (np.abs(areas) > 1e-9)
    faces = np.repeat(np.arange(len(corners)), counts)
    rank = np.arange(len(faces)) - np.repeat(np.cumsum(counts) - counts, counts)
    y, x = np.divmod(rank, spans[faces, 0]) + low[faces].T[::-1]
    across, up = corners[faces, :, 0] - x[:, None], corners[faces, :, 1] - y[:, None]
    after, before = [1, 2, 0], [2, 0, 1]
    shares = (across[:, after] * up[:, before] - across[:, before] * up[:, after]) / areas[
        faces, None
    ]
    inside = (shares > -1e-9).all(1)
    pixels, faces, shares = (y * width + x)[inside], faces[inside], shares[inside]
    order = np.lexsort((-(shares * corners[faces, :, 2]).sum(1), pixels))
    nearest = order[np.diff(pixels[order], prepend=-1) > 0]
    return pixels[nearest], faces[nearest], shares[nearest]


def _png(picture: Floats) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    height, width, _ = picture.shape
    levels = np.rint(np.clip(picture, 0, 1) * 255).astype(np.uint8).reshape(height, -1)
    lines = np.pad(levels, ((0, 0), (1, 0)))  # each begins with its filter, none
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0))
        + chunk(b"IDAT", zlib.compress(lines.tobytes()))
        + chunk(b"IEND", b"")
    )
