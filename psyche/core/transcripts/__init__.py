"""What a turn answers: a stored episode, a draft, or a transcript that another program owns."""
