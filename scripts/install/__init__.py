"""Sets up .venv for `make`. It runs before anything is installed, so it needs only the standard library."""
