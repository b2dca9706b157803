"""The operations that the `Client` protocol groups by subject, a module for each."""
