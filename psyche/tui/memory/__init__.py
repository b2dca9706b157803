"""Seeing and changing what Psyche remembers."""
