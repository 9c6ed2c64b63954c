"""Fits, transfers and checks ragdolls."""
