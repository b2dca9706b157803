"""Putting a whole store in place of a home's: from a backup, or from what a damaged one still holds."""
