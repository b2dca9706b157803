"""The tables of what Psyche has learned: facts, people and things, topics and the profile."""
