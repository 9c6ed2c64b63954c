"""Which bones must stay, whatever error they save."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from ..character import Character
from ..findings import InputError, unknown_name
from ..recipe import Recipe
from ..transforms import Mask


@dataclass(frozen=True, eq=False)
class Demands:
    """Each mask is over the source's bones."""

    required: Mask  # the budget must hold these
    wanted: Mask  # those, and the further ones that stay because there is room
    exact: Mask  # they move just as in the source, since a game or a prop hangs on them


def matching(kind: str, globs: Iterable[str], names: Sequence[str]) -> list[str]:
    """The names that match any glob. A glob that matches nothing is a mistake."""
    found: set[str] = set()
    for glob in globs:
        hits = [glob] if glob in names else [name for name in names if fnmatchcase(name, glob)]
        if not hits:
            raise unknown_name(kind, glob, names)
        found.update(hits)
    return [name for name in names if name in found]


def exact_bones(source: Character, recipe: Recipe) -> Mask:
    names = source.skeleton.names
    return np.isin(
        names, [*matching("bone", recipe.keep, names), *_carriers(source), source.roles.root]
    )


def demands_on(source: Character, recipe: Recipe, needed: Collection[str]) -> Demands:
    """Raises InputError if the budget cannot hold the bones that must stay."""
    names = source.skeleton.names
    weighted = weighted_bones(source)
    keep = matching("bone", recipe.keep, names)
    reasons = {
        "the hips": [source.roles.hips],
        "--keep": keep,
        "props": _carriers(source),
        "the ragdoll": [name for name in names if name in needed],
        "a humanoid avatar": _avatar_bones(source, recipe, {*needed, *keep}),
    }
    required = np.isin(names, [name for bones in reasons.values() for name in bones])
    # Skin above the hips can go to them; any other needs a bone above both.
    above_hips = source.skeleton.subtrees[:, source.skeleton.index(source.roles.hips)]
    top = _common_ancestor(source, required | (weighted & ~above_hips))
    reasons["one tree"], required[top] = [names[top]], True
    if required.sum() > recipe.bones:
        raise _too_small(recipe.bones, reasons)
    wanted = required.copy()
    for wish in _wishes(source, required & weighted):
        granted = wanted | np.isin(names, wish)
        if granted.sum() <= recipe.bones:
            wanted = granted
    return Demands(required, wanted, exact_bones(source, recipe))


def weighted_bones(source: Character) -> Mask:
    skin = source.skin
    return np.bincount(skin.bones.ravel(), skin.weights.ravel(), len(source.skeleton)) > 0


def root_motion_clips(source: Character) -> list[str]:
    if not source.roles.root:
        return []
    root = source.skeleton.index(source.roles.root)
    still = 1e-4 * np.array([1, 1, 1, source.height])
    return [c.name for c in source.clips if (np.ptp(c.poses[:, root], axis=0) > still).any()]


def _carriers(source: Character) -> list[str]:
    return [part.carrier for part in source.skin.parts if part.is_attached]


def _avatar_bones(source: Character, recipe: Recipe, staying: set[str]) -> list[str]:
    """The 15 that Unity asks of a Humanoid rig, or as many of them as the source has."""
    roles = source.roles
    if recipe.humanoid and not roles.humanoid:
        raise InputError(
            "--humanoid needs a character that stands on two legs and has two arms.",
            "Leave it out, or correct the roles that `pratfall inspect` shows.",
        )
    if not roles.humanoid:
        return []
    spine = next((bone for bone in roles.spine if bone in staying), roles.chest)
    limbs = [bone for limb in roles.limbs if limb.kind in ("arm", "leg") for bone in limb.bones]
    return [bone for bone in (spine, roles.head, *limbs) if bone]


def _wishes(source: Character, skinned: Mask) -> list[list[str]]:
    """Bones to keep if the budget allows, the most wanted first."""
    roles, names = source.roles, source.skeleton.names
    wishes = [[roles.root]] if root_motion_clips(source) else []
    wishes += [[roles.mirror.get(names[bone], "")] for bone in np.flatnonzero(skinned)]
    wishes += [[roles.head], [roles.chest]]
    return wishes + [[limb.upper, roles.mirror.get(limb.upper, "")] for limb in roles.limbs]


def _common_ancestor(source: Character, bones: Mask) -> int:
    return int(np.flatnonzero(source.skeleton.subtrees[:, bones].all(1))[-1])


def _too_small(budget: int, reasons: dict[str, list[str]]) -> InputError:
    listed: set[str] = set()
    lines = []
    for reason, bones in reasons.items():
        if fresh := [bone for bone in dict.fromkeys(bones) if bone not in listed]:
            lines.append(f"{', '.join(fresh)} for {reason}")
            listed.update(fresh)
    return InputError(
        f"A budget of {budget} bones is too small, as {len(listed)} must stay: {'; '.join(lines)}.",
        f"The smallest that fits is --bones {len(listed)}.",
    )
