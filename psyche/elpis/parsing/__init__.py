"""Splitting a model's output into thoughts, text and tool calls."""
