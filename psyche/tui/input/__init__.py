"""Where the user types: the message box, its history and completions, and tool approval."""
