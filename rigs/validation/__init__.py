"""Proving the fall, the blend and the get-ups before a game plays them."""
