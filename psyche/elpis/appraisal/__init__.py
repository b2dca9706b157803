"""Reading emotion from a message, without the chat model."""
