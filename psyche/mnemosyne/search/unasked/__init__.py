"""What comes to mind beside a message, whether or not the message asks for it."""
