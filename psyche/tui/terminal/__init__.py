"""The terminal itself: keys, colours, the clipboard and the user's editor."""
