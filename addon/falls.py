"""Throws the ragdoll in Blender's physics, and judges how it lands and gets up."""

import numpy as np

from ..rigs.blend import Recovery
from ..rigs.character import Character
from ..rigs.ragdoll.model import Ragdoll
from ..rigs.recipe import Recipe
from ..rigs.validation.launches import AIMS, aim
from ..rigs.validation.verdict import Validation, judge
from .scene.simulate import simulate


def validate_recovery(
    character: Character, ragdoll: Ragdoll, recovery: Recovery, recipe: Recipe
) -> Validation:
    rng = np.random.default_rng(recipe.seed)
    aims = [AIMS[number % len(AIMS)] for number in range(recipe.falls)]
    falls = simulate(character, ragdoll, [aim(character, recovery, way, rng) for way in aims])
    return judge(character, ragdoll, recovery, falls)
