"""What the model can do. Each description costs tokens in every prompt, so they are short."""
