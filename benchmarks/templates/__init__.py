"""Psyche's prompts and parsing beside llama.cpp's own, on real chat templates. See docs/benchmarks.md."""
