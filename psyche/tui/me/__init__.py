"""`/me`: what Psyche believes about the user."""
