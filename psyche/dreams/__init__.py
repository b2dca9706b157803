"""What the mind does between turns and when left alone."""
