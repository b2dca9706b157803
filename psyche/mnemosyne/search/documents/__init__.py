"""Searching documents, apart from what was said, so that neither can crowd out the other."""
