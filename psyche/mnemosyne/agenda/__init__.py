"""Events and reminders: storing them, and spotting them in plain English."""
