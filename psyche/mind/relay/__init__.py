"""Answering a transcript that another program owns."""
