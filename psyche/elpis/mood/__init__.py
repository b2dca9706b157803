"""Reading the emotion in a message, and the rules by which Psyche's mood moves."""
