"""Elpis infers: finding and fetching models, and running them."""
