"""Finds the body in a rig: one tree of bones, their roles, and which way it stands."""
