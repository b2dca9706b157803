"""Scripts for installing and developing Psyche. Run one from the checkout as `python -m scripts.NAME`."""
