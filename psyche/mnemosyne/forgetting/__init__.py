"""Deleting: choosing what to forget, and removing it with all that was derived from it."""
