"""The download worker, which fetches a model and converts it if need be."""
