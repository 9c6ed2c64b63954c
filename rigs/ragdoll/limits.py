"""Joint angles as PhysX reads them: a bend about X, then a lean of that axis within an ellipse.

A *turn* (..., 3, 3) is the child's joint frame seen from the parent's. Its *angles* (..., 3) are
in degrees about X, Y and Z: bend, twist and swing.
"""

import numpy as np

from ..transforms import Floats, matrix_to_quat, quat_multiply, quat_to_matrix
from .model import Joint

_LOCKED = 1e-6  # degrees: stands in for a limit of 0 as a divisor


def turn_of(joint: Joint, parent: Floats, child: Floats) -> Floats:
    """The joint's turn, once its bodies have rotated (..., 3, 3) from the reference pose."""
    on_parent = parent @ quat_to_matrix(joint.neutral)
    return on_parent.swapaxes(-1, -2) @ child @ quat_to_matrix(joint.rotation)


def angles_of(turns: Floats) -> Floats:
    quats = matrix_to_quat(turns)
    bend = 2 * np.arctan2(quats[..., 0], quats[..., 3])
    lean = quat_multiply(quats, _about_x(-bend))
    aside = 4 * np.arctan2(lean[..., 1:3], 1 + lean[..., 3:])
    return np.degrees(np.concatenate([bend[..., None], aside], -1))


def turns_of(angles: Floats) -> Floats:
    """The inverse of `angles_of`."""
    radians = np.radians(angles)
    tangents = np.tan(radians / 4) * (0, 1, 1)
    lean = np.concatenate([2 * tangents, 1 - (tangents**2).sum(-1, keepdims=True)], -1)
    return quat_to_matrix(quat_multiply(lean, _about_x(radians[..., 0])))


def rest_angles(joint: Joint) -> Floats:
    """The angles in the reference pose."""
    return angles_of(turn_of(joint, np.eye(3), np.eye(3)))


def clamp(joint: Joint, angles: Floats) -> Floats:
    """Angles close to these that lie within the joint's limits."""
    cone = np.maximum([joint.twist, joint.swing], _LOCKED)
    aside = np.clip(angles[..., 1:], -cone, cone)
    aside /= np.maximum(np.linalg.norm(aside / cone, axis=-1, keepdims=True), 1)
    return np.concatenate([np.clip(angles[..., :1], *joint.bend), aside], -1)


def excess(joint: Joint, angles: Floats) -> Floats:
    """(...): degrees by which the angles pass the joint's limits; 0 within them."""
    return np.linalg.norm(angles - clamp(joint, angles), axis=-1)


def _about_x(radians: Floats) -> Floats:
    zero = np.zeros_like(radians)
    return np.stack([np.sin(radians / 2), zero, zero, np.cos(radians / 2)], -1)
