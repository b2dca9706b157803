"""Turning a prompt into tokens, through the model's chat template."""
