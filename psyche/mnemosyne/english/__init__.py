"""The little that Psyche knows of English without a model. None of it overrules a trusted model."""
