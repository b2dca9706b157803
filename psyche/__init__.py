"""A terminal companion that runs a local model, remembers what you tell it, and dreams."""

__all__ = ["__version__"]
__version__ = "0.1.0"
