"""Turns values into the files of a package, and back. No Blender."""
