"""Drawing Markdown while it streams."""
