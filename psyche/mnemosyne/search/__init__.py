"""Finding memories by meaning, keyword and time."""
