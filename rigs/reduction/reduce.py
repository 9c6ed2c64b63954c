"""The reduction, from a character to one with fewer bones."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..character import Character
from ..clip import Clip
from ..findings import Finding
from ..recipe import Recipe
from .choose import Chooser
from .figures import Figures
from .fit import Fit, Fitter
from .heirs import kinship_of
from .measure import measure, skin_of
from .required import demands_on, matching
from .study import study_of

ROUNDS = 4


@dataclass(frozen=True, eq=False)
class Reduction:
    character: Character  # with the source's vertices and parts
    heirs: Mapping[str, str]  # each removed bone -> the kept one that took most of its skin
    figures: Figures
    findings: tuple[Finding, ...]
    _fit: Fit = field(repr=False)

    def carry(self, clip: Clip) -> Clip:
        """A clip of the source's bones, for the kept ones."""
        return replace(clip, poses=self._fit.poses(clip.poses))


def reduce_character(
    source: Character, recipe: Recipe, needed: Collection[str] = (), frozen: Character | None = None
) -> Reduction:
    demands = demands_on(source, recipe, needed)
    fitted = matching(
        "clip", recipe.fit_clips or ("*",) * bool(source.clips), [c.name for c in source.clips]
    )
    study = study_of(
        source,
        [c for c in source.clips if c.name in fitted],
        needed,
        demands.exact,
        recipe.humanoid,
    )
    kinship = kinship_of(study)
    kept = Chooser(study, kinship, demands).choose(recipe.bones)
    fitter = Fitter(study, kinship, kept)
    _, poses = fitter.alternate(study.rough(), ROUNDS)
    fit = fitter.weighted(study, fitter.options(study), poses)
    clips = tuple(replace(clip, poses=fit.poses(clip.poses)) for clip in source.clips)
    names = fit.skeleton.names
    skin = skin_of(fit)
    heirs = {
        n: names[h]
        for n, h in zip(source.skeleton.names, fitter.heirs, strict=True)
        if n not in names
    }
    parts = tuple(replace(p, carrier=heirs.get(p.carrier, p.carrier)) for p in skin.parts)
    character = replace(
        source,
        skeleton=fit.skeleton,
        skin=replace(skin, parts=parts),
        clips=clips,
        reference=source.reference[fit.kept],
        roles=source.roles.among(names),
        controls=source.controls & set(names),
    )
    figures = measure(fit, character, list(zip(source.clips, clips, strict=True)), fitted)
    return Reduction(character, heirs, figures, (), fit)
