"""Plain values that every part of Psyche may import."""
