"""Importing and exporting a history."""
