"""The ways that models write a tool call."""
