"""Get-ups: generated for any body, or taken from an artist."""
