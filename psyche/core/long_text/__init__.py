"""Texts that are too long for the model's window."""
