"""One turn: recall, fit the context, generate, store."""
