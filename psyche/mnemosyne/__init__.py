"""Mnemosyne remembers: the store, the index and recall."""
