"""Backups: their format, the automatic ones, and erasing from them what has been forgotten since."""
