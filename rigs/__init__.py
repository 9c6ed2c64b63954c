"""Skeletons, clips, skins and the steps that work on them. No Blender, no files."""
