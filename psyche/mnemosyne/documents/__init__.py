"""Following the user's files: listing them, reading them, and keeping their passages in step."""
