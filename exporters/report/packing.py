"""Arrays made small for the page. viewer/unpack.js reads them."""

import base64
import zlib
from typing import Any

import numpy as np

from ...rigs.transforms import Floats, Ints, continuous, decompose

Packed = dict[str, Any]


def pack(values: Floats | Ints, bits: int = 16) -> Packed:
    """Whole numbers below 65,536 are kept exactly, and others to `bits` of their range.

    Each column is stored as its steps from row to row, low bytes apart from high ones: in a
    motion or a mesh the steps are small, and deflate does far better on them.
    """
    table = np.nan_to_num(values.reshape(len(values), -1), posinf=0, neginf=0)
    low, step = 0.0, 1.0
    if table.dtype.kind == "f":
        low = round(float(table.min()), 7)
        step = float(f"{max(table.max() - low, 1e-2) / (2**bits - 2):.6g}")
    levels = np.clip(np.rint((table - low) / step), 0, 0xFFFF).astype(np.uint16)
    steps = np.diff(levels, axis=0, prepend=np.uint16(0)).T.ravel().view(np.int16)
    folded = ((steps << 1) ^ (steps >> 15)).astype("<u2")  # 0, -1, 1, -2... as 0, 1, 2, 3...
    planes = folded.view(np.uint8).reshape(-1, 2).T.tobytes()
    packed = base64.b64encode(zlib.compress(planes, 4)).decode()
    return {"packed": packed, "rows": len(table), "low": low, "step": step}


def pack_track(poses: Floats) -> Packed:
    """Poses (frames, bones, 4, 4)."""
    positions, rotations, scales = decompose(poses)
    return {
        "positions": pack(positions, 14),
        "rotations": pack(continuous(rotations), 13),
        "scales": pack(scales.round(3), 12),
    }
