"""Learning from what the user said: extracting facts, reconciling them with old ones, and digests."""
