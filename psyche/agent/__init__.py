"""The tool loop: the model asks, the agent runs the tool, and the result goes back."""
