"""The dialogs that set Psyche up: its model, its settings, and the welcome."""
