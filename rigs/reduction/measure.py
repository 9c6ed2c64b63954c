"""Measures a reduction against its source, beside plain merging."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ..character import Character
from ..clip import Clip
from ..skin import Skin
from ..transforms import Floats, Ints
from .figures import ClipError, Figures, WorstFrame
from .fit import Fit
from .poses import clip_shares
from .study import Study


def plainly_merged(study: Study, kept: Ints) -> Fit:
    """The usual method. Its poses are the source's own."""
    skeleton = study.source.skeleton
    heirs = np.searchsorted(kept, skeleton.nearest_ancestors(kept))
    return Fit(study, kept, skeleton.subset(kept), study.surface.weights.given_to(heirs, len(kept)))


def percent(study: Study, squared: Floats | float) -> float:
    return float(100 * np.sqrt(squared) / study.size)


def study_errors(fit: Fit, poses: Floats) -> tuple[float, float]:
    """Ours and plain merging's, over the study's own poses."""
    study = fit.study
    merged = plainly_merged(study, fit.kept).squared_errors(study.poses, study.poses[:, fit.kept])
    ours = fit.squared_errors(study.poses, poses)
    return percent(study, ours @ study.scores), percent(study, merged @ study.scores)


def measure(
    fit: Fit, reduced: Character, pairs: Sequence[tuple[Clip, Clip]], fitted: Collection[str]
) -> Figures:
    """Over every frame of each pair of a source's clip and the reduced one; without budgets."""
    study = fit.study
    if not pairs:
        return Figures(study.size, *study_errors(fit, fit.poses(study.poses)), (), None, ())
    plain = plainly_merged(study, fit.kept)
    ours = [fit.squared_errors(before.poses, after.poses) for before, after in pairs]
    merged = [plain.squared_errors(clip.poses, clip.poses[:, fit.kept]) for clip, _ in pairs]
    means = np.array([[a.mean(), b.mean()] for a, b in zip(ours, merged, strict=True)])
    clips = tuple(
        ClipError(clip.name, percent(study, mean), percent(study, plainly), clip.name in fitted)
        for (clip, _), (mean, plainly) in zip(pairs, means, strict=True)
    )
    total, merged_total = clip_shares([clip for clip, _ in pairs]) @ means
    worst = int(np.argmax([errors.max() for errors in ours]))
    frame = _worst_frame(plain, reduced, *pairs[worst], int(ours[worst].argmax()))
    return Figures(
        study.size, percent(study, total), percent(study, merged_total), clips, frame, ()
    )


def skin_of(fit: Fit) -> Skin:
    """The source's skin with a whole-surface fit's weights. A removed carrier gives way."""
    skin, weights = fit.study.source.skin, fit.weights[fit.study.places]
    return replace(skin, bones=weights.bones, weights=weights.values)


def _worst_frame(
    plain: Fit, reduced: Character, before: Clip, after: Clip, frame: int
) -> WorstFrame:
    study, pose = plain.study, before.poses[frame]
    truth, ours = study.source.points(pose), reduced.points(after.poses[frame])
    merged = skin_of(plain).deform(pose[plain.kept] @ plain.skeleton.inverse_bind)
    errors = [
        100 * np.linalg.norm(points - truth, axis=1) / study.size for points in (ours, merged)
    ]
    return WorstFrame(before.name, frame, truth, ours, merged, *errors)
