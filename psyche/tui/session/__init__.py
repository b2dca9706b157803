"""What the chat asks of the mind, and how the answers reach the widgets."""
