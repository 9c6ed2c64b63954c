"""Reduces onto the skeleton of an earlier package, so that nothing a game ships has to change."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ..character import Character
from ..clip import Clip
from ..findings import Finding, InputError
from ..transforms import Floats, Ints, Mask, unit
from .fit import Fit
from .study import Study
from .surface import Weights
from .weights import strongest

SAME_PLACE = 1e-5  # of the size
SAME_BIND = 0.01  # of the size for a joint's place, and in radians for its axes


def frozen_bones(source: Character, frozen: Character, needed: Collection[str]) -> Mask:
    """The source's bones that the package has. Raises InputError unless it is of the same rig."""
    names, skeleton = frozen.skeleton.names, source.skeleton
    remedy = "Give --skeleton a package that was built from this rig, or leave it out."
    if missing := [name for name in names if name not in skeleton.names]:
        raise InputError(f"The source lacks bones of the --skeleton: {', '.join(missing)}.", remedy)
    if lacking := [name for name in skeleton.names if name in needed and name not in names]:
        raise InputError(
            f"The --skeleton lacks bones that the ragdoll, a prop or --keep needs: {', '.join(lacking)}.",
            "Use the ragdoll of that package and hang props on its bones, "
            "or build it again with these bones in --keep.",
        )
    gaps = np.abs(skeleton.bind[skeleton.indices(names)] - frozen.skeleton.bind)
    gaps[..., 3] /= source.height
    if (off := gaps.max((1, 2)) > SAME_BIND).any():
        moved = ", ".join(np.array(names)[off])
        raise InputError(
            f"The source's rest pose differs from the --skeleton's at {moved}.", remedy
        )
    return np.isin(skeleton.names, names)


def shipped_weights(fit: Fit, frozen: Character) -> Fit:
    """The fit, with the package's own weights on each mesh that it already has."""
    study, skin = fit.study, fit.study.source.skin
    shipped = Weights(
        fit.skeleton.indices(frozen.skeleton.names)[frozen.skin.bones],
        frozen.skin.weights,
        len(fit.kept),
    )
    bones, values = fit.weights.bones.copy(), fit.weights.values.copy()
    for part in skin.parts:
        rows = np.unique(study.places[part.rows])
        ours, theirs = _coincident(
            study.surface.points[rows, :3], frozen.skin.points, SAME_PLACE * study.size
        )
        if 2 * len(np.unique(ours)) <= len(rows):
            continue
        # Where several vertices meet, as at a hinge, take the weights most like those just fitted.
        gaps = np.abs(fit.weights[rows[ours]].dense() - shipped[theirs].dense()).sum(1)
        order = np.lexsort((gaps, ours))
        best = order[np.unique(ours[order], return_index=True)[1]]
        found = strongest(shipped[theirs[best]])
        bones[rows[ours[best]]], values[rows[ours[best]]] = found.bones, found.values
    return replace(fit, weights=Weights(bones, values, len(fit.kept)))


def _coincident(points: Floats, others: Floats, tolerance: float) -> tuple[Ints, Ints]:
    """Each pair of rows that lie at the same place."""
    slant = unit([1, np.e, np.pi])  # along which no mesh has rows of vertices
    order = np.argsort(others @ slant)
    line, along = others[order] @ slant, points @ slant
    firsts = np.searchsorted(line, along - tolerance)
    counts = np.searchsorted(line, along + tolerance) - firsts
    ours = np.repeat(np.arange(len(points)), counts)
    theirs = order[np.arange(len(ours)) + np.repeat(firsts + counts - np.cumsum(counts), counts)]
    near = np.linalg.norm(points[ours] - others[theirs], axis=1) <= tolerance
    return ours[near], theirs[near]
