"""Showing the mood."""
