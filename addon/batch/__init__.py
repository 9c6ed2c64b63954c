"""Runs a cast through worker processes. Only the workers load Blender."""
