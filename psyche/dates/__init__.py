"""Reading days and times in English, counting from when they were said, and writing them back."""
