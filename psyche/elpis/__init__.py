"""Elpis does inference: it finds, fetches and runs models, and holds the rules of the mood."""
