"""Models, rigs and animates the sample characters. Metres, Z up, facing -Y, left at +X."""

import bpy  # noqa: F401  (mathutils is only found once bpy is imported)
