"""Model files: the catalogue, downloads, and what suits this machine."""
