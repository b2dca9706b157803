"""The status line, and the panel for thoughts and dreams."""
