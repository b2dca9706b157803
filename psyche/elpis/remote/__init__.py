"""Running the chat model on an OpenAI-compatible server."""
