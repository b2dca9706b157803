"""Two small models that check what the chat model learns. They run in a worker, and only in sleep."""
