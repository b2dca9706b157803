"""Run from the checkout, as `python -m scripts.NAME`."""
