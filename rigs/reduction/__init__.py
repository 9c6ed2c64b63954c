"""Fewer bones that move the skin as the source's did."""
