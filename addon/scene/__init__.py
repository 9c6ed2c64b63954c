"""Moves data between Blender and plain values."""
