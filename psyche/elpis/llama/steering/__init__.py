"""Steering a local model towards a good mood with control vectors."""
