"""The refit for engines that play rotations only: each joint stays where its parent holds it."""

import numpy as np

from ..skeleton import Skeleton
from ..transforms import Floats, Ints, Mask, rotation
from .motion import Target
from .scaling import Unsheared
from .surface import flattened

STEPS = 3


def fit_jointed(
    skeleton: Skeleton, start: Unsheared, target: Target, exact: Mask, loose: Mask
) -> Unsheared:
    """Gauss-Newton. Only `loose` bones translate, and `exact` ones keep the source's rotation.

    A joint's place is a sum of its ancestors' axes, so the skin is linear in the columns of the
    rotations and the loose places; `chain` takes those columns to the poses'.
    """
    frames, count = start.lost.shape
    chain = _chain(skeleton, loose)
    soles = target.soles.reshape(-1, 4 * count) @ chain.T
    gripped = soles.T * target.sole_grips[:, None]
    moments = chain @ flattened(target.moments) @ chain.T + gripped @ soles
    pull = target.pull.reshape(frames, 3, -1) @ chain.T
    pull += target.sole_places @ np.swapaxes(gripped, 1, 2)
    turning, shifting = np.flatnonzero(~exact), np.flatnonzero(loose & ~exact)
    turns, places = start.rotations.copy(), start.positions * loose[:, None]

    def columns() -> Floats:
        axes = turns * start.scales[..., None, :]
        return np.swapaxes(np.concatenate([axes, places[..., None]], -1), 1, 2)

    for _ in range(STEPS):
        now = columns()
        slope = (pull - now.reshape(pull.shape) @ moments).reshape(now.shape)
        step = _newton_step(now, slope, moments, turning, shifting)
        turns[:, turning] = rotation(step[:, : len(turning)]) @ turns[:, turning]
        places[:, shifting] += step[:, len(turning) :]
    positions = np.swapaxes(columns().reshape(pull.shape) @ chain[:, 3::4], 1, 2)
    return Unsheared(turns, start.scales, positions, start.lost)


def _chain(skeleton: Skeleton, loose: Mask) -> Floats:
    offsets = skeleton.to_local(skeleton.bind)[:, :3, 3]
    chain = np.eye(4 * len(skeleton))
    for bone in np.flatnonzero(~loose):
        parent = skeleton.parents[bone]
        chain[:, 4 * bone + 3] = chain[:, 4 * parent : 4 * parent + 4] @ [*offsets[bone], 1]
    return chain


def _newton_step(
    columns: Floats, slope: Floats, moments: Floats, turning: Ints, shifting: Ints
) -> Floats:
    """(frames, turning + shifting, 3): a turn for each of the first, a shift for the others."""
    frames, _, count, _ = columns.shape
    bones = np.concatenate([turning, shifting])
    # How each unknown moves its own bone's columns: (frames, unknown bones, 3 axes, 3 rows, 4).
    moves = np.zeros((frames, len(bones), 3, 3, 4))
    axes = columns[:, :, turning, :3].transpose(0, 2, 1, 3)
    for axis, (row, other) in enumerate([(2, 1), (0, 2), (1, 0)]):
        moves[:, : len(turning), axis, row, :3] = axes[:, :, other]
        moves[:, : len(turning), axis, other, :3] = -axes[:, :, row]
        moves[:, len(turning) :, axis, axis, 3] = 1
    rows = moments.reshape(frames, count, 4, count, 4)[:, bones][:, :, :, bones]
    half = moves.reshape(frames, len(bones), 9, 4) @ rows.reshape(frames, len(bones), 4, -1)
    half = half.reshape(frames, 3 * len(bones), 3, len(bones), 4).transpose(0, 3, 2, 4, 1)
    moves = moves.reshape(frames, len(bones), 3, 12)
    curvature = (moves @ half.reshape(frames, len(bones), 12, -1)).reshape(
        frames, -1, 3 * len(bones)
    )
    own = slope[:, :, bones].transpose(0, 2, 1, 3)
    # As in the free fit, a pull from far away stiffens a turn.
    stiffening = np.linalg.norm(own[..., :3], axis=(2, 3)) * (np.arange(len(bones)) < len(turning))
    diagonal = np.arange(3 * len(bones))
    curvature[:, diagonal, diagonal] += np.repeat(stiffening, 3, 1) + 1e-30
    downhill = (moves @ own.reshape(frames, -1, 12, 1)).reshape(frames, -1, 1)
    return np.linalg.solve(curvature, downhill).reshape(frames, -1, 3)
